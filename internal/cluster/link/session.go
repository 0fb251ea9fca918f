package link

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/hashicorp/yamux"
	"github.com/gaggle/gaggle/internal/cluster/wire"
)

const (
	// Both ends send a ping at each heartbeat, and give the other up after silenceLimit without a byte.
	// yamux's own keep-alive would give up on a slow line, where a ping waits behind a large answer.
	heartbeat, silenceLimit = time.Second, 10 * time.Second
	// stallTimeout bounds a stream that makes no progress while the connection lives.
	stallTimeout = 10 * time.Minute
	// window lets a large answer cross a long line without a wait for each 256 KiB.
	window = 4 << 20
)

// A Session is an open connection, at either end. It is safe for concurrent use.
type Session struct {
	mux  *yamux.Session
	conn *watchedConn
}

// A watchedConn fails when the other end has been silent for too long, and remembers why it failed.
type watchedConn struct {
	net.Conn
	cause atomic.Pointer[error]
}

func (c *watchedConn) Read(b []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(silenceLimit)) // Read reports a closed connection.
	n, err := c.Conn.Read(b)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		c.cause.CompareAndSwap(nil, new(fmt.Errorf("nothing has come from it for %v", silenceLimit)))
	case errors.Is(err, io.EOF):
		c.cause.CompareAndSwap(nil, new(errors.New("it closed the connection")))
	case err != nil:
		c.cause.CompareAndSwap(nil, &err)
	}
	return n, err
}

// Close does not wait for a frozen peer to take TLS's last message.
func (c *watchedConn) Close() error {
	if secure, ok := c.Conn.(*tls.Conn); ok {
		return secure.NetConn().Close()
	}
	return c.Conn.Close()
}

func newSession(conn net.Conn, start func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error)) (s *Session, err error) {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive, config.LogOutput = false, io.Discard
	config.MaxStreamWindowSize, config.ConnectionWriteTimeout, config.StreamOpenTimeout = window, stallTimeout, stallTimeout
	s = &Session{conn: &watchedConn{Conn: conn}}
	if s.mux, err = start(s.conn, config); err != nil {
		return nil, err
	}
	go func() {
		beats := time.NewTicker(heartbeat)
		defer beats.Stop()
		for {
			select {
			case <-beats.C:
				go func() { _, _ = s.mux.Ping() }()
			case <-s.Done():
				return
			}
		}
	}()
	return s, nil
}

// Done is closed when the connection has ended.
func (s *Session) Done() <-chan struct{} { return s.mux.CloseChan() }

// Cause says why the connection has ended.
func (s *Session) Cause() error {
	return *cmp.Or(s.conn.cause.Load(), new(errors.New("the connection broke")))
}

// Close ends the connection and all its calls.
func (s *Session) Close() { _ = s.mux.Close() }

// Peer is the address of the other end.
func (s *Session) Peer() string { return s.conn.RemoteAddr().String() }

// Answers reports whether the other end is still there.
func (s *Session) Answers(ctx context.Context) bool {
	answered := make(chan bool, 1)
	go func() {
		_, err := s.mux.Ping()
		answered <- err == nil
	}()
	select {
	case alive := <-answered:
		return alive
	case <-ctx.Done():
		return false
	}
}

// A Stream carries one call, and counts its bytes.
type Stream struct {
	net.Conn
	closed        atomic.Bool
	read, written atomic.Int64
}

// Read fails once the stream is closed at this end. yamux alone would go on waiting for the other.
func (s *Stream) Read(b []byte) (int, error) {
	if s.closed.Load() {
		return 0, net.ErrClosed
	}
	n, err := s.Conn.Read(b)
	s.read.Add(int64(n))
	return n, err
}

// Write sends pieces, because yamux keeps a buffer for each connection that is as large as its largest write.
func (s *Stream) Write(b []byte) (written int, err error) {
	const pieceBytes = 16 << 10
	for piece := range slices.Chunk(b, pieceBytes) {
		n, err := s.Conn.Write(piece)
		written += n
		if s.written.Add(int64(n)); err != nil {
			return written, err
		}
	}
	return written, nil
}

// Close does not wait until the other end has been told.
func (s *Stream) Close() error {
	if !s.closed.Swap(true) {
		_ = s.SetDeadline(time.Unix(1, 0)) // It cannot fail.
		go s.Conn.Close()
	}
	return nil
}

// Written counts the bytes that this end has sent.
func (s *Stream) Written() int64 { return s.written.Load() }

// Accept waits for the other end's next call.
func (s *Session) Accept() (*Stream, error) {
	stream, err := s.mux.Accept()
	return &Stream{Conn: stream}, err
}

// Call makes one call on a new stream, and counts the bytes of the reply.
func (s *Session) Call(limits wire.Limits, call func(thrift.TClient) error) (received int64, err error) {
	opened, err := s.mux.Open()
	if err != nil {
		return 0, err
	}
	stream := &Stream{Conn: opened}
	defer stream.Close()
	err = call(wire.NewConn(stream, limits))
	return stream.read.Load(), err
}
