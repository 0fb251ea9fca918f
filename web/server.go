package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/jobs"
)

// DefaultMaxUploadBytes bounds an upload unless [Config] says otherwise.
const DefaultMaxUploadBytes = 1 << 30

const (
	maxHeaderBytes = 32 << 10
	// stallTimeout is how long a client may send nothing, or take nothing, in the middle of a request.
	stallTimeout = 30 * time.Second
	idleTimeout  = 2 * time.Minute
	// drainTimeout is what running requests get when the server stops.
	drainTimeout = 2 * time.Second
)

// Config sets up a [Server].
type Config struct {
	// Address is what [ParseAddress] gives.
	Address netip.AddrPort
	// Token, if set, is asked of every caller, and given to nodes that are told to shut down.
	Token string
	// Allow, if not empty, lists the networks that callers may come from.
	Allow          []netip.Prefix
	MaxUploadBytes int64

	Coordinator *coordinator.Coordinator
	// ThriftPort is where nodes join, for the dashboard to say.
	ThriftPort int
	// Remote says how to reach the nodes.
	Remote remote.Config
	Log    *slog.Logger
}

// ParseAddress reads PORT, :PORT or HOST:PORT. The first two mean loopback.
func ParseAddress(text string) (netip.AddrPort, error) {
	host, port := "", text
	if strings.Contains(text, ":") {
		host, port, _ = net.SplitHostPort(text) // On an error the port is empty.
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("%q is not a port, or a host and a port such as 0.0.0.0:8080", text)
	}
	address, err := net.ResolveIPAddr("ip", cmp.Or(host, "127.0.0.1"))
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("cannot find the host %q: %w", host, err)
	}
	ip, _ := netip.AddrFromSlice(address.IP)
	return netip.AddrPortFrom(ip.Unmap().WithZone(address.Zone), uint16(number)), nil
}

// A Server is an open HTTP port.
type Server struct {
	config   Config
	listener net.Listener
	warnings *wire.Warnings
	streams  chan struct{} // holds a mark for each event stream

	// Serve sets these.
	queue    *jobs.Queue
	sessions *sessions
	stopping <-chan struct{}
}

// Listen opens the port, which needs a token unless it is on loopback. It is apart from
// [Server.Serve] so that a port in use is found before a queue starts its jobs.
func Listen(config Config) (*Server, error) {
	config.MaxUploadBytes = cmp.Or(config.MaxUploadBytes, DefaultMaxUploadBytes)
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	if !config.Address.Addr().IsLoopback() && config.Token == "" {
		return nil, errors.New("an address that other machines can reach needs a token")
	}
	listener, err := net.Listen("tcp", config.Address.String())
	if err != nil {
		return nil, fmt.Errorf("opening the HTTP port: %w", err)
	}
	return &Server{config: config, listener: listener, warnings: wire.NewWarnings(config.Log), streams: make(chan struct{}, maxStreams)}, nil
}

// Port is the port that the server listens on.
func (s *Server) Port() int { return s.listener.Addr().(*net.TCPAddr).Port }

// Close closes the port of a server that will not serve.
func (s *Server) Close() error { return s.listener.Close() }

// Serve answers requests about queue until ctx ends.
func (s *Server) Serve(ctx context.Context, queue *jobs.Queue) error {
	s.queue, s.stopping = queue, ctx.Done()
	var err error
	if s.sessions, err = openSessions(filepath.Join(queue.Config().Dir, sessionsName), s.config.Token); err != nil {
		s.config.Log.Warn("browsers must sign in again", "cause", err)
	}
	server := &http.Server{
		Handler:           s.guard(s.routes()),
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: stallTimeout,
		// Uploads, downloads and streams move these deadlines on as they progress.
		ReadTimeout:  stallTimeout,
		WriteTimeout: 2 * stallTimeout,
		IdleTimeout:  idleTimeout,
		ConnState:    limitIdle(),
		ErrorLog:     slog.NewLogLogger(s.config.Log.Handler(), slog.LevelWarn),
	}
	s.config.Log.Info("http", "port", s.Port(), "url", "http://"+s.listener.Addr().String(), "token", s.config.Token != "")

	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	defer server.Close()
	select {
	case err := <-failed:
		return fmt.Errorf("serving HTTP: %w", err)
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	_ = server.Shutdown(drain) // Close cuts off what is still running.
	return nil
}
