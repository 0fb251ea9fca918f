package coordinator

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/gaggle/gaggle/coordinator/internal/checkpoint"
	"github.com/gaggle/gaggle/coordinator/internal/pool"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/hub"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

// DefaultTaskTimeout bounds one task unless [Config] says otherwise.
const DefaultTaskTimeout = pool.DefaultTaskTimeout

// The failures of a job that callers tell apart.
var (
	// ErrDiverged means that the parameters, not a node, made the weights overflow.
	ErrDiverged = pool.ErrDiverged
	// ErrNoNodes means that no node answered, after several tries.
	ErrNoNodes = pool.ErrNoNodes
	// ErrTooLarge means that the model is beyond the limit on weights.
	ErrTooLarge = family.ErrTooLarge
)

// Config sets up a [Coordinator]. Its zero value is usable.
type Config struct {
	// Policy 1 gives a shard to any free node; any other, only to one that accepts it.
	Policy      int
	TaskTimeout time.Duration
	// Workers does this process's own arithmetic: validation and local training.
	Workers *ml.Workers
	Files   dataset.Reader
	// DataOnNodes has every node open its own copy of each shard, as Python nodes do. This
	// process then reads only the shards' names and the validation file, and verifies no answer.
	DataOnNodes bool
	Dialer      wire.Dialer
	// Sites, if set, lets jobs name data at sites. It is for gaggle's own packages.
	Sites *hub.Hub
	// Order is how Python nodes lay out V and W, if that is known.
	Order wire.FieldOrder
	Log   *slog.Logger
}

// A Coordinator runs jobs. It is safe for concurrent use.
type Coordinator struct {
	config Config
	pool   *pool.Pool
}

// New starts a coordinator's scheduler. Close stops it.
func New(config Config) *Coordinator {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	config.Dialer.Limits = config.Dialer.Limits.OrDefaults()
	if config.Workers == nil {
		config.Workers = ml.NewWorkers(0)
	}
	config.TaskTimeout = cmp.Or(max(config.TaskTimeout, 0), DefaultTaskTimeout)
	c := &Coordinator{config: config}
	c.pool = pool.New(pool.Config{
		Policy:      config.Policy,
		TaskTimeout: config.TaskTimeout,
		Workers:     config.Workers,
		Remote:      c.remoteConfig(),
		Log:         config.Log,
	})
	return c
}

func (c *Coordinator) remoteConfig() remote.Config {
	return remote.Config{Dialer: c.config.Dialer, Order: c.config.Order, Files: c.config.Files, Log: c.config.Log}
}

// WithFiles returns the same coordinator, with the same nodes and scheduler, reading
// through files. It is for paths that no caller chose, which need no root to confine them.
func (c *Coordinator) WithFiles(files dataset.Reader) *Coordinator {
	other := *c
	other.config.Files = files
	return &other
}

// Close ends all work and closes every connection to a node.
func (c *Coordinator) Close() { c.pool.Close() }

// Checkpoints is a folder where jobs save their progress. One process holds it at a
// time, and any number of that process's jobs may share it.
type Checkpoints struct {
	store *checkpoint.Store
}

// OpenCheckpoints makes the folder if need be, and fails if another process holds it.
func OpenCheckpoints(dir string) (*Checkpoints, error) {
	store, err := checkpoint.Open(dir)
	if err != nil {
		return nil, err
	}
	return &Checkpoints{store}, nil
}

// Close lets another process have the folder.
func (c *Checkpoints) Close() error { return c.store.Close() }
