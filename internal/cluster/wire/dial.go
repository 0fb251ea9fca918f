package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
)

// A Dialer connects to Thrift servers, Python or Go. Its zero value works.
type Dialer struct {
	// TLS comes from LoadTLS. Without it, only plain connections can be made.
	TLS    *tls.Config
	Limits Limits
}

// Dial looks the host up afresh and connects to it. With useTLS it never falls back to a plain connection.
func (d Dialer) Dial(ctx context.Context, address string, useTLS bool) (*Conn, error) {
	if useTLS && d.TLS == nil {
		return nil, fmt.Errorf("%s is marked tls, so it needs --tls DIR", address)
	}
	limits := d.Limits.OrDefaults()
	socket, err := (&net.Dialer{Timeout: limits.MessageTimeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	conn := socket
	if useTLS {
		// A Python server takes the greeting for the start of a long message, and waits for the rest.
		handshake, cancel := context.WithTimeout(ctx, limits.MessageTimeout)
		defer cancel()
		secure := tls.Client(socket, d.TLS)
		if err := secure.HandshakeContext(handshake); err != nil {
			socket.Close()
			return nil, fmt.Errorf("no TLS with %s (is it a Go server whose --tls has the same ca.pem?): %w", address, err)
		}
		conn = secure
	}
	return &Conn{socket: socket, protocol: newProtocol(conn, limits, new(chunkPool), nil)}, nil
}

// A Conn is a thrift.TClient that makes one call at a time. Close and Broken may be called at any time.
type Conn struct {
	socket   net.Conn
	protocol *protocol
	sequence int32
	broken   atomic.Bool
}

// Close ends the connection, and any call on it.
func (c *Conn) Close() error {
	if c.broken.Swap(true) {
		return nil
	}
	return c.socket.Close()
}

// Broken reports whether the connection is closed or out of step, so that the
// caller must dial again. An exception from the server's handler does not break it.
func (c *Conn) Broken() bool { return c.broken.Load() }

// Call sends a call and waits for its reply. If ctx ends first, Call breaks the
// connection and returns ctx's error. An error that the server sent is a
// thrift.TApplicationException.
func (c *Conn) Call(ctx context.Context, method string, args, result thrift.TStruct) (thrift.ResponseMeta, error) {
	if err := ctx.Err(); err != nil {
		return thrift.ResponseMeta{}, err
	}
	if c.Broken() {
		return thrift.ResponseMeta{}, fmt.Errorf("calling %s: %w", method, net.ErrClosed)
	}
	stop := context.AfterFunc(ctx, func() { c.Close() })
	exception, err := c.roundTrip(ctx, method, args, result)
	// A server hangs up after most protocol errors.
	if interrupted := !stop(); interrupted || err != nil || exception != nil && exception.TypeId() == thrift.PROTOCOL_ERROR {
		c.Close()
	}
	switch {
	case exception != nil:
		return thrift.ResponseMeta{}, exception
	case err == nil:
		return thrift.ResponseMeta{}, nil
	case ctx.Err() != nil:
		err = ctx.Err()
	}
	return thrift.ResponseMeta{}, fmt.Errorf("calling %s: %w", method, err)
}

func (c *Conn) roundTrip(ctx context.Context, method string, args, result thrift.TStruct) (thrift.TApplicationException, error) {
	c.sequence++
	p := c.protocol
	defer p.in.discard()

	// The outbox keeps the first error for finish.
	_ = p.WriteMessageBegin(ctx, method, thrift.CALL, c.sequence)
	if err := args.Write(ctx, p); err != nil && p.out.err == nil {
		return nil, err
	}
	if err := p.out.finish(); err != nil {
		// A server that hangs up in the middle of a call may have said why.
		_ = c.socket.SetReadDeadline(time.Now().Add(time.Second))
		exception, _ := c.receive(ctx, method, result)
		return exception, err
	}
	return c.receive(ctx, method, result)
}

func (c *Conn) receive(ctx context.Context, method string, result thrift.TStruct) (thrift.TApplicationException, error) {
	p := c.protocol
	if err := p.in.await(); errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("the server closed the connection: %w", err)
	} else if err != nil {
		return nil, err
	}
	reply, err := p.in.scanHeader()
	if err != nil {
		return nil, err
	}
	if reply.method != method || reply.sequence != c.sequence {
		return nil, fmt.Errorf("the reply is to call %d of %q, not to call %d", reply.sequence, reply.method, c.sequence)
	}
	if reply.kind != thrift.REPLY && reply.kind != thrift.EXCEPTION {
		return nil, fmt.Errorf("the reply is a message of type %d", reply.kind)
	}
	if err := p.in.scanBody(); err != nil {
		return nil, err
	}
	if _, _, _, err := p.ReadMessageBegin(ctx); err != nil {
		return nil, err
	}
	if reply.kind == thrift.REPLY {
		return nil, result.Read(ctx, p)
	}
	exception := thrift.NewTApplicationException(thrift.UNKNOWN_APPLICATION_EXCEPTION, "")
	if err := exception.Read(ctx, p); err != nil {
		return nil, err
	}
	return exception, nil
}
