package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"runtime/debug"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
)

const (
	// watchAfter spares short calls the cost of a second goroutine.
	watchAfter = 100 * time.Millisecond
	// lingerTime lets a refused caller read the cause: closing a socket with unread bytes resets it.
	lingerTime = time.Second
)

// IDLAdvice is what to tell a user whose calls have other fields than ours.
const IDLAdvice = "if the caller was built from another IDL, edit thrift/ to match it and run `make gen`"

var (
	errCallerGone = errors.New("the caller has gone")
	errNeedsTLS   = errors.New("this port takes only callers with TLS; give the caller --tls DIR and mark the node tls")
)

// A session serves one connection.
type session struct {
	server *Server
	socket *net.TCPConn
	peer   Peer
	ctx    context.Context
	cancel context.CancelCauseFunc

	account  account
	protocol *protocol
	watcher  *time.Timer
	watched  chan struct{}
}

func newSession(ctx context.Context, server *Server, socket *net.TCPConn, caller netip.AddrPort) *session {
	s := &session{server: server, socket: socket, peer: Peer{Addr: caller}}
	s.ctx, s.cancel = context.WithCancelCause(context.WithValue(ctx, accountKey{}, &s.account))
	s.account.budget, s.account.ctx, s.account.evict = server.budget, s.ctx, s.end
	s.protocol = newProtocol(socket, server.config.Limits, &server.pool, &s.account)
	s.protocol.out.timeout = server.config.Limits.MessageTimeout
	return s
}

// end may be called from any goroutine. The first cause counts.
func (s *session) end(cause error) {
	s.cancel(cause)
	s.socket.Close()
}

func (s *session) run(newProcessor func(Peer) thrift.TProcessor) {
	defer s.server.roster.remove(s)
	defer s.end(nil)

	call, err := s.serve(newProcessor)
	s.protocol.in.discard()
	s.account.endMessage(false)
	s.account.stopWaiting()

	switch cause := context.Cause(s.ctx); {
	case errors.Is(cause, errEvicted), errors.Is(cause, errStalledHolder):
		s.server.warnings.Warn("closed a connection", "caller", s.peer.Addr, "cause", cause)
	case cause == nil && err != nil:
		s.server.warnings.Warn("refused a caller", "caller", s.peer.Addr, "cause", err)
		s.refuse(call, err)
	}
}

// serve returns nil when the connection ends in good order. With an error it
// returns the call that is still unanswered, if there is one.
func (s *session) serve(newProcessor func(Peer) thrift.TProcessor) (*header, error) {
	in := &s.protocol.in
	// The Python coordinator connects and leaves without a byte.
	if in.await() != nil {
		return nil, nil
	}
	if config := s.server.config; config.TLS != nil && in.early[0] == tlsHandshake {
		if err := s.startTLS(); err != nil {
			return nil, err
		}
	} else if config.TLS != nil && !config.AlsoPlain {
		if call, err := in.scanHeader(); err == nil && s.takesSite(call) {
			return nil, s.handOver(call)
		} else if err == nil {
			return &call, errNeedsTLS
		}
		return nil, errNeedsTLS
	}

	processor := newProcessor(s.peer)
	if closer, ok := processor.(io.Closer); ok {
		defer closer.Close()
	}
	for in.await() == nil {
		call, err := in.scanHeader()
		if err != nil {
			return nil, err
		}
		if s.takesSite(call) {
			return nil, s.handOver(call)
		}
		if call.kind != thrift.CALL {
			return &call, fmt.Errorf("the message is of type %d, not a call", call.kind)
		}
		if err := in.scanBody(); err != nil {
			return &call, err
		}
		if !s.server.roster.setRunning(s, true) {
			break
		}
		if err := s.answer(processor, call); err != nil {
			return nil, err
		}
		if !s.server.roster.setRunning(s, false) {
			break
		}
	}
	return nil, nil
}

// answer runs a call that has been received, and sends the reply.
func (s *session) answer(processor thrift.TProcessor, call header) error {
	s.watch()
	kind, fault := s.process(processor, call)
	s.unwatch()
	s.protocol.in.discard()

	out := &s.protocol.out
	if fault != "" && out.err == nil {
		if !out.retract() {
			return errors.New(fault)
		}
		s.protocol.writeException(s.ctx, call, kind, fault)
	}
	err := out.finish()
	s.account.endMessage(err == nil)
	return err
}

// process returns an exception's kind and text if that must replace the processor's own reply.
func (s *session) process(processor thrift.TProcessor, call header) (kind int32, fault string) {
	defer func() {
		if cause := recover(); cause != nil {
			s.server.warnings.Warn("a call panicked", "caller", s.peer.Addr, "method", call.method, "cause", cause, "stack", string(debug.Stack()))
			// The cause may hold a file's contents, so it stays here.
			kind, fault = thrift.INTERNAL_ERROR, "internal error; see the server's log"
		}
	}()

	understood, err := processor.Process(s.ctx, s.protocol, s.protocol)
	if err == nil || s.ctx.Err() != nil || s.protocol.out.err != nil || err.TExceptionType() == thrift.TExceptionTypeCompiled {
		return 0, ""
	}
	cause := err.Error()
	if _, known := processor.ProcessorMap()[call.method]; known && !understood {
		fault = fmt.Sprintf("an argument of %s is missing or has another type (%v); %s", call.method, err, IDLAdvice)
		kind, cause = thrift.PROTOCOL_ERROR, fault
	}
	s.server.warnings.Warn("refused a call", "caller", s.peer.Addr, "method", call.method, "cause", cause)
	return kind, fault
}

// watch makes the caller's going end the session's context. Only a read can tell.
func (s *session) watch() {
	if s.watcher != nil {
		s.watcher.Reset(watchAfter)
		return
	}
	s.watched = make(chan struct{})
	s.watcher = time.AfterFunc(watchAfter, func() {
		in := &s.protocol.in
		var err error
		for err == nil && len(in.early) < chunkSize {
			err = in.listen()
		}
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			s.cancel(errCallerGone)
		}
		s.watched <- struct{}{}
	})
}

func (s *session) unwatch() {
	if s.watcher.Stop() {
		return
	}
	// These fail only on a closed socket, where the read has ended too.
	_ = s.socket.SetReadDeadline(time.Unix(1, 0))
	<-s.watched
	_ = s.socket.SetReadDeadline(time.Time{})
}

// refuse tells the caller the cause, as far as it will listen. The connection is out of step.
func (s *session) refuse(call *header, cause error) {
	if call == nil || errors.Is(cause, errCutOff) {
		return
	}
	s.protocol.writeException(s.ctx, *call, thrift.PROTOCOL_ERROR, cause.Error())
	if s.protocol.out.finish() == nil && s.socket.CloseWrite() == nil && s.socket.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, s.socket)
	}
}
