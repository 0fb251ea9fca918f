package coordinator

import (
	"maps"
	"slices"
	"time"

	"github.com/gaggle/gaggle/dataset"
)

const (
	endMarker = "_SUCCESS"
	// restTime is how long a file must stay unchanged to count as complete.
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
	since time.Time
}

// A watcher tells which shards of a followed folder are complete and new.
type watcher struct {
	files   dataset.Reader
	source  dataset.Source
	taken   map[string]stamp
	pending map[string]sighting
}

func newWatcher(files dataset.Reader, source dataset.Source) *watcher {
	return &watcher{files: files, source: source, taken: map[string]stamp{}}
}

func (w *watcher) list() (map[string]stamp, error) {
	files, err := w.files.ListShards(w.source)
	stamps := make(map[string]stamp, len(files))
	for _, file := range files {
		stamps[file.Name()] = stamp{file.Size(), file.ModTime().UnixNano()}
	}
	return stamps, err
}

// look returns, once each, the shards that have come to rest, and whether no more will.
func (w *watcher) look(now time.Time) (ready []string, ended bool, err error) {
	// The marker is read first, so that every shard written before it is in the listing.
	_, noMarker := w.files.Stat(w.source.Path + "/" + endMarker)
	present, err := w.list()
	if err != nil {
		return nil, false, err
	}
	pending := map[string]sighting{}
	for _, name := range slices.Sorted(maps.Keys(present)) {
		current := present[name]
		if w.taken[name] == current {
			continue
		}
		seen := w.pending[name]
		if seen.stamp != current {
			seen = sighting{current, now}
		}
		// The file's own time spares an old file the wait. Ours serves where the
		// file server's clock is ahead.
		rested := now.Sub(time.Unix(0, current.modified)) >= restTime || now.Sub(seen.since) >= restTime
		// An empty file has been opened and not yet written.
		if rested && (current.size > 0 || noMarker == nil) {
			ready, w.taken[name] = append(ready, name), current
		} else {
			pending[name] = seen
		}
	}
	w.pending = pending
	return ready, noMarker == nil && len(pending) == 0, nil
}
