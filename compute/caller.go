package compute

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/base/version"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

// A caller handles the calls of one connection, which come one at a time.
type caller struct {
	node     *Node
	peer     wire.Peer
	stopNode func()

	laden  bool // the last offer was refused, and no task has paid for it yet
	upload *upload
}

func (c *caller) Ping(context.Context) (bool, error) { return true, nil }

func (c *caller) ReceiveTask(context.Context) (bool, error) {
	c.laden = rand.Float64() < c.node.config.Load
	return !c.laden, nil
}

func (c *caller) Describe(context.Context) (*gaggle.Description, error) {
	config := &c.node.config
	return &gaggle.Description{
		Version:    version.String(),
		Kernel:     ml.Kernel(),
		Threads:    int32(config.Workers.Threads()),
		Load:       new(config.Load),
		FieldOrder: new(config.Order.String()),
		Families:   new(strings.Join(families.Abilities(), " ")),
		HashesRows: new(true),
	}, nil
}

func (c *caller) ShutDown(_ context.Context, token string) error {
	if !c.peer.Trusted(token, c.node.config.Token) {
		return c.refuse("shut_down", "only a caller on the node's machine, with its --token or with a certificate may shut it down")
	}
	c.node.log.Info("told to shut down", "caller", c.peer.Addr)
	c.stopNode()
	return nil
}

// bearLoad makes the first task after a refusal wait.
func (c *caller) bearLoad(ctx context.Context) error {
	if !c.laden {
		return nil
	}
	c.laden = false
	select {
	case <-time.After(c.node.config.LoadDelay):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// run trains on block, and must be called between Node.admit and its done.
func (c *caller) run(ctx context.Context, task family.Task, block ml.Block, shard int, spare family.Answer) (family.Answer, error) {
	began := time.Now()
	answer, err := task.Run(ctx, c.node.config.Workers, block, shard, spare)
	if log := c.node.log; err == nil && log.Enabled(ctx, slog.LevelDebug) {
		log.Debug("trained", "caller", c.peer.Addr, "model", task.Kind(), "rows", block.Rows(), "took", time.Since(began))
	}
	return answer, err
}

func (c *caller) warn(method, cause string) {
	c.node.warnings.Warn("refused a call", "caller", c.peer.Addr, "method", method, "cause", cause)
}

func (c *caller) refuse(method, cause string) error {
	c.warn(method, cause)
	return &gaggle.Refused{Cause: cause}
}
