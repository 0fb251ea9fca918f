// Package thriftclient starts a job on a running coordinator, Python or Go, through
// the two original calls.
package thriftclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/learn/families/classicfamily"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/ml"
)

// Model is the one family that the original calls train.
const Model = ml.Classic

// DefaultPatience bounds the wait for an answer that takes no work.
const DefaultPatience = 30 * time.Second

// A Client calls one coordinator.
type Client struct {
	Address string
	// Dialer uses TLS if it has it.
	Dialer   wire.Dialer
	Patience time.Duration
}

// Carries reports whether the original train call has a place for a parameter.
func Carries(name string) bool {
	switch name {
	case "data", "model", "rounds", "epochs", "hidden", "classes", "eta":
		return true
	}
	return false
}

// Train runs a classic job and returns its validation error. The coordinator
// reads nodesFile and p.Data on its own machine.
func (c Client) Train(ctx context.Context, nodesFile string, p params.Params) (float64, error) {
	c.Patience = cmp.Or(c.Patience, DefaultPatience)
	quick, cancelQuick := context.WithTimeout(ctx, c.Patience)
	defer cancelQuick()
	conn, err := c.dial(quick)
	if err != nil {
		return 0, fmt.Errorf("cannot reach the coordinator at %s: %w", c.Address, err)
	}
	defer conn.Close()
	calls := gaggle.NewGoCoordinatorClient(conn)

	isGo, err := c.initialise(quick, calls, nodesFile)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if isGo {
		go c.watch(ctx, cancel)
	}
	hidden := classicfamily.StandardHidden
	if len(p.Hidden) > 0 {
		hidden = p.Hidden[0]
	}
	rate, err := calls.Train(ctx, p.Data,
		int32(*cmp.Or(p.Rounds, new(classicfamily.StandardRounds))), int32(*cmp.Or(p.Epochs, new(classicfamily.StandardEpochs))),
		int32(hidden), int32(cmp.Or(p.Classes, classicfamily.StandardClasses)), *cmp.Or(p.Eta, new(classicfamily.StandardEta)))
	switch {
	case err != nil:
		return 0, fmt.Errorf("the coordinator at %s did not finish the job: %w", c.Address, cmp.Or(context.Cause(ctx), err))
	case rate < 0 || math.IsNaN(rate):
		return 0, fmt.Errorf("the job failed (the coordinator at %s answered %v); its log has the cause", c.Address, rate)
	}
	return rate, nil
}

func (c Client) dial(ctx context.Context) (*wire.Conn, error) {
	return c.Dialer.Dial(ctx, c.Address, c.Dialer.TLS != nil)
}

func (c Client) initialise(ctx context.Context, calls *gaggle.GoCoordinatorClient, nodesFile string) (isGo bool, err error) {
	_, err = calls.Describe(ctx)
	isGo = err == nil
	var accepted bool
	if _, answered := errors.AsType[thrift.TApplicationException](err); isGo || answered {
		accepted, err = calls.InitCoordinator(ctx, nodesFile)
	}
	exception, answered := errors.AsType[thrift.TApplicationException](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return false, fmt.Errorf("the coordinator at %s gave no answer in %s; a Python coordinator serves one client at a time, so it may be busy", c.Address, c.Patience)
	case answered && exception.TypeId() == thrift.UNKNOWN_METHOD:
		return false, fmt.Errorf("%s is not a coordinator; it may be a compute node", c.Address)
	case answered:
		return false, fmt.Errorf("the coordinator at %s failed on %s (%w); a Python coordinator takes only host,port lines", c.Address, nodesFile, err)
	case err != nil:
		return false, fmt.Errorf("calling the coordinator at %s: %w", c.Address, err)
	case !accepted:
		return false, fmt.Errorf("the coordinator at %s cannot read %s, a path on its own machine; its log has the cause", c.Address, nodesFile)
	}
	return isGo, nil
}

// watch gives up on a frozen coordinator. A job may take any time, so only a
// second connection can tell, and only a Go coordinator serves one.
func (c Client) watch(ctx context.Context, giveUp context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(c.Patience / 6):
		}
		if c.silent(ctx) {
			giveUp(fmt.Errorf("it has not answered for %s", c.Patience))
			return
		}
	}
}

func (c Client) silent(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, c.Patience)
	defer cancel()
	if conn, err := c.dial(ctx); err == nil {
		defer conn.Close()
		_, _ = gaggle.NewGoCoordinatorClient(conn).Describe(ctx) // Even a failure shows life.
	}
	return errors.Is(ctx.Err(), context.DeadlineExceeded)
}
