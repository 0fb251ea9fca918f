package coordinator

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gaggle/gaggle/coordinator/internal/checkpoint"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// An identity is all that decides a job's model, but for the number of rounds.
// Its JSON is hashed into checkpoints' names, so it must not change between releases.
type identity struct {
	Settings   json.RawMessage          `json:"settings"`
	Shards     []checkpoint.ShardRecord `json:"shards"`
	Validation string                   `json:"validation"`
}

// lazyIdentity puts off hashing the data until a checkpoint needs it.
func (r *run) lazyIdentity() func() identity {
	settings, shards, arrivals := r.settings(), r.shards, maps.Clone(r.arrivals)
	data := r.data
	return sync.OnceValue(func() identity {
		if data.Sites != nil {
			return siteIdentity(settings, data)
		}
		hash, _ := work.Digest(data.Validation.Block)
		id := identity{Settings: settings, Validation: hex.EncodeToString(hash[:])}
		for _, shard := range shards {
			record, hash := arrivals[shard.Name], shard.Hash()
			record.Name, record.Hash = shard.Name, hex.EncodeToString(hash[:])
			id.Shards = append(id.Shards, record)
		}
		return id
	})
}

// settings are the family's parameters. Those that only select rows are left out, since the rows' hashes stand for them.
func (r *run) settings() json.RawMessage {
	values := r.params.Values()
	maps.DeleteFunc(values, func(name string, _ any) bool {
		return name == param.Rounds.Name || !slices.ContainsFunc(r.family.Parameters, func(d param.Definition) bool { return d.Name == name })
	})
	return mustJSON(params.Params{Model: r.params.Model}.With(values))
}

// mustJSON cannot fail: the numbers in these types are checked to be finite when they are read.
func mustJSON[T params.Params | identity](value T) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

func keyOf[T params.Params | identity](value T) string {
	hash := sha256.Sum256(mustJSON(value))
	return hex.EncodeToString(hash[:8])
}

// checkpointKey names a job's files. A followed folder's shards change, so there
// the key is made of the parameters as they were given, and the shards are
// compared after the checkpoint is read.
func checkpointKey(given params.Params, id func() identity) string {
	if given.Follow {
		// A time such as "2h" is another one at each start.
		given.Rounds, given.Since, given.Until = nil, time.Time{}, time.Time{}
		given.Data = filepath.ToSlash(filepath.Clean(given.Data))
		return keyOf(given)
	}
	if given.OnSites() {
		return siteKey(given) + keyOf(id())
	}
	return keyOf(id())
}

// schedule is the length of the learning-rate schedule. The checkpoints of a family
// without one serve a job of any length.
func (r *run) schedule() int {
	if !r.family.Scheduled {
		return 0
	}
	return r.plannedRounds()
}

// canResume reports whether saved lies on the way to this job's end. A finished
// job also leads to a longer one, whose schedule is joined part-way.
func (r *run) canResume(saved *checkpoint.State) bool {
	id := r.identity()
	sameJob := bytes.Equal(saved.Settings, id.Settings) && saved.Validation == id.Validation &&
		slices.EqualFunc(saved.Shards, id.Shards, func(a, b checkpoint.ShardRecord) bool { return a.Name == b.Name && a.Hash == b.Hash })
	finishedShorter := saved.Planned < r.schedule() && saved.Round() == r.firstRound+saved.Planned
	return sameJob && saved.Round() <= r.lastRound() && (saved.Planned == r.schedule() || finishedShorter)
}

func (r *run) findCheckpoint() (*checkpoint.State, error) {
	if r.job.Checkpoints == nil || r.job.Checkpoints.store.Empty() {
		return nil, nil
	}
	return r.job.Checkpoints.store.Latest(checkpointKey(r.job.Params, r.identity), r.canResume, r.job.Log)
}

