package remote

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/cluster/wire"
)

// Config says how nodes are reached. The zero value works for nodes without TLS.
type Config struct {
	Dialer wire.Dialer
	// Order is the order of V and W that is tried first on a Python node.
	Order wire.FieldOrder
	// Files reads the shards that are compared with a node's.
	Files dataset.Reader
	Log   *slog.Logger
}

// Info is what a node says of itself.
type Info struct {
	// Go is false for any node that knows only the original calls.
	Go bool
	// Version and Kernel are empty for a Python node.
	Version, Kernel string
	// Families names, with spaces between, the known families whose blocks the node trains on.
	Families string
	// Slots is how many tasks the node can run at full speed.
	Slots int
	// Order is unknown for a Python node until it has trained a shard.
	Order wire.FieldOrder
}

// Kind is "go" or "python", as in a nodes file.
func (i Info) Kind() string {
	if i.Go {
		return "go"
	}
	return "python"
}

// A Client calls the compute node at one address. It is safe for concurrent use.
type Client struct {
	address string
	useTLS  bool
	dialer  wire.Dialer
	files   dataset.Reader
	log     *slog.Logger

	// turn is held by the one connection that may be open to a Python node.
	turn chan struct{}
	// pieces keeps the buffers of uploads, as *[]byte.
	pieces sync.Pool

	mu       sync.Mutex
	idle     []*conn
	knownGo  bool            // the latest connection found a Go node
	reported *Info           // what the caller believes; nil before the first answer
	guess    wire.FieldOrder // for a Python node
	settled  bool            // the guess has worked since a Go node was last here
	closed   bool
}

// New makes no connection yet.
func New(node nodefile.Entry, config Config) *Client {
	n := &Client{
		address: node.Address(),
		useTLS:  node.TLS,
		dialer:  config.Dialer,
		files:   config.Files,
		log:     config.Log,
		turn:    make(chan struct{}, 1),
		guess:   config.Order,
	}
	if n.log == nil {
		n.log = slog.New(slog.DiscardHandler)
	}
	if n.guess == wire.OrderUnknown {
		n.guess = wire.OrderVW
	}
	return n
}

// Probe proves by an answer that a compute node is alive, and describes it.
// On a Python node it waits for an open Offer to end.
func (n *Client) Probe(ctx context.Context) (Info, error) {
	info, coordinator, err := n.Identify(ctx)
	if err == nil && coordinator {
		return Info{}, errors.New("it answers as a coordinator, not as a compute node")
	}
	return info, err
}

// Identify is Probe for a port that may also hold a coordinator. A Go one
// describes itself without a load. A Python one has no call without an effect,
// so it is recognised as a Thrift server that does not know ping.
func (n *Client) Identify(ctx context.Context) (info Info, coordinator bool, err error) {
	c, err := n.call(ctx, nil, func(c *conn) error {
		if coordinator = c.goCoordinator; coordinator {
			// It would log a ping as a refused call.
			_, err := c.client.Describe(ctx)
			return err
		}
		alive, err := c.client.Ping(ctx)
		switch coordinator = raised(err, thrift.UNKNOWN_METHOD); {
		case coordinator:
			return nil
		case err != nil:
			return unanswered(ctx, c, err)
		case !alive:
			return errors.New("it answered ping with false")
		}
		return nil
	})
	if err != nil {
		return Info{}, false, err
	}
	n.mu.Lock()
	n.reported = &c.info
	n.mu.Unlock()
	info = c.info
	info.Order = n.Order()
	n.release(c)
	return info, coordinator, nil
}

// Order is the order of V and W that the node last showed. It makes no call.
func (n *Client) Order() wire.FieldOrder {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case n.settled:
		return n.guess
	case n.reported != nil:
		return n.reported.Order
	}
	return wire.OrderUnknown
}

// checkUnchanged returns ErrChanged if c leads to another kind of node than the caller believes.
func (n *Client) checkUnchanged(c *conn) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.reported == nil {
		n.reported = &c.info
	}
	if *n.reported != c.info {
		return ErrChanged
	}
	return nil
}

// ShutDown tells a Go node to finish its tasks and exit, and returns when it has
// agreed. For a Python node, which has no such call, it returns ErrPython.
func (n *Client) ShutDown(ctx context.Context, token string) error {
	if _, err := n.Probe(ctx); err != nil {
		return err
	}
	c, err := n.call(ctx, nil, func(c *conn) error {
		if !c.info.Go {
			return ErrPython
		}
		return c.client.ShutDown(ctx, token)
	})
	if refusal, ok := errors.AsType[*gaggle.Refused](err); ok {
		return fmt.Errorf("it refused to shut down: %s", refusal.Cause)
	}
	if err == nil {
		n.discard(c)
		n.CloseIdle()
	}
	return err
}

// Close closes the idle connections now and the others when their calls end.
func (n *Client) Close() {
	n.mu.Lock()
	n.closed = true
	n.mu.Unlock()
	n.CloseIdle()
}
