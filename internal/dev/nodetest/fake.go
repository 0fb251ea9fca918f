// Package nodetest runs fake compute nodes on real sockets. They know only the
// original calls, as a Python node does, and misbehave on request.
//
//	node := nodetest.Start(t, nodetest.Config{Serial: true, Script: nodetest.First(nodetest.CutOff, nodetest.NaN)})
//	nodes := []nodefile.Entry{node.Entry()}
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

	"github.com/gaggle/gaggle/internal/cluster/nodefile"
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

// A Fake is a node that serves until it is stopped or its test ends.
type Fake struct {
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
func Start(t testing.TB, config Config) *Fake {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:"+cmp.Or(config.Port, "0"))
	require.NoError(t, err)
	f := &Fake{
		t: t, config: config, listener: listener, workers: ml.NewWorkers(0),
		changed: make(chan struct{}), open: map[net.Conn]bool{}, calls: map[string]int{},
	}
	f.stopped, f.stop = context.WithCancel(context.Background())
	f.running.Go(f.accept)
	t.Cleanup(f.Stop)
	return f
}

func (f *Fake) accept() {
	for {
		conn, err := f.listener.Accept()
		if err != nil {
			return
		}
		f.update(func() { f.open[conn], f.dials = true, f.dials+1 })
		f.running.Go(func() {
			defer f.update(func() { delete(f.open, conn) })
			defer conn.Close()
			defer context.AfterFunc(f.stopped, func() { _ = conn.Close() })()
			if f.config.Serial {
				f.serial.Lock()
				defer f.serial.Unlock()
			}
			f.serve(conn)
		})
	}
}

// Stop closes the port and every connection, as the death of a process would.
// It waits for a Script that is running.
func (f *Fake) Stop() {
	f.stop()
	_ = f.listener.Close() // It fails only on a second Stop.
	f.running.Wait()
}

// Address is the node's host and port.
func (f *Fake) Address() string { return f.listener.Addr().String() }

// Port can be given to the node that takes this one's place.
func (f *Fake) Port() string {
	_, port, _ := net.SplitHostPort(f.Address())
	return port
}

// Entry is the node as a nodes file lists it.
func (f *Fake) Entry() nodefile.Entry {
	return nodefile.Entry{Host: "127.0.0.1", Port: f.listener.Addr().(*net.TCPAddr).Port, Python: true}
}

// Freeze makes the node accept connections and answer nothing, as after SIGSTOP.
func (f *Fake) Freeze() { f.update(func() { f.frozen = true }) }

// Thaw lets a frozen node go on, late answers included.
func (f *Fake) Thaw() { f.update(func() { f.frozen = false }) }

// Disconnect closes the open connections and goes on listening.
func (f *Fake) Disconnect() {
	f.update(func() {
		for conn := range f.open {
			_ = conn.Close() // Its own goroutine may have closed it.
		}
	})
}

// Calls counts the requests for a method that the node has read, unknown methods included.
func (f *Fake) Calls(method string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.calls[method]
}

// Trains lists the train requests so far.
func (f *Fake) Trains() []Call {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.trains)
}

// Dials counts the connections so far.
func (f *Fake) Dials() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.dials
}

// AwaitCalls waits until the node has read at least count requests for a method.
func (f *Fake) AwaitCalls(method string, count int) {
	f.t.Helper()
	require.True(f.t, f.awaitPatiently(func() bool { return f.calls[method] >= count }), "call %d of %s never came", count, method)
}

// AwaitOpen waits until exactly count connections are open.
func (f *Fake) AwaitOpen(count int) {
	f.t.Helper()
	require.True(f.t, f.awaitPatiently(func() bool { return len(f.open) == count }), "the node never had %d connections", count)
}

func (f *Fake) awaitPatiently(condition func() bool) bool {
	ctx, cancel := context.WithTimeout(f.stopped, gaggletest.Patience)
	defer cancel()
	return f.await(ctx, condition)
}

// await tests condition under the lock, after each change.
func (f *Fake) await(ctx context.Context, condition func() bool) bool {
	for {
		f.mu.Lock()
		met, changed := condition(), f.changed
		f.mu.Unlock()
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

func (f *Fake) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	close(f.changed)
	f.changed = make(chan struct{})
}
