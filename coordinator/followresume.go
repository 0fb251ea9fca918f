package coordinator

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/gaggle/gaggle/coordinator/internal/checkpoint"
	"github.com/gaggle/gaggle/dataset"
)

// resume takes the job up at its furthest checkpoint that fits, or returns nil if it has to start afresh.
func (f *follower) resume(ctx context.Context) (saved *checkpoint.State, err error) {
	if f.job.Checkpoints == nil {
		return nil, nil
	}
	store, key := f.job.Checkpoints.store, checkpointKey(f.job.Params, nil)
	if f.copies, err = store.Copies(key, f.job.Log); err != nil {
		return nil, err
	}
	joined := f.copies.Names()
	if store.Empty() && len(joined) == 0 {
		return nil, nil
	}
	// The files are listed before they are read, so a change in between shows at the next look.
	present, err := f.folder.list()
	if err != nil {
		return nil, err
	}
	saved, err = store.Latest(key, func(state *checkpoint.State) bool {
		joined = append(joined, namesIn(state)...)
		return f.takeUp(ctx, state, present)
	}, f.job.Log)
	switch {
	case err != nil:
		return nil, err
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case saved == nil && !store.Empty():
		f.job.warnNoCheckpointFits()
	}
	f.underWay = len(joined) > 0
	f.warnOfGone(joined, present)
	return saved, nil
}

func namesIn(state *checkpoint.State) (names []string) {
	for _, shard := range state.Shards {
		names = append(names, shard.Name)
	}
	return names
}

// takeUp makes the job's run from a checkpoint's shards, if the checkpoint fits.
func (f *follower) takeUp(ctx context.Context, state *checkpoint.State, present map[string]stamp) bool {
	absent := slices.DeleteFunc(namesIn(state), func(name string) bool { return present[name] != stamp{} })
	// The key leaves out since and until, so they are compared by what they select.
	if slices.ContainsFunc(absent, func(name string) bool { return !f.isGone(name) }) {
		return false
	}
	if len(absent) == 0 {
		if r, later, err := f.readAgain(ctx, state); err == nil {
			if !f.adopt(r, later, state) {
				return false
			}
			for _, shard := range state.Shards {
				f.folder.taken[shard.Name] = present[shard.Name]
			}
			return true
		}
	}
	// The files that are still there are then compared with their copies, as if they had been delivered again.
	job, later := f.job, new(dataset.Set)
	if job.Data, later.Shards = f.copies.Restore(state); job.Data == nil {
		return false
	}
	r, err := f.coordinator.newRun(job)
	return err == nil && f.adopt(r, later, state)
}

func (f *follower) isGone(name string) bool {
	_, err := f.coordinator.config.Files.Stat(f.job.Params.Data + "/" + name)
	return errors.Is(err, fs.ErrNotExist)
}

// readAgain reads a checkpoint's shards as the job first met them, since the first
// ones alone set the defaults and the scale of the inputs.
func (f *follower) readAgain(ctx context.Context, state *checkpoint.State) (r *run, later *dataset.Set, err error) {
	var first, arrived []string
	for _, shard := range state.Shards {
		if shard.Arrived {
			arrived = append(arrived, shard.Name)
		} else {
			first = append(first, shard.Name)
		}
	}
	if r, err = f.newRunOn(ctx, first); err != nil {
		return nil, nil, err
	}
	later = new(dataset.Set)
	for _, name := range arrived {
		shard, notes, err := f.readArrival(ctx, r, name)
		if err != nil {
			return nil, nil, err
		}
		later.Shards, later.Notes = append(later.Shards, shard), append(later.Notes, notes...)
	}
	return r, later, nil
}

// adopt adds the later shards to a run on the first ones, and makes it the job's if it can go on from state.
func (f *follower) adopt(r *run, later *dataset.Set, state *checkpoint.State) bool {
	for _, shard := range state.Shards {
		r.arrivals[shard.Name] = shard
		r.firstRound = max(r.firstRound, slices.Max(append([]int{shard.FirstRound}, shard.ChangedAt...)))
	}
	first := r.data
	r.use(merged(first, later))
	if !r.canResume(state) {
		return false
	}
	f.run = r
	// The first release kept no copies, and a full disk may have cost some.
	f.copies.Keep(first)
	f.copies.Keep(later)
	return true
}

// warnOfGone tells of each shard that once joined and is no longer in the folder whether the job still has it.
func (f *follower) warnOfGone(joined []string, present map[string]stamp) {
	var kept, lost []string
	slices.Sort(joined)
	for _, name := range slices.Compact(joined) {
		if _, there := present[name]; there {
			continue
		}
		if f.run != nil && f.run.arrivals[name].Name != "" {
			kept = append(kept, name)
		} else {
			lost = append(lost, name)
		}
	}
	if len(kept) > 0 {
		f.job.Log.Warn("shards that have gone from the folder stay in the job, which has kept copies", "shards", fewNames(kept))
	}
	if len(lost) > 0 {
		f.job.Log.Warn("the model will know nothing of shards that had joined this job, since they have gone from the folder "+
			"or its period and no checkpoint with their rows fits; put them back to train on them", "shards", fewNames(lost))
	}
}
