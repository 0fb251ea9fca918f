package pool

import (
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/ml"
)

// A round collects deltas until their turn comes. The pool's lock guards what changes.
type round struct {
	job    *Job
	number int
	task   *remote.Task
	news   chan struct{} // wakes the goroutine in Round

	deltas   []*ml.Delta // by shard; nil before it has come and after it was taken
	taken    int
	warnings []string
	over     bool
	err      error
}

func newRound(j *Job, number int, task ml.Task) *round {
	return &round{
		job: j, number: number, task: remote.NewTask(task),
		news: make(chan struct{}, 1), deltas: make([]*ml.Delta, len(j.shards)),
	}
}

func (r *round) wake() {
	select {
	case r.news <- struct{}{}:
	default:
	}
}

// receive takes over the delta of a call that has returned.
func (r *round) receive(shard int, delta *ml.Delta, counted bool) {
	if !counted {
		r.job.deltas.put(delta)
		return
	}
	r.deltas[shard] = delta
	if shard == r.taken {
		r.wake()
	}
}

// takePrefix moves the deltas whose turn has come to a list.
func (r *round) takePrefix(list []*ml.Delta) []*ml.Delta {
	for ; r.taken < len(r.deltas) && r.deltas[r.taken] != nil; r.taken++ {
		list = append(list, r.deltas[r.taken])
		r.deltas[r.taken] = nil
	}
	return list
}

// A deltaStore holds a job's unused deltas. One enters only when the call that
// wrote it has returned, so a task that was given up cannot write into another's.
type deltaStore struct {
	f64, f32 int // the shape
	free     []*ml.Delta
}

// reshape makes the store hold deltas like this one, which it may keep.
func (s *deltaStore) reshape(example *ml.Delta) {
	if !s.fits(example) {
		*s = deltaStore{f64: len(example.F64), f32: len(example.F32)}
	}
	if len(s.free) == 0 {
		s.put(example)
	}
}

func (s *deltaStore) fits(d *ml.Delta) bool { return len(d.F64) == s.f64 && len(d.F32) == s.f32 }

// get returns nil if the store is empty, so that no memory is cleared under the lock.
func (s *deltaStore) get() *ml.Delta {
	if len(s.free) == 0 {
		return nil
	}
	last := len(s.free) - 1
	d := s.free[last]
	s.free[last], s.free = nil, s.free[:last]
	return d
}

func (s *deltaStore) put(d *ml.Delta) {
	if s.fits(d) {
		s.free = append(s.free, d)
	}
}

// window is how many deltas may wait for an earlier shard.
func (s *deltaStore) window() int {
	const mostBytes, fewest = 256 << 20, 32
	return max(fewest, mostBytes/max(1, 8*s.f64+4*s.f32))
}
