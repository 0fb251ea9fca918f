// Package httpserver has what gaggle's HTTP servers share: who may call, the limits on
// requests and connections, and the form of an error.
//
// Without a token a server listens on loopback only. Either way it refuses what another
// site's page asks through a user's browser.
package httpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/gaggle/gaggle/internal/cluster/wire"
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
	// Token, if set, is what [Server.CheckToken] asks for.
	Token string
	// Allow, if not empty, lists the networks that callers may come from.
	Allow          []netip.Prefix
	MaxUploadBytes int64
	Log            *slog.Logger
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
	*wire.Warnings
	config   Config
	listener net.Listener
}

// Listen opens the port, which needs a token unless it is on loopback.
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
	return &Server{config: config, listener: listener, Warnings: wire.NewWarnings(config.Log)}, nil
}

// Port is the port that the server listens on.
func (s *Server) Port() int { return s.listener.Addr().(*net.TCPAddr).Port }

// Close closes the port of a server that will not serve.
func (s *Server) Close() error { return s.listener.Close() }

// Config is what the port was opened with, with the defaults filled in.
func (s *Server) Config() Config { return s.config }

// Serve passes the requests that are not forbidden to routes, until ctx ends.
func (s *Server) Serve(ctx context.Context, routes http.Handler) error {
	server := &http.Server{
		Handler:           s.guard(routes),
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
