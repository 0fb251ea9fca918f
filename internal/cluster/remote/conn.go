package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/learn/families"
)

// A Python node serves nobody else while we are connected: no health check, no
// other coordinator, not even this process under a second spelling of its name.
const (
	// pythonLinger is how long an idle connection waits for the next task.
	pythonLinger = 20 * time.Millisecond
	// pythonTurn is the age after which a connection takes no further task.
	pythonTurn = time.Second
)

// maxSlots keeps a node that describes itself wrongly from drawing all the work.
const maxSlots = 4096

// A conn is a connection and what is known of the process at its other end.
// One goroutine has it at a time.
type conn struct {
	wire   *wire.Conn
	client *gaggle.GoComputeClient
	// greeted is when the first answer came, which may be long after the dial.
	greeted time.Time

	info          Info // never changes
	neverRefuses  bool
	goCoordinator bool
	hashesRows    bool
	// order is how this process reads V and W, once a success has shown it.
	order wire.FieldOrder

	holdsTurn bool
	// rested is set from the time that the connection lay idle until its next
	// answer. The other end may have closed it meanwhile.
	rested bool
	linger *time.Timer
}

// call runs exchange on c, or on any connection if c is nil, and returns the
// connection for the caller to release. After an error there is none.
//
// A connection that was closed while it rested says nothing about the node, so
// exchange then runs again on a new one.
func (n *Client) call(ctx context.Context, c *conn, exchange func(*conn) error) (_ *conn, err error) {
	if c == nil {
		if c, err = n.connection(ctx); err != nil {
			return nil, err
		}
	}
	err = exchange(c)
	if err != nil && c.rested && ctx.Err() == nil && hungUp(err) {
		n.discard(c)
		n.CloseIdle() // The others have rested longer.
		if c, err = n.dial(ctx); err != nil {
			return nil, err
		}
		err = exchange(c)
	}
	if err == nil {
		return c, nil
	}
	if _, healthy := errors.AsType[*ShardError](err); healthy {
		n.release(c)
		return nil, err
	}
	n.discard(c)
	if !errors.Is(ctx.Err(), context.Canceled) {
		n.CloseIdle() // They lead to the same process.
	}
	return nil, err
}

// connection returns the connection that rested least, or a new one.
func (n *Client) connection(ctx context.Context) (*conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	n.mu.Lock()
	if len(n.idle) == 0 {
		n.mu.Unlock()
		return n.dial(ctx)
	}
	defer n.mu.Unlock()
	last := len(n.idle) - 1
	c := n.idle[last]
	n.idle = slices.Delete(n.idle, last, last+1)
	if c.linger != nil {
		c.linger.Stop()
	}
	return c, nil
}

// dial opens a connection, in its turn unless the node is known to be a Go node.
func (n *Client) dial(ctx context.Context) (*conn, error) {
	n.mu.Lock()
	knownGo, closed := n.knownGo, n.closed
	n.mu.Unlock()
	if closed {
		return nil, errClosed
	}
	if knownGo {
		c, err := n.open(ctx)
		if err != nil || c.info.Go {
			return c, err
		}
		n.discard(c)
	}

	select {
	case n.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting for the node's one connection: %w", ctx.Err())
	}
	c, err := n.open(ctx)
	if err != nil || c.info.Go {
		<-n.turn
		return c, err
	}
	c.holdsTurn = true
	return c, nil
}

// open connects and asks who is there.
func (n *Client) open(ctx context.Context) (*conn, error) {
	socket, err := n.dialer.Dial(ctx, n.address, n.useTLS)
	if err != nil {
		return nil, err
	}
	c := &conn{wire: socket, client: gaggle.NewGoComputeClient(socket), info: Info{Slots: 1}}
	description, err := c.client.Describe(ctx)
	switch {
	case err == nil:
		c.describe(description)
	case !raised(err, thrift.UNKNOWN_METHOD):
		n.discard(c)
		return nil, n.noGreeting(ctx, c, err)
	}
	c.greeted = time.Now()

	n.mu.Lock()
	defer n.mu.Unlock()
	n.knownGo = c.info.Go
	n.settled = n.settled && !c.info.Go
	return c, nil
}

func (c *conn) describe(d *gaggle.Description) {
	c.info = Info{Go: true, Version: d.Version, Kernel: d.Kernel, Slots: min(max(int(d.Threads), 1), maxSlots), Order: wire.OrderVW}
	if order, err := wire.ParseFieldOrder(d.GetFieldOrder()); err == nil && order != wire.OrderUnknown {
		c.info.Order = order
	}
	declared := strings.Fields(cmp.Or(d.GetFamilies(), families.Undeclared))
	c.info.Families = strings.Join(slices.DeleteFunc(families.Abilities(), func(name string) bool { return !slices.Contains(declared, name) }), " ")
	c.order = c.info.Order
	c.neverRefuses = d.IsSetLoad() && d.GetLoad() == 0
	c.goCoordinator = !d.IsSetLoad()
	c.hashesRows = d.GetHashesRows()
}

// noGreeting explains why the first call on a connection failed.
func (n *Client) noGreeting(ctx context.Context, c *conn, err error) error {
	switch {
	case !hungUp(err) || ctx.Err() != nil:
		return unanswered(ctx, c, err)
	case n.useTLS:
		return fmt.Errorf("it ended the connection without an answer; check that both ends have the same --tls files, and its --allow (%w)", err)
	}
	return fmt.Errorf("it ended the connection without an answer; it may be stopping, or its --allow may leave this machine out (%w)", err)
}

// unanswered explains why a call that takes a node no time has failed.
func unanswered(ctx context.Context, c *conn, err error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && !c.info.Go {
		return silence{}
	}
	return err
}

// release keeps c for the next call, if it may be kept.
func (n *Client) release(c *conn) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed || c.wire.Broken() || (!c.info.Go && time.Since(c.greeted) > pythonTurn) {
		n.discard(c)
		return
	}
	c.rested = true
	n.idle = append(n.idle, c)
	if !c.info.Go {
		c.linger = time.AfterFunc(pythonLinger, func() { n.closeIfIdle(c) })
	}
}

func (n *Client) discard(c *conn) {
	_ = c.wire.Close() // Nothing is waiting to be sent.
	if c.holdsTurn {
		<-n.turn
	}
}

func (n *Client) closeIfIdle(c *conn) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if i := slices.Index(n.idle, c); i >= 0 {
		n.idle = slices.Delete(n.idle, i, i+1)
		n.discard(c)
	}
}

// CloseIdle closes the connections that have no call and no open Offer.
func (n *Client) CloseIdle() {
	n.mu.Lock()
	idle := n.idle
	n.idle = nil
	n.mu.Unlock()
	for _, c := range idle {
		if c.linger != nil {
			c.linger.Stop()
		}
		n.discard(c)
	}
}
