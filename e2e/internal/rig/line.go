package rig

import (
	"bytes"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// A Line is a proxy between a site and its coordinator. It keeps all that the site sends, and can hold
// a message back, so that a fault hits a job at a known point.
type Line struct {
	// Port is where the site dials.
	Port string

	mu   sync.Mutex
	sent []*bytes.Buffer
	trap *trap
}

// A Marker is the start of some Thrift messages on a connection without TLS.
type Marker string

// The calls ask and run have names of the same length, so Call and Reply match both.
const (
	Call  Marker = "\x80\x01\x00\x01\x00\x00\x00\x03"
	Reply Marker = "\x80\x01\x00\x02\x00\x00\x00\x03"
	Task         = Call + "run"
)

// A Verdict says what becomes of a message that is held back.
type Verdict int

const (
	// Pass lets it through.
	Pass Verdict = iota
	// Cut closes the connection in the middle of it.
	Cut
	// Swallow keeps the connection open, and lets nothing through it any more.
	Swallow
)

type trap struct {
	marker Marker
	skip   int
	sprung chan chan<- Verdict
}

// NewLine leads to a port on loopback, where nothing needs to listen yet.
func NewLine(t testing.TB, coordinatorPort string) *Line {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	l := &Line{Port: strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)}
	go func() {
		for {
			site, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(t.Context().Done(), site, "127.0.0.1:"+coordinatorPort)
		}
	}()
	return l
}

// Trap holds back a message, once skip others with its marker have passed. The result then gives a
// channel that takes the verdict. A trap replaces the one before it.
func (l *Line) Trap(marker Marker, skip int) <-chan chan<- Verdict {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trap = &trap{marker, skip, make(chan chan<- Verdict, 1)}
	return l.trap.sprung
}

// Disarm reports whether it has taken away a trap that had not sprung.
func (l *Line) Disarm() (armed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	armed, l.trap = l.trap != nil, nil
	return armed
}

// Sent has the site's bytes on each connection so far.
func (l *Line) Sent() (sent [][]byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, record := range l.sent {
		sent = append(sent, slices.Clone(record.Bytes()))
	}
	return sent
}

func (l *Line) carry(testEnded <-chan struct{}, site net.Conn, address string) {
	defer site.Close()
	coordinator, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer coordinator.Close()
	record := new(bytes.Buffer)
	l.mu.Lock()
	l.sent = append(l.sent, record)
	l.mu.Unlock()

	var swallowed atomic.Bool
	pump := func(from, to net.Conn, record *bytes.Buffer) {
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			verdict := Pass
			select {
			case verdict = <-l.judge(buffer[:n], record):
			case <-testEnded:
				return
			}
			if verdict == Cut {
				n /= 2
			}
			if swallowed.CompareAndSwap(false, verdict == Swallow); !swallowed.Load() {
				_, _ = to.Write(buffer[:n]) // The other pump's read reports a closed connection.
				if err != nil || verdict == Cut {
					to.Close()
					return
				}
			} else if err != nil {
				return
			}
		}
	}
	var pumps sync.WaitGroup
	pumps.Go(func() { pump(site, coordinator, record) })
	pumps.Go(func() { pump(coordinator, site, nil) })
	pumps.Wait()
}

// judge adds a chunk to the record, if there is one, and springs the trap if the chunk is due.
func (l *Line) judge(chunk []byte, record *bytes.Buffer) <-chan Verdict {
	l.mu.Lock()
	defer l.mu.Unlock()
	if record != nil {
		record.Write(chunk)
	}
	verdict := make(chan Verdict, 1)
	if l.trap != nil {
		if l.trap.skip -= bytes.Count(chunk, []byte(l.trap.marker)); l.trap.skip < 0 {
			l.trap.sprung <- verdict
			l.trap = nil
			return verdict
		}
	}
	verdict <- Pass
	return verdict
}
