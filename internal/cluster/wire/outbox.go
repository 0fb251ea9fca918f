package wire

import (
	"errors"
	"fmt"
	"net"
	"os"
	"time"
)

// An outbox gathers a message's small writes into chunks. Between messages it holds none.
type outbox struct {
	conn    net.Conn
	pool    *chunkPool
	account *account
	// timeout is how long the peer may leave a stride unread; 0 is forever.
	timeout time.Duration

	chunk *chunk
	size  int   // bytes in chunk
	sent  int   // bytes of this message that have left
	err   error // once set, the connection is out of step
}

// room returns the next n bytes to fill in. n is at most a chunk.
func (out *outbox) room(n int) []byte {
	if out.chunk == nil {
		out.chunk = out.pool.get()
	}
	if out.size+n > chunkSize {
		out.drain()
	}
	out.size += n
	return out.chunk[out.size-n : out.size]
}

// Write adds b to the message.
func (out *outbox) Write(b []byte) (int, error) {
	if len(b) <= chunkSize {
		return copy(out.room(len(b)), b), out.err
	}
	out.drain()
	out.send(b)
	return len(b), out.err
}

// WriteString adds s to the message.
func (out *outbox) WriteString(s string) (int, error) {
	if len(s) <= chunkSize {
		return copy(out.room(len(s)), s), out.err
	}
	return out.Write([]byte(s))
}

// WriteByte adds b to the message.
func (out *outbox) WriteByte(b byte) error {
	out.room(1)[0] = b
	return out.err
}

func (out *outbox) drain() {
	if out.size > 0 {
		out.send(out.chunk[:out.size])
		out.size = 0
	}
}

func (out *outbox) send(b []byte) {
	out.account.resume()
	for len(b) > 0 && out.err == nil {
		n := len(b)
		if out.timeout > 0 {
			n = min(n, stride)
			out.account.awaitPeer()
			_ = out.conn.SetWriteDeadline(time.Now().Add(out.timeout)) // Write reports a closed connection.
		}
		n, out.err = out.conn.Write(b[:n])
		out.sent += n
		b = b[n:]
	}
	if errors.Is(out.err, os.ErrDeadlineExceeded) {
		out.err = fmt.Errorf("the caller left its reply unread for %v (--message-timeout)", out.timeout)
	}
}

// retract drops what has been written of the message, unless some of it has left.
func (out *outbox) retract() (ok bool) {
	out.size = 0
	return out.sent == 0
}

// finish sends the rest of the message.
func (out *outbox) finish() error {
	out.drain()
	out.account.stopWaiting()
	if out.chunk != nil {
		out.pool.put(out.chunk)
	}
	out.chunk, out.sent = nil, 0
	return out.err
}
