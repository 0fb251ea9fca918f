package coordinator

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/gaggle/gaggle/coordinator/internal/renames"
	"github.com/gaggle/gaggle/dataset"
)

const (
	endMarker = "_SUCCESS"
	// restTime is how long a file that was not seen to be renamed must stay
	// unchanged to count as complete.
	restTime = 2 * time.Second
	// The folder is polled, because shared filesystems send no notifications.
	lookInterval = 200 * time.Millisecond
)

type stamp struct {
	size     int64
	modified int64 // nanoseconds
}

type sighting struct {
	stamp
	since      time.Time
	unreadable bool
}

// A watcher tells which shards of a followed folder are complete and new.
type watcher struct {
	files   dataset.Reader
	source  dataset.Source
	log     *slog.Logger
	renames *renames.Watch

	firstLook time.Time
	taken     map[string]stamp
	pending   map[string]sighting
}

func newWatcher(files dataset.Reader, source dataset.Source, log *slog.Logger) *watcher {
	return &watcher{files: files, source: source, log: log, renames: renames.Start(source.Path), taken: map[string]stamp{}}
}

func (w *watcher) close() { w.renames.Close() }

func (w *watcher) list() (map[string]stamp, error) {
	files, err := w.files.ListShards(w.source)
	stamps := make(map[string]stamp, len(files))
	for _, file := range files {
		stamps[file.Name()] = stamp{file.Size(), file.ModTime().UnixNano()}
	}
	return stamps, err
}

// look returns, once each, the shards that are complete, and whether no more will be.
func (w *watcher) look(ctx context.Context, now time.Time) (ready []string, ended bool, err error) {
	if w.firstLook.IsZero() {
		w.firstLook = now
	}
	// The marker is read first, so that every shard written before it is in the listing.
	_, noMarker := w.files.Stat(w.source.Path + "/" + endMarker)
	present, err := w.list()
	if err != nil {
		return nil, false, err
	}
	renamed, pending := w.renames.Names(), map[string]sighting{}
	for _, name := range slices.Sorted(maps.Keys(present)) {
		current := present[name]
		if w.taken[name] == current {
			continue
		}
		seen := w.pending[name]
		if seen.stamp != current {
			seen = sighting{stamp: current, since: now}
		}
		// The file's own time spares an old file the wait. Ours serves where the
		// file server's clock is ahead.
		rested := now.Sub(time.Unix(0, current.modified)) >= restTime || now.Sub(seen.since) >= restTime
		// An empty file has been opened and not yet written.
		complete := (rested || renamed[name]) && (current.size > 0 || noMarker == nil)
		if complete && !renamed[name] && noMarker != nil {
			seen.unreadable = seen.unreadable || w.cutShort(ctx, name, current)
			complete = !seen.unreadable
		}
		if pending[name] = seen; complete {
			ready = append(ready, name)
		}
	}
	w.pending = pending
	// The shards that were there at the start begin together, so that the model
	// does not depend on which of them came to rest first.
	if len(w.taken) == 0 && len(ready) < len(pending) && now.Sub(w.firstLook) < restTime {
		return nil, false, nil
	}
	for _, name := range ready {
		w.taken[name] = present[name]
		delete(pending, name)
	}
	return ready, noMarker == nil && len(pending) == 0, nil
}

// cutShort reports whether a file that was written in place during the job cannot
// be read. Its writer may only have paused, with half a row in a buffer.
func (w *watcher) cutShort(ctx context.Context, name string, file stamp) bool {
	if w.firstLook.Sub(time.Unix(0, file.modified)) >= restTime {
		return false
	}
	_, err := w.files.Shard(ctx, w.source.Path+"/"+name)
	if err != nil && ctx.Err() == nil {
		w.log.Warn("leaving a shard until it changes, since it may be half written", "cause", err)
	}
	return err != nil
}
