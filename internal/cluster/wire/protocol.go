package wire

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"net"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
)

// A transport lets the library read a received message and write the next one.
// Its owner opens, flushes and closes the connection.
type transport struct {
	*inbox
	*outbox
}

func (transport) Open() error                 { return nil }
func (transport) IsOpen() bool                { return true }
func (transport) Close() error                { return nil }
func (transport) Flush(context.Context) error { return nil }

// A protocol is the library's binary protocol, with a check that it lacks and
// shorter paths for the values that make up nearly all of a message.
type protocol struct {
	*thrift.TBinaryProtocol
	in  inbox
	out outbox

	listDepth int
}

func newProtocol(conn net.Conn, limits Limits, pool *chunkPool, account *account) *protocol {
	p := &protocol{
		in:  inbox{conn: conn, limits: limits, pool: pool, account: account},
		out: outbox{conn: conn, pool: pool, account: account},
	}
	p.TBinaryProtocol = thrift.NewTBinaryProtocolConf(transport{&p.in, &p.out}, &thrift.TConfiguration{
		MaxMessageSize:     int32(limits.MessageBytes),
		TBinaryStrictRead:  new(true),
		TBinaryStrictWrite: new(true),
	})
	return p
}

func (p *protocol) ReadMessageBegin(ctx context.Context) (string, thrift.TMessageType, int32, error) {
	p.listDepth = 0
	return p.TBinaryProtocol.ReadMessageBegin(ctx)
}

// ReadMessageEnd frees the bytes before the handler runs.
func (p *protocol) ReadMessageEnd(context.Context) error {
	p.in.discard()
	return nil
}

// ReadListBegin refuses anything but a list of lists of doubles, the IDL's only
// container. Generated code ignores the type of the items: it would read
// integers as doubles, and then take their bytes for sizes that no scan has checked.
func (p *protocol) ReadListBegin(ctx context.Context) (thrift.TType, int, error) {
	item, size, err := p.TBinaryProtocol.ReadListBegin(ctx)
	if err != nil {
		return item, 0, err
	}
	var wanted thrift.TType = thrift.LIST
	if p.listDepth++; p.listDepth > 1 {
		wanted = thrift.DOUBLE
	}
	if item != wanted {
		return item, 0, fmt.Errorf("a matrix holds items of type %v in place of %v", item, wanted)
	}
	return item, size, nil
}

func (p *protocol) ReadListEnd(context.Context) error {
	p.listDepth--
	return nil
}

func (p *protocol) ReadDouble(context.Context) (float64, error) {
	var b [8]byte
	piece := p.in.next(len(b))
	if len(piece) < len(b) {
		if _, err := p.in.Read(b[copy(b[:], piece):]); err != nil {
			return 0, err
		}
		piece = b[:]
	}
	return math.Float64frombits(binary.BigEndian.Uint64(piece)), nil
}

func (p *protocol) WriteDouble(_ context.Context, value float64) error {
	binary.BigEndian.PutUint64(p.out.room(8), math.Float64bits(value))
	return p.out.err
}

// ReadBinary and ReadString allocate once, where the library doubles its buffer for fear of a false size.
func (p *protocol) ReadBinary(ctx context.Context) ([]byte, error) {
	size, err := p.readSize(ctx)
	if err != nil {
		return nil, err
	}
	b := make([]byte, size)
	_, err = p.in.Read(b)
	return b, err
}

func (p *protocol) ReadString(ctx context.Context) (string, error) {
	size, err := p.readSize(ctx)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	text.Grow(size)
	for text.Len() < size {
		text.Write(p.in.next(size - text.Len()))
	}
	return text.String(), nil
}

func (p *protocol) readSize(ctx context.Context) (int, error) {
	size, err := p.ReadI32(ctx)
	if err == nil && (size < 0 || uint64(size) > p.in.RemainingBytes()) {
		err = io.ErrUnexpectedEOF
	}
	return int(size), err
}

// Skip passes over an unknown field without copying its strings.
func (p *protocol) Skip(_ context.Context, t thrift.TType) error {
	p.in.extra = 0 // It has been counted once.
	return p.in.scanValue(t, 0)
}

// writeException answers a call with an application exception.
func (p *protocol) writeException(ctx context.Context, call header, kind int32, text string) {
	// The outbox keeps the first error for finish.
	_ = p.WriteMessageBegin(ctx, call.method, thrift.EXCEPTION, call.sequence)
	_ = thrift.NewTApplicationException(kind, text).Write(ctx, p)
}
