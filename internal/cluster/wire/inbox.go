package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

const (
	// chunkSize holds a task of the standard job.
	chunkSize = 8 << 10
	// stride is the progress that renews the message timeout, so that a trickle of bytes counts as a stall.
	stride = 64 << 10
)

// Messages lie in chunks, so that one can grow as its bytes come without being copied.
type chunk [chunkSize]byte

type chunkPool struct{ pool sync.Pool }

func (p *chunkPool) get() *chunk {
	if c, ok := p.pool.Get().(*chunk); ok {
		return c
	}
	return new(chunk)
}

func (p *chunkPool) put(c *chunk) { p.pool.Put(c) }

var errCutOff = errors.New("the connection ended in the middle of a message")

// An inbox holds the message that is being received or decoded. Between messages it holds no chunk.
type inbox struct {
	conn    net.Conn
	limits  Limits
	pool    *chunkPool
	account *account

	scratch [128]byte
	early   []byte // the start of the next message; never more than a chunk

	chunks  []*chunk
	size    int   // bytes in chunks
	pos     int   // how many of them have been read
	extra   int64 // memory that decoding needs beyond the message's size
	renewAt int   // the size at which the read deadline moves; 0 while there is none
}

// listen waits, for as long as it takes, for some bytes of the next message.
func (in *inbox) listen() error {
	n, err := in.conn.Read(in.scratch[:min(len(in.scratch), chunkSize-len(in.early))])
	in.early = append(in.early, in.scratch[:n]...)
	if n > 0 {
		return nil
	}
	return err
}

// await returns once a message has begun.
func (in *inbox) await() error {
	for len(in.early) == 0 {
		if err := in.listen(); err != nil {
			return err
		}
	}
	return nil
}

// begin starts a message with the bytes that await found.
func (in *inbox) begin() error {
	if err := in.grow(); err != nil {
		return err
	}
	in.size = copy(in.chunks[0][:], in.early)
	in.early = in.early[:0]
	if cap(in.early) > len(in.scratch) {
		in.early = nil
	}
	return nil
}

// reserve counts n bytes against the server's budget.
func (in *inbox) reserve(n int64) error {
	waited, err := in.account.take(n)
	if waited {
		// That time was not the peer's, so the next read gets a new deadline.
		in.renewAt = min(in.renewAt, 1)
	}
	return err
}

func (in *inbox) grow() error {
	if err := in.reserve(chunkSize); err != nil {
		return err
	}
	in.chunks = append(in.chunks, in.pool.get())
	return nil
}

// allow checks that the message may have n more bytes.
func (in *inbox) allow(n int64) error {
	if total := int64(in.pos) + in.extra + n; total > in.limits.MessageBytes {
		return fmt.Errorf("the message needs at least %d bytes, and the limit is %d (--max-message-size)", total, in.limits.MessageBytes)
	}
	return nil
}

// need receives until n bytes lie beyond pos.
func (in *inbox) need(n int64) error {
	if err := in.allow(n); err != nil {
		return err
	}
	for int64(in.size-in.pos) < n {
		if in.size == len(in.chunks)*chunkSize {
			if err := in.grow(); err != nil {
				return err
			}
		}
		if err := in.fill(); err != nil {
			return err
		}
	}
	return nil
}

func (in *inbox) fill() error {
	if in.size >= in.renewAt {
		in.renewAt = in.size + stride
		in.account.awaitPeer()
		_ = in.conn.SetReadDeadline(time.Now().Add(in.limits.MessageTimeout)) // Read reports a closed connection.
	}
	n, err := in.conn.Read(in.chunks[len(in.chunks)-1][in.size%chunkSize:])
	in.size += n
	switch {
	case n > 0 || err == nil:
		return nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("the other end stalled for %v after %d bytes of a message (--message-timeout)", in.limits.MessageTimeout, in.size)
	}
	return fmt.Errorf("%w: %w", errCutOff, err)
}

// seal ends the message at pos and rewinds it for decoding.
func (in *inbox) seal() {
	end := in.pos
	for in.pos < in.size {
		piece := in.next(chunkSize)
		in.early = append(in.early, piece...)
	}
	in.size, in.pos = end, 0
	if in.renewAt != 0 {
		in.renewAt = 0
		in.account.stopWaiting()
		_ = in.conn.SetReadDeadline(time.Time{}) // The next Read reports a closed connection.
	}
}

// discard gives back the message's memory.
func (in *inbox) discard() {
	for _, c := range in.chunks {
		in.pool.put(c)
	}
	clear(in.chunks)
	in.chunks = in.chunks[:0]
	if cap(in.chunks) > 64 {
		in.chunks = nil
	}
	in.size, in.pos, in.extra = 0, 0, 0
}

// next reads up to n bytes that have been received, as far as their chunk goes.
func (in *inbox) next(n int) []byte {
	if in.pos == in.size {
		return nil
	}
	offset := in.pos % chunkSize
	n = min(n, chunkSize-offset, in.size-in.pos)
	piece := in.chunks[in.pos/chunkSize][offset : offset+n]
	in.pos += n
	return piece
}

// Read reads bytes that have been received.
func (in *inbox) Read(b []byte) (int, error) {
	n := 0
	for n < len(b) {
		piece := in.next(len(b) - n)
		if piece == nil {
			return n, io.ErrUnexpectedEOF
		}
		n += copy(b[n:], piece)
	}
	return n, nil
}

// ReadByte reads a byte that has been received.
func (in *inbox) ReadByte() (byte, error) {
	if piece := in.next(1); piece != nil {
		return piece[0], nil
	}
	return 0, io.ErrUnexpectedEOF
}

// RemainingBytes is what is left of the message.
func (in *inbox) RemainingBytes() uint64 { return uint64(in.size - in.pos) }

// number receives and reads a big-endian number of up to four bytes.
func (in *inbox) number(width int) (int32, error) {
	if err := in.need(int64(width)); err != nil {
		return 0, err
	}
	var b [4]byte
	_, err := in.Read(b[4-width:])
	return int32(binary.BigEndian.Uint32(b[:])), err
}

// skip receives and passes over n bytes.
func (in *inbox) skip(n int64) error {
	if err := in.need(n); err != nil {
		return err
	}
	in.pos += int(n)
	return nil
}
