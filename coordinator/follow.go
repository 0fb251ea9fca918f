package coordinator

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gaggle/gaggle/coordinator/internal/checkpoint"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/base/pause"
	"github.com/gaggle/gaggle/internal/cluster/work"
)

// follow trains on a folder as its shards arrive. Each arrival starts the job's
// rounds again, from the model so far.
func (c *Coordinator) follow(ctx context.Context, job Job) (*Result, error) {
	folder := newWatcher(c.config.Files, c.source(job.Params), job.Log)
	defer folder.close()
	r, saved, err := c.resumeFollowing(ctx, job, folder)
	if r == nil && err == nil {
		r, err = c.startFollowing(ctx, job, folder)
	}
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.begin(ctx, saved); err != nil {
		return nil, err
	}

	for waiting := false; ; {
		ready, ended, err := folder.look(ctx, time.Now())
		if err != nil {
			return nil, err
		}
		if err := r.admit(ctx, ready); err != nil {
			return nil, err
		}
		switch {
		case r.round() < r.lastRound():
			waiting, err = false, r.trainRound(ctx)
		case ended:
			return r.result(ctx)
		case !waiting:
			progress := r.progress()
			waiting, progress.Waiting = true, true
			job.report(progress)
		default:
			err = pause.For(ctx, lookInterval)
		}
		if err != nil {
			return nil, err
		}
	}
}

// startFollowing waits for the folder's first shards.
func (c *Coordinator) startFollowing(ctx context.Context, job Job, folder *watcher) (*run, error) {
	for first := true; ; first = false {
		ready, ended, err := folder.look(ctx, time.Now())
		switch {
		case err != nil:
			return nil, err
		case len(ready) > 0:
			return c.newRunOn(ctx, job, ready)
		case ended:
			return nil, fmt.Errorf("%s holds %s but no shard; shards are files named train*", job.Params.Data, endMarker)
		case first:
			job.report(Progress{Waiting: true})
		}
		if err := pause.For(ctx, lookInterval); err != nil {
			return nil, err
		}
	}
}

func (c *Coordinator) newRunOn(ctx context.Context, job Job, shards []string) (*run, error) {
	source := c.source(job.Params)
	source.Only = shards
	var err error
	if job.Data, err = c.config.Files.Load(ctx, source); err != nil {
		return nil, err
	}
	return c.newRun(job)
}

// resumeFollowing returns no run if the job has to start afresh.
func (c *Coordinator) resumeFollowing(ctx context.Context, job Job, folder *watcher) (*run, *checkpoint.State, error) {
	if job.Checkpoints == nil || job.Checkpoints.store.Empty() {
		return nil, nil, nil
	}
	// The files are listed before they are read, so a change in between shows at the next look.
	present, err := folder.list()
	if err != nil {
		return nil, nil, err
	}
	var r *run
	saved, err := job.Checkpoints.store.Latest(checkpointKey(job.Params, nil), func(state *checkpoint.State) bool {
		// The key leaves out since and until, so they are compared by what they select.
		if slices.ContainsFunc(state.Shards, func(shard checkpoint.ShardRecord) bool { return present[shard.Name] == stamp{} }) {
			return false
		}
		var err error
		r, err = c.rebuild(ctx, job, state)
		return err == nil && r.canResume(state)
	}, job.Log)
	switch {
	case err != nil:
		return nil, nil, err
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case saved == nil:
		job.warnNoCheckpointFits()
		return nil, nil, nil
	}
	for _, shard := range saved.Shards {
		folder.taken[shard.Name] = present[shard.Name]
	}
	return r, saved, nil
}

// rebuild reads a checkpoint's shards as the job first met them, since the first
// ones alone set the defaults and the scale of the inputs.
func (c *Coordinator) rebuild(ctx context.Context, job Job, saved *checkpoint.State) (*run, error) {
	var first []string
	for _, shard := range saved.Shards {
		if !shard.Arrived {
			first = append(first, shard.Name)
		}
	}
	r, err := c.newRunOn(ctx, job, first)
	if err != nil {
		return nil, err
	}
	data := r.data
	for _, shard := range saved.Shards {
		r.arrivals[shard.Name] = shard
		r.firstRound = max(r.firstRound, slices.Max(append([]int{shard.FirstRound}, shard.ChangedAt...)))
		if shard.Arrived {
			if data, err = c.config.Files.Extend(ctx, data, c.source(job.Params), shard.Name); err != nil {
				return nil, err
			}
		}
	}
	r.use(data)
	return r, nil
}

// admit takes new and changed shards into the next round.
func (r *run) admit(ctx context.Context, names []string) error {
	data := r.data
	for _, name := range names {
		named := func(p dataset.Shard) bool { return p.Name == name }
		others := *data
		others.Shards = slices.DeleteFunc(slices.Clone(data.Shards), named)
		extended, err := r.coordinator.config.Files.Extend(ctx, &others, r.coordinator.source(r.job.Params), name)
		if err != nil {
			return err
		}
		record := r.arrivals[name]
		switch at := slices.IndexFunc(data.Shards, named); {
		case at < 0:
			record.Arrived, record.FirstRound = true, r.round()
			r.job.Log.Info("a shard joins", "shard", name, "round", r.round()+1)
		case sameRows(data.Shards[at], extended.Shards[at]):
			continue // It was touched or delivered again, which is no arrival.
		default:
			record.ChangedAt = append(slices.Clip(record.ChangedAt), r.round())
			r.job.Log.Warn("a shard changed after it had joined, and is read again", "shard", name, "round", r.round()+1)
		}
		data, r.arrivals[name] = extended, record
	}
	if data == r.data {
		return nil
	}
	r.firstRound = r.round()
	r.use(data)
	return r.save()
}

func sameRows(old, fresh dataset.Shard) bool {
	if old.Block == nil || old.NotPlain != fresh.NotPlain {
		return false
	}
	oldHash, _ := work.Digest(old.Block)
	freshHash, _ := work.Digest(fresh.Block)
	return oldHash == freshHash
}
