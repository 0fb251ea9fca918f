package web

import (
	"context"
	"log/slog"
	"net/netip"
	"path/filepath"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/front/httpserver"
	"github.com/gaggle/gaggle/internal/front/serving"
	"github.com/gaggle/gaggle/jobs"
)

// DefaultMaxUploadBytes bounds an upload unless [Config] says otherwise.
const DefaultMaxUploadBytes = httpserver.DefaultMaxUploadBytes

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
func ParseAddress(text string) (netip.AddrPort, error) { return httpserver.ParseAddress(text) }

// A Server is an open HTTP port.
type Server struct {
	config  Config
	http    *httpserver.Server
	streams chan struct{} // holds a mark for each event stream

	inspecting *semaphore.Weighted
	desk       *serving.Desk
	// predictors holds the models that were last asked for predictions, by path.
	predictors *lru.Cache[string, *serving.Predictor]
	loading    sync.Mutex

	// Serve sets these.
	queue    *jobs.Queue
	sessions *sessions
	stopping <-chan struct{}
}

// Listen opens the port, which needs a token unless it is on loopback. It is apart from
// [Server.Serve] so that a port in use is found before a queue starts its jobs.
func Listen(config Config) (*Server, error) {
	port, err := httpserver.Listen(httpserver.Config{
		Address: config.Address, Token: config.Token, Allow: config.Allow, MaxUploadBytes: config.MaxUploadBytes, Log: config.Log,
	})
	if err != nil {
		return nil, err
	}
	config.MaxUploadBytes, config.Log = port.Config().MaxUploadBytes, port.Config().Log
	predictors, _ := lru.New[string, *serving.Predictor](loadedModels) // Only a size below 1 is refused.
	return &Server{
		config: config, http: port, streams: make(chan struct{}, maxStreams),
		inspecting: semaphore.NewWeighted(1), desk: serving.NewDesk(port), predictors: predictors,
	}, nil
}

// Port is the port that the server listens on.
func (s *Server) Port() int { return s.http.Port() }

// Close closes the port of a server that will not serve.
func (s *Server) Close() error { return s.http.Close() }

// Serve answers requests about queue until ctx ends.
func (s *Server) Serve(ctx context.Context, queue *jobs.Queue) error {
	s.queue, s.stopping = queue, ctx.Done()
	var err error
	if s.sessions, err = openSessions(filepath.Join(queue.Config().Dir, sessionsName), s.config.Token); err != nil {
		s.config.Log.Warn("browsers must sign in again", "cause", err)
	}
	return s.http.Serve(ctx, s.routes())
}
