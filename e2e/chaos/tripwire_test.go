//go:build chaos && unix

package chaos

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
)

// A trap waits for a message of a job, so that a fault cannot miss. Toxics that
// are switched on for a time hit whatever passes, which may be nothing.
type trap struct {
	direction stream.Direction
	nodes     []bool // whose messages count
	skip      int    // how many of them pass first
	sprung    chan hit
}

// A hit is the start of a message, held back until the test says what becomes of it.
type hit struct {
	node, bytes int
	verdict     chan<- verdict
}

// A verdict with no toxic lets the message pass.
type verdict struct {
	toxic toxics.Toxic
	cut   bool // the connection ends afterwards
}

// A trapHolder has the one trap that is set, for all proxies.
type trapHolder struct {
	mu   sync.Mutex
	trap *trap
}

// replace returns the trap that was set and had not sprung, if there was one.
func (h *trapHolder) replace(t *trap) (before *trap) {
	h.mu.Lock()
	defer h.mu.Unlock()
	before, h.trap = h.trap, t
	return before
}

func (h *trapHolder) spring(node int, direction stream.Direction) *trap {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.trap
	if t == nil || t.direction != direction || !t.nodes[node] {
		return nil
	}
	if t.skip--; t.skip >= 0 {
		return nil
	}
	h.trap = nil
	return t
}

// A tripwire is a toxic that hands single messages to toxiproxy's own toxics.
type tripwire struct {
	holder    *trapHolder
	node      int
	direction stream.Direction
}

func (w *tripwire) Pipe(stub *toxics.ToxicStub) {
	defer stub.Close()
	for chunk := range stub.Input {
		v := w.judge(chunk.Data)
		if _, blackHole := v.toxic.(*toxics.TimeoutToxic); blackHole {
			v.toxic.Pipe(stub)
			return
		}
		if v.toxic == nil {
			stub.Output <- chunk
			continue
		}
		poison(chunk, v.toxic, stub.Output)
		if v.cut {
			stub.Close()
			for range stub.Input {
				continue // Unread input would hold the proxy's reader for good.
			}
		}
	}
}

func (w *tripwire) judge(data []byte) verdict {
	// Calls and replies of train_block and put_block begin with the name.
	if !bytes.Contains(data[:min(len(data), 24)], []byte("_block")) {
		return verdict{}
	}
	t := w.holder.spring(w.node, w.direction)
	if t == nil {
		return verdict{}
	}
	answer := make(chan verdict)
	t.sprung <- hit{w.node, len(data), answer}
	return <-answer
}

// poison passes one chunk through a toxic.
func poison(chunk *stream.StreamChunk, toxic toxics.Toxic, output chan<- *stream.StreamChunk) {
	in, out := make(chan *stream.StreamChunk, 1), make(chan *stream.StreamChunk)
	in <- chunk
	close(in)
	stub := toxics.NewToxicStub(in, out)
	if stateful, ok := toxic.(toxics.StatefulToxic); ok {
		stub.State = stateful.NewState()
	}
	go toxic.Pipe(stub)
	for piece := range out {
		output <- piece
	}
}

// startProxy puts a proxy before a node. An abrupt one ends its connections with a reset.
func startProxy(t *testing.T, holder *trapHolder, node int, port, nodePort string, abrupt bool) {
	toxics.Register("tripwire", new(tripwire))
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	proxy := toxiproxy.NewProxy(server, port, "127.0.0.1:"+port, "127.0.0.1:"+nodePort)
	for _, name := range []string{"upstream", "downstream"} {
		added, err := proxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": "tripwire", "stream": %q}`, name)))
		require.NoError(t, err)
		*added.Toxic.(*tripwire) = tripwire{holder, node, added.Direction}
	}
	if abrupt {
		// Toxiproxy sets the sockets up for a reset only if this toxic is there when they open.
		_, err := proxy.Toxics.AddToxicJson(strings.NewReader(`{"type": "reset_peer", "toxicity": 0}`))
		require.NoError(t, err)
	}
	require.NoError(t, proxy.Start())
	t.Cleanup(proxy.Stop)
}
