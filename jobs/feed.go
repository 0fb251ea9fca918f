package jobs

import "strconv"

// Changes is what happened to the jobs since a [Feed] last looked.
type Changes struct {
	// All marks the first look, when Jobs has every job.
	All     bool     `json:"all"`
	Jobs    []Job    `json:"jobs"`
	Deleted []string `json:"deleted"`
}

// A Feed follows the queue for one reader. The queue keeps nothing for it, so a
// slow reader costs nothing and only skips states.
type Feed struct {
	queue    *Queue
	revision uint64
	known    map[uint64]bool
}

// Feed starts a feed.
func (q *Queue) Feed() *Feed { return &Feed{queue: q} }

// Look returns the changes since the last look, if there are any.
func (f *Feed) Look() (changes Changes, changed bool) {
	q := f.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	changes = Changes{All: f.known == nil, Deleted: []string{}}
	if changes.All {
		f.known = map[uint64]bool{}
	} else if f.revision == q.revision {
		return changes, false
	}

	for id := range f.known {
		if q.entries[id] == nil {
			changes.Deleted = append(changes.Deleted, strconv.FormatUint(id, 10))
			delete(f.known, id)
		}
	}
	var touched []*entry
	for id, e := range q.entries {
		if e.revision > f.revision {
			touched, f.known[id] = append(touched, e), true
		}
	}
	changes.Jobs, f.revision = q.summaries(touched), q.revision
	return changes, changes.All || len(changes.Jobs)+len(changes.Deleted) > 0
}
