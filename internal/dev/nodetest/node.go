// Package nodetest runs fake compute nodes on real sockets. They know only the
// original calls, as a Python node does, and misbehave on request.
//
//	node := nodetest.Start(t, nodetest.Config{Serial: true, Script: nodetest.First(nodetest.CutOff, nodetest.NaN)})
//	nodes := []dataset.Node{node.Entry()}
package nodetest

import (
	"cmp"
	"context"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/ml"
)

// Config describes a node. The zero value is a correct one that accepts every task.
type Config struct {
	// Port is where to listen on loopback; empty picks a free one.
	Port string
	// Dir is where relative paths start; empty is the test's own folder.
	Dir string
	// Swapped exchanges the field ids of V and W.
	Swapped bool
	// Serial serves one connection at a time and lets the others wait, as Python does.
	Serial bool
	// Refuse makes receive_task answer false. The next train then sleeps for LoadDelay.
	Refuse    bool
	LoadDelay time.Duration
	// Slowness is added to every train.
	Slowness time.Duration
	// Script chooses how each train is answered; nil is always Correct. It runs on
	// the connection's goroutine, so it may hold the answer back by blocking.
	Script func(Call) Behaviour
}

// A Call is a train request.
type Call struct {
	// Number counts the node's train requests from 0.
	Number int
	Path   string
	Epochs int
	// Laden is set if the call follows a refusal.
	Laden bool
}

// A Node serves until it is stopped or its test ends.
type Node struct {
	t        testing.TB
	config   Config
	listener net.Listener
	workers  *ml.Workers
	stopped  context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup
	serial   sync.Mutex

	mu      sync.Mutex
	changed chan struct{} // closed and replaced whenever a field below changes
	open    map[net.Conn]bool
	dials   int
	calls   map[string]int
	trains  []Call
	laden   bool // one for the whole node, as in Python
	frozen  bool
}

// Start starts a node.
func Start(t testing.TB, config Config) *Node {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:"+cmp.Or(config.Port, "0"))
	require.NoError(t, err)
	n := &Node{
		t: t, config: config, listener: listener, workers: ml.NewWorkers(0),
		changed: make(chan struct{}), open: map[net.Conn]bool{}, calls: map[string]int{},
	}
	n.stopped, n.stop = context.WithCancel(context.Background())
	n.running.Go(n.accept)
	t.Cleanup(n.Stop)
	return n
}

func (n *Node) accept() {
	for {
		conn, err := n.listener.Accept()
		if err != nil {
			return
		}
		n.update(func() { n.open[conn], n.dials = true, n.dials+1 })
		n.running.Go(func() {
			defer n.update(func() { delete(n.open, conn) })
			defer conn.Close()
			defer context.AfterFunc(n.stopped, func() { _ = conn.Close() })()
			if n.config.Serial {
				n.serial.Lock()
				defer n.serial.Unlock()
			}
			n.serve(conn)
		})
	}
}

// Stop closes the port and every connection, as the death of a process would.
// It waits for a Script that is running.
func (n *Node) Stop() {
	n.stop()
	_ = n.listener.Close() // It fails only on a second Stop.
	n.running.Wait()
}

// Address is the node's host and port.
func (n *Node) Address() string { return n.listener.Addr().String() }

// Port can be given to the node that takes this one's place.
func (n *Node) Port() string {
	_, port, _ := net.SplitHostPort(n.Address())
	return port
}

// Entry is the node as a nodes file lists it.
func (n *Node) Entry() dataset.Node {
	return dataset.Node{Host: "127.0.0.1", Port: n.listener.Addr().(*net.TCPAddr).Port, Python: true}
}

// Freeze makes the node accept connections and answer nothing, as after SIGSTOP.
func (n *Node) Freeze() { n.update(func() { n.frozen = true }) }

// Thaw lets a frozen node go on, late answers included.
func (n *Node) Thaw() { n.update(func() { n.frozen = false }) }

// Disconnect closes the open connections and goes on listening.
func (n *Node) Disconnect() {
	n.update(func() {
		for conn := range n.open {
			_ = conn.Close() // Its own goroutine may have closed it.
		}
	})
}

// Calls counts the requests for a method that the node has read, unknown methods included.
func (n *Node) Calls(method string) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.calls[method]
}

// Trains lists the train requests so far.
func (n *Node) Trains() []Call {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.trains)
}

// Dials counts the connections so far.
func (n *Node) Dials() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.dials
}

// AwaitCalls waits until the node has read at least count requests for a method.
func (n *Node) AwaitCalls(method string, count int) {
	n.t.Helper()
	require.True(n.t, n.awaitPatiently(func() bool { return n.calls[method] >= count }), "call %d of %s never came", count, method)
}

// AwaitOpen waits until exactly count connections are open.
func (n *Node) AwaitOpen(count int) {
	n.t.Helper()
	require.True(n.t, n.awaitPatiently(func() bool { return len(n.open) == count }), "the node never had %d connections", count)
}

func (n *Node) awaitPatiently(condition func() bool) bool {
	ctx, cancel := context.WithTimeout(n.stopped, gaggletest.Patience)
	defer cancel()
	return n.await(ctx, condition)
}

// await tests condition under the lock, after each change.
func (n *Node) await(ctx context.Context, condition func() bool) bool {
	for {
		n.mu.Lock()
		met, changed := condition(), n.changed
		n.mu.Unlock()
		if met {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

func (n *Node) update(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change()
	close(n.changed)
	n.changed = make(chan struct{})
}
