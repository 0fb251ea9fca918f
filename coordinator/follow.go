package coordinator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gaggle/gaggle/coordinator/internal/checkpoint"
	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/base/pause"
)

// A follower is a job on a followed folder.
type follower struct {
	coordinator *Coordinator
	job         Job
	folder      *watcher
	copies      *checkpoint.Copies // nil without checkpoints
	run         *run               // nil until there are shards
	// underWay is set once the job has waited, or if it has run before. From then on its owner
	// may not be watching, and a bad shard is set aside instead of ending it.
	underWay bool
	setAside map[string]bool
}

// follow trains on a folder as its shards arrive. Each arrival starts the job's
// rounds again, from the model so far.
func (c *Coordinator) follow(ctx context.Context, job Job) (*Result, error) {
	f := &follower{coordinator: c, job: job, folder: newWatcher(c.config.Files, c.source(job.Params), job.Log), setAside: map[string]bool{}}
	defer f.close()
	saved, err := f.resume(ctx)
	if saved == nil && err == nil {
		err = f.start(ctx)
	}
	if err != nil {
		return nil, err
	}
	r := f.run
	if err := r.begin(ctx, saved); err != nil {
		return nil, err
	}

	for waiting := false; ; {
		ready, ended, err := f.folder.look(ctx, time.Now())
		if err != nil {
			return nil, err
		}
		if err := f.admit(ctx, ready); err != nil {
			return nil, err
		}
		switch {
		case r.round() < r.lastRound():
			waiting, err = false, r.trainRound(ctx)
		case ended:
			if len(f.setAside) > 0 {
				job.Log.Warn("the model was trained without the files that were set aside", "shards", fewNames(slices.Sorted(maps.Keys(f.setAside))))
			}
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

func (f *follower) close() {
	f.folder.close()
	if f.run != nil {
		f.run.close()
	}
	f.copies.Close()
}

// start waits for the folder's first shards.
func (f *follower) start(ctx context.Context) error {
	for reported := false; ; reported, f.underWay = true, true {
		ready, ended, err := f.folder.look(ctx, time.Now())
		if err == nil && len(ready) > 0 {
			err = f.startOn(ctx, ready)
		}
		if errors.Is(err, confine.ErrChanged) { // Its writer had only paused, so all are looked at anew.
			clear(f.folder.taken)
			err, ended = nil, false
		}
		switch {
		case err != nil || f.run != nil:
			return err
		case ended && len(f.setAside) > 0:
			return fmt.Errorf("%s holds %s but no shard that can be read; mend %s", f.job.Params.Data, endMarker, fewNames(slices.Sorted(maps.Keys(f.setAside))))
		case ended:
			return fmt.Errorf("%s holds %s but no shard; shards are files named train*", f.job.Params.Data, endMarker)
		case !reported:
			f.job.report(Progress{Waiting: true})
		}
		if err := pause.For(ctx, lookInterval); err != nil {
			return err
		}
	}
}

// startOn leaves the job without a run if it has to set all of the shards aside.
func (f *follower) startOn(ctx context.Context, names []string) error {
	r, err := f.newRunOn(ctx, names)
	if err != nil && f.underWay {
		sound := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			_, cause := f.coordinator.config.Files.Shard(ctx, f.job.Params.Data+"/"+name)
			return cause != nil && f.putAside(ctx, name, cause)
		})
		if len(sound) == 0 {
			return nil
		}
		if len(sound) < len(names) {
			r, err = f.newRunOn(ctx, sound)
		}
	}
	if err != nil {
		return err
	}
	for _, shard := range r.data.Shards {
		delete(f.setAside, shard.Name)
	}
	f.run = r
	f.copies.Keep(r.data)
	return nil
}

func (f *follower) newRunOn(ctx context.Context, shards []string) (*run, error) {
	job, source := f.job, f.coordinator.source(f.job.Params)
	source.Only = shards
	var err error
	if job.Data, err = f.coordinator.config.Files.Load(ctx, source); err != nil {
		return nil, err
	}
	return f.coordinator.newRun(job)
}

// putAside leaves a file out until it changes, unless the cause is only that the job is being stopped.
func (f *follower) putAside(ctx context.Context, name string, cause error) (done bool) {
	if ctx.Err() != nil {
		return false
	}
	f.setAside[name] = true
	f.job.Log.Warn("setting a shard aside until its file changes; the job goes on", "shard", name, "cause", cause)
	return true
}

func fewNames(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
