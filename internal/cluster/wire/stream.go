package wire

import (
	"context"
	"fmt"
	"io"
	"net"
	"runtime/debug"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
)

// SiteCall is the one call after which a connection is a site's, and no longer carries Thrift itself.
const SiteCall = "take_site"

// takesSite reports whether a call is a site's offer. Sites have an authority of their own, so it
// comes without TLS, even on a port that otherwise demands it.
func (s *session) takesSite(call header) bool {
	return call.method == SiteCall && call.kind == thrift.CALL && s.server.config.Sites != nil && !s.peer.Verified
}

// handOver answers a site's offer, and returns when the site has gone.
func (s *session) handOver(call header) error {
	p := s.protocol
	if err := p.in.scanBody(); err != nil || !s.server.roster.setRunning(s, true) {
		return err
	}
	p.in.discard()
	// The outbox keeps the first error for finish.
	_ = p.WriteMessageBegin(s.ctx, call.method, thrift.REPLY, call.sequence)
	_ = p.WriteFieldStop(s.ctx)
	err := p.out.finish()
	if s.account.endMessage(err == nil); err == nil {
		// The reply's deadline would otherwise end the site's connection.
		_ = s.socket.SetDeadline(time.Time{}) // The next Read reports a closed connection.
		s.server.config.Sites(s.socket)
	}
	return err
}

// streamChunks serves all streams, since each lasts for only one call.
var streamChunks chunkPool

// NewConn makes calls on a connection that is already open.
func NewConn(conn net.Conn, limits Limits) *Conn {
	return &Conn{socket: conn, protocol: newProtocol(conn, limits.OrDefaults(), &streamChunks, nil)}
}

// AnswerOne receives one call on a stream and answers it. The handler's context ends if the caller
// closes the stream. Its panic is returned, and the caller learns only that there was one.
func AnswerOne(stream net.Conn, limits Limits, processor thrift.TProcessor) (err error) {
	p := newProtocol(stream, limits.OrDefaults(), &streamChunks, nil)
	defer p.in.discard()
	if p.in.await() != nil {
		return nil
	}
	call, err := p.in.scanHeader()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if err := p.in.scanBody(); err != nil {
		// The caller reads the cause only once it has sent the rest.
		go discard(stream, cancel)
		p.writeException(ctx, call, thrift.PROTOCOL_ERROR, err.Error())
		if p.out.finish() == nil {
			<-ctx.Done()
		}
		return err
	}
	go discard(stream, cancel)
	defer func() {
		if cause := recover(); cause != nil {
			if err = fmt.Errorf("%s panicked: %v\n%s", call.method, cause, debug.Stack()); p.out.retract() {
				p.writeException(ctx, call, thrift.INTERNAL_ERROR, "internal error; see its log")
			}
		}
		_ = p.out.finish() // A caller that has gone needs no reply.
	}()
	if understood, fault := processor.Process(ctx, p, p); !understood && fault != nil && ctx.Err() == nil {
		return fault
	}
	return nil
}

// discard reads a stream to its end.
func discard(stream net.Conn, ended func()) {
	_ = stream.SetReadDeadline(time.Time{}) // Read reports a closed stream.
	_, _ = io.CopyBuffer(struct{ io.Writer }{io.Discard}, stream, make([]byte, 512))
	ended()
}
