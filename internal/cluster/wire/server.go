package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
)

// ServerConfig says where a server listens, and for whom.
type ServerConfig struct {
	// Bind is the address to listen on. Empty means all of them, IPv4 and IPv6.
	Bind string
	// Port 0 picks a free one.
	Port int
	// Allow, unless it is empty, lists the only networks that may connect.
	Allow []netip.Prefix
	// TLS comes from LoadTLS. With it, callers need a certificate.
	TLS *tls.Config
	// AlsoPlain lets callers without TLS use a port that has it. Peer.Verified tells them apart.
	AlsoPlain bool
	// Sites, if set, is given each connection on which a site has offered itself. Serve waits for it to return.
	Sites  func(net.Conn)
	Limits Limits
	Log    *slog.Logger
}

// A Peer is the other end of a connection.
type Peer struct {
	Addr netip.AddrPort
	// Verified says that it showed a certificate of this cluster.
	Verified bool
}

// A Server answers Thrift calls on many connections at once.
type Server struct {
	config   ServerConfig
	listener *net.TCPListener
	roster   *roster
	budget   *budget
	pool     chunkPool
	warnings *Warnings
}

// Listen opens the port. Callers queue until Serve runs.
func Listen(config ServerConfig) (*Server, error) {
	config.Limits = config.Limits.OrDefaults()
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	// Go sets SO_REUSEADDR, so a node can take a port the moment another has left it.
	listener, err := net.Listen("tcp", net.JoinHostPort(config.Bind, strconv.Itoa(config.Port)))
	if errors.Is(err, errAddressInUse) {
		return nil, fmt.Errorf("port %d is already in use; stop the server that has it, or choose another port", config.Port)
	} else if err != nil {
		return nil, fmt.Errorf("cannot listen on port %d: %w", config.Port, err)
	}
	s := &Server{
		config:   config,
		listener: listener.(*net.TCPListener),
		roster:   newRoster(min(config.Limits.Connections, connectionsAllowed())),
		budget:   newBudget(config.Limits),
		warnings: NewWarnings(config.Log),
	}
	address := s.Addr().Addr()
	if !address.IsLoopback() && len(config.Allow) == 0 && (config.TLS == nil || config.AlsoPlain) {
		config.Log.Warn("the port is open to all who can reach it; --bind, --allow and --tls keep strangers out")
	}
	config.Log.Info("listening", "port", s.Port(), "address", address, "tls", config.TLS != nil)
	return s, nil
}

// Addr is where the server listens.
func (s *Server) Addr() netip.AddrPort { return addrPort(s.listener.Addr()) }

// Port is the port that the server listens on.
func (s *Server) Port() int { return int(s.Addr().Port()) }

// Close frees the port of a server that will not Serve.
func (s *Server) Close() error { return s.listener.Close() }

func addrPort(addr net.Addr) netip.AddrPort {
	both := addr.(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(both.Addr().Unmap(), both.Port())
}

// Serve answers calls until ctx ends. Then it closes the listener, closes the
// connections that have no call, and returns when the running calls have ended.
//
// Each connection gets a processor of its own. If that is an io.Closer, it is
// closed with the connection. A handler's context ends when its caller
// vanishes, and not with ctx.
func (s *Server) Serve(ctx context.Context, newProcessor func(Peer) thrift.TProcessor) error {
	var sessions sync.WaitGroup
	defer sessions.Wait()
	defer s.roster.stop()
	defer s.listener.Close()
	defer context.AfterFunc(ctx, func() { s.listener.Close() })()

	for pause := time.Duration(0); ; {
		socket, err := s.listener.AcceptTCP()
		switch {
		case err == nil:
			pause = 0
			if session := s.accept(context.WithoutCancel(ctx), socket); session != nil {
				sessions.Go(func() { session.run(newProcessor) })
			}
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			// Most likely the descriptors have run out, and closing a connection frees one.
			s.warnings.Warn("cannot accept a connection", "cause", err)
			if outOfDescriptors(err) {
				s.roster.evictIdle()
			}
			pause = min(2*pause+time.Millisecond, 250*time.Millisecond)
			time.Sleep(pause)
		}
	}
}

// accept returns nil if it has turned the caller away.
func (s *Server) accept(ctx context.Context, socket *net.TCPConn) *session {
	caller := addrPort(socket.RemoteAddr())
	holdsCaller := func(network netip.Prefix) bool { return network.Contains(caller.Addr().WithZone("")) }
	if len(s.config.Allow) > 0 && !slices.ContainsFunc(s.config.Allow, holdsCaller) {
		s.warnings.Warn("refused a caller", "caller", caller, "cause", "its address is not in --allow")
		socket.Close()
		return nil
	}
	session := newSession(ctx, s, socket, caller)
	if !s.roster.add(session) {
		s.warnings.Warn("refused a caller", "caller", caller, "cause", "every connection has a call running (--max-connections)")
		session.end(nil)
		return nil
	}
	return session
}