// openRun reads the job's data, and returns the checkpoint to go on from, or nil.
func (c *Coordinator) openRun(ctx context.Context, job Job) (*run, *checkpoint.State, error) {
	r, saved, err := c.loadRun(ctx, job)
	if saved != nil || job.Checkpoints == nil || job.Checkpoints.store.Empty() {
		return r, saved, err
	}
	// The first release read some tables otherwise and had other defaults, and its jobs must end as they began.
	if job.Data == nil && !job.AsReleased && c.mayBeReleased(job.Params) {
		quiet := job
		quiet.AsReleased, quiet.Log = true, slog.New(slog.DiscardHandler)
		if old, saved, _ := c.loadRun(ctx, quiet); saved != nil {
			job.Log.Warn("the checkpoint is from the first release, so the job keeps that release's defaults and its reading of the table, "+
				"whatever was noted above; to train by today's, name another folder", "folder", job.Checkpoints.store.Dir())
			job.AsReleased, job.Data = true, old.data
			return c.loadRun(ctx, job)
		}
	}
	if err == nil && r.job.Checkpoints != nil { // Otherwise it has been told why it keeps none.
		if r.data.Sites != nil && !job.QuietResume {
			r.job.WarnOfChangedSites(r.data)
		}
		job.warnNoCheckpointFits()
	}
	return r, nil, err
}

func (c *Coordinator) loadRun(ctx context.Context, job Job) (r *run, saved *checkpoint.State, err error) {
	if job.Data == nil {
		source := c.sourceFor(job)
		source.AsReleased = job.AsReleased
		if job.Data, err = c.config.Files.Load(ctx, source); err != nil {
			return nil, nil, err
		}
	}
	if r, err = c.newRun(job); err != nil {
		return nil, nil, err
	}
	if err = r.prepareOnNodes(ctx); err == nil {
		saved, err = r.findCheckpoint()
	}
	if err != nil {
		r.close()
		return nil, nil, err
	}
	return r, saved, nil
}

// mayBeReleased reports whether the first release could have begun a job with these checked
// parameters, and may have trained it otherwise than today's does.
func (c *Coordinator) mayBeReleased(p params.Params) bool {
	f, err := families.Named(p.Model)
	if err != nil || !f.FirstFormat || f.Encoding.AsReleased || p.Data == "" || p.OnSites() || confine.Files(c.config.Files).IsStdin(p.Data) {
		return false
	}
	info, err := c.config.Files.Stat(p.Data)
	return err == nil && !info.IsDir()
}

// LoadAsReleased is [Coordinator.Load] by the first release's rules for tables, for a job that sets AsReleased.
// It returns no set for data that those rules do not concern.
func (c *Coordinator) LoadAsReleased(ctx context.Context, p params.Params) (*dataset.Set, error) {
	p, err := c.Check(p)
	if err != nil || !c.mayBeReleased(p) {
		return nil, err
	}
	source := c.source(p)
	source.AsReleased = true
	return c.config.Files.Load(ctx, source)
}

func (j Job) warnNoCheckpointFits() {
	if !j.QuietResume {
		j.Log.Warn("starting from round 0: no checkpoint fits these parameters, rounds and data", "folder", j.Checkpoints.store.Dir())
	}
}

func (r *run) resume(saved *checkpoint.State) error {
	if err := r.learner.UnmarshalBinary(saved.Learner); err != nil {
		return fmt.Errorf("reading the weights of the checkpoint in %s: %w", r.job.Checkpoints.store.Dir(), err)
	}
	r.errors, r.resumedFrom = saved.Errors, saved.Round()
	if !r.job.QuietResume {
		r.job.Log.Info(fmt.Sprintf("resuming from the checkpoint of round %d", saved.Round()), "folder", r.job.Checkpoints.store.Dir())
	}
	if saved.Planned != r.schedule() {
		r.job.Log.Warn(fmt.Sprintf("the first rounds followed a learning-rate schedule of %d rounds, so the model will differ from one trained for %d from the start",
			saved.Planned, r.schedule()))
	}
	return nil
}

func (r *run) save() error {
	if r.saver == nil {
		return nil
	}
	learner, err := r.learner.MarshalBinary()
	if err != nil {
		return fmt.Errorf("encoding the model for a checkpoint: %w", err)
	}
	given, identify := r.job.Params, r.identity
	state := &checkpoint.State{Planned: r.schedule(), Errors: slices.Clip(r.errors), Learner: learner}
	r.saver.Offer(func() (string, *checkpoint.State) {
		id := identify()
		state.Settings, state.Shards, state.Validation = id.Settings, id.Shards, id.Validation
		return checkpointKey(given, identify), state
	})
	return nil
}
