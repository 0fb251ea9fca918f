package compute

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"golang.org/x/sync/semaphore"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/ml"
)

// Config describes a node. The zero value takes every offer, on a free port, and caches nothing.
type Config struct {
	Wire wire.ServerConfig
	// Files reads the shards that callers name. Its MaxFileBytes also bounds a block, and one
	// such for each thread may be on its way in.
	Files   dataset.Reader
	Workers *ml.Workers
	// Order says how to read weights whose shapes fit both orders.
	Order wire.FieldOrder
	// Token lets a caller on another machine shut the node down, and lets the node join.
	Token string
	// Load is the probability of refusing an offer. A task that follows a refusal waits for LoadDelay.
	Load      float64
	LoadDelay time.Duration
	// CacheBytes bounds the shards and blocks that are kept between tasks.
	CacheBytes int64
	Join       Join
}

// A task of this size or more takes a whole thread's share of Node.inHand.
const largeTaskBytes = 1 << 20

// A Node serves the compute service.
type Node struct {
	config   Config
	server   *wire.Server
	log      *slog.Logger
	warnings *wire.Warnings

	cache   *cache
	files   *shardFiles
	uploads *semaphore.Weighted // bytes of blocks that only their senders' connections hold
	inHand  *semaphore.Weighted // bytes of tasks that have left the server's budget for messages

	spares       sync.Pool // of family.Answer
	guessedOrder sync.Once
}

// Listen opens the node's port.
func Listen(config Config) (*Node, error) {
	config.Wire.Limits = config.Wire.Limits.OrDefaults()
	config.Wire.Log = cmp.Or(config.Wire.Log, slog.New(slog.DiscardHandler))
	config.Workers = cmp.Or(config.Workers, ml.NewWorkers(0))
	config.Order = cmp.Or(config.Order, wire.OrderVW)
	config.Files.MaxFileBytes = cmp.Or(config.Files.MaxFileBytes, dataset.DefaultMaxFileBytes)

	server, err := wire.Listen(config.Wire)
	if err != nil {
		return nil, err
	}
	cache, threads := newCache(config.CacheBytes), int64(config.Workers.Threads())
	return &Node{
		config:   config,
		server:   server,
		log:      config.Wire.Log,
		warnings: wire.NewWarnings(config.Wire.Log),
		cache:    cache,
		files:    newShardFiles(config.Files, cache, config.Workers.Threads()),
		uploads:  semaphore.NewWeighted(min(config.Files.MaxFileBytes, math.MaxInt64/threads) * threads),
		inHand:   semaphore.NewWeighted(threads * largeTaskBytes),
	}, nil
}

// Port is the port that the node listens on.
func (n *Node) Port() int { return n.server.Port() }

// Serve answers calls until ctx ends or a trusted caller shuts the node down.
// It returns when the running tasks have finished.
func (n *Node) Serve(ctx context.Context) error {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	background.Go(func() {
		<-ctx.Done()
		n.log.Info("stopping once the running tasks have finished")
	})
	if n.config.Join.Coordinator != "" {
		background.Go(func() { n.newMember().run(ctx) })
	}
	return n.server.Serve(ctx, func(peer wire.Peer) thrift.TProcessor {
		c := &caller{node: n, peer: peer, stopNode: stop}
		return processor{gaggle.NewGoComputeProcessor(c), c}
	})
}

type processor struct {
	*gaggle.GoComputeProcessor
	caller *caller
}

// Close frees what the connection held.
func (p processor) Close() error {
	p.caller.dropUpload()
	return nil
}

// admit waits until a task of so many bytes may take its working memory. Without
// it, tasks that wait for a thread could pile up without bound.
func (n *Node) admit(ctx context.Context, bytes int) (done func(), err error) {
	share := int64(min(bytes, largeTaskBytes))
	if err := n.inHand.Acquire(ctx, share); err != nil {
		return nil, err
	}
	wire.BeginWork(ctx)
	return func() { n.inHand.Release(share) }, nil
}
