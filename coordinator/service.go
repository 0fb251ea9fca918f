package coordinator

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/base/version"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/ml"
)

// failed is what `train` answers in place of a validation error. The cause is in the log.
const failed = -1

// A Service answers a coordinator's Thrift calls.
type Service struct {
	Coordinator *Coordinator
	// Run runs a caller's job. If it is nil, Coordinator.Train does, and jobs
	// beyond a few large or many small ones wait for their turn.
	Run func(context.Context, Job) (*Result, error)
	// Checkpoints, if set, serves every job.
	Checkpoints *Checkpoints
	// Models, if set, is a folder that receives the model of every job.
	Models string
	// Joins lets nodes become members: from loopback, over mutual TLS, or with Token.
	Joins bool
	Token string
}

// Serve answers calls until ctx ends. Jobs that are running then save their
// progress and answer −1.
func (s Service) Serve(ctx context.Context, server *wire.Server) error {
	if s.Run == nil {
		s.Run = s.Coordinator.inTurn()
	}
	shared := &serving{Service: s, stopping: ctx, warnings: wire.NewWarnings(s.Coordinator.config.Log)}
	return server.Serve(ctx, func(peer wire.Peer) thrift.TProcessor {
		return gaggle.NewGoCoordinatorProcessor(&caller{serving: shared, peer: peer})
	})
}

// serving is what a service's connections share.
type serving struct {
	Service
	stopping context.Context
	warnings *wire.Warnings
	jobs     atomic.Int64

	mu     sync.Mutex
	latest *initialised
}

// initialised is the outcome of one init_coordinator.
type initialised struct {
	file  string
	nodes []nodefile.Entry
	err   error
}

// A caller is one connection.
type caller struct {
	*serving
	peer wire.Peer
	own  *initialised
}

func (c *caller) InitCoordinator(_ context.Context, nodesFile string) (bool, error) {
	c.own = &initialised{err: wire.CheckPath(nodesFile)}
	if c.own.err == nil {
		c.own.file = nodesFile
		c.own.nodes, c.own.err = c.Coordinator.config.Files.Nodes(nodesFile)
	}
	if c.own.err != nil {
		c.warnings.Warn("init_coordinator failed", "caller", c.peer.Addr, "cause", c.own.err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.latest = c.own
	return c.own.err == nil, nil
}

// nodes gives this connection's own list or, if it made none, the latest.
func (c *caller) nodes() ([]nodefile.Entry, error) {
	init := c.own
	if init == nil {
		c.mu.Lock()
		init = c.latest
		c.mu.Unlock()
	}
	switch {
	case init == nil:
		return nil, errors.New("call init_coordinator before train")
	case init.err != nil:
		return nil, fmt.Errorf("the last init_coordinator failed: %w", init.err)
	case len(init.nodes) == 0:
		return nil, fmt.Errorf("the nodes file %s names no node", init.file)
	}
	return init.nodes, nil
}

func (c *caller) Train(ctx context.Context, dir string, rounds, epochs, h, k int32, eta float64) (float64, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stopped := errors.New("the coordinator is stopping")
	defer context.AfterFunc(c.stopping, func() { cancel(stopped) })()

	job := Job{
		Name: fmt.Sprintf("thrift-%d", c.jobs.Add(1)),
		Params: params.Params{
			Data: dir, Model: ml.Classic, Rounds: new(max(int(rounds), 0)), Epochs: new(max(int(epochs), 0)),
			Hidden: []int{int(h)}, Classes: int(k), Eta: &eta,
		},
		Checkpoints: c.Checkpoints,
	}
	job.Log = c.Coordinator.config.Log.With("job", job.Name)
	job.Progress = func(p Progress) {
		job.Log.Info("round", "round", p.Round, "of", p.Rounds, "validation_error", p.Errors[p.Round])
	}
	if err := c.prepare(&job); err != nil {
		c.warnings.Warn("job refused", "caller", c.peer.Addr, "cause", err)
		return failed, nil
	}

	start := time.Now()
	job.Log.Info("job started", "caller", c.peer.Addr, "dir", dir, "rounds", rounds, "epochs", epochs, "h", h, "k", k, "eta", eta, "nodes", len(job.Nodes))
	result, err := c.Run(ctx, job)
	switch {
	case err == nil:
		c.keep(job, result)
		job.Log.Info("job finished", "validation_error", result.ValidationError(), "seconds", time.Since(start).Seconds())
		return result.ValidationError(), nil
	case errors.Is(context.Cause(ctx), stopped):
		err = stopped
	case ctx.Err() != nil:
		err = errors.New("its caller has gone")
	}
	job.Log.Error("job failed", "cause", err)
	return failed, nil
}

// keep saves a job's model. The caller still gets its answer if that fails.
func (c *caller) keep(job Job, result *Result) {
	if c.Models == "" {
		return
	}
	path := filepath.Join(c.Models, time.Now().UTC().Format("20060102-150405.000-")+job.Name+".npz")
	trained, err := result.Model()
	if err == nil {
		err = trained.Save(path)
	}
	if err != nil {
		job.Log.Error("cannot save the model", "cause", err)
		return
	}
	job.Log.Info("model saved", "file", path)
}

// prepare gives a job its nodes, and refuses what no data could make right.
func (c *caller) prepare(job *Job) (err error) {
	if job.Nodes, err = c.nodes(); err != nil {
		return err
	}
	p := job.Params
	if err := wire.CheckPath(p.Data); err != nil {
		return err
	}
	if math.IsNaN(*p.Eta) || math.IsInf(*p.Eta, 0) {
		return fmt.Errorf("eta is %v", *p.Eta)
	}
	if err := family.CheckNetworks(1, 1, p.Hidden, p.Classes, c.Coordinator.config.Dialer.Limits.Weights); err != nil {
		return err
	}
	info, err := c.Coordinator.config.Files.Stat(p.Data)
	if err != nil {
		return fmt.Errorf("looking for the folder of shards: %w", err)
	}
	if p.Data == "" || !info.IsDir() {
		return fmt.Errorf("%q is not a folder of shards", p.Data)
	}
	return nil
}

func (c *caller) Describe(context.Context) (*gaggle.Description, error) {
	return &gaggle.Description{
		Version: version.String(), Kernel: ml.Kernel(), Threads: int32(c.Coordinator.config.Workers.Threads()),
	}, nil
}
