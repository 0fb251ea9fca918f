package remote

import (
	"slices"
	"sync"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
)

// A Shard is a part of a job's data, ready for any number of nodes at once.
type Shard struct {
	Part dataset.Part
	// Index is the shard's place in its job, which selects its random stream.
	Index int

	digested sync.Once
	hash     work.Hash
	size     int64
}

// NewShard wraps the job's shard number index.
func NewShard(part dataset.Part, index int) *Shard { return &Shard{Part: part, Index: index} }

// Hash names the shard's rows. It is zero for a shard that is known only by its path.
func (s *Shard) Hash() work.Hash {
	s.digest()
	return s.hash
}

func (s *Shard) digest() {
	s.digested.Do(func() {
		if s.Part.Block != nil {
			s.hash, s.size = work.Digest(s.Part.Block)
		}
	})
}

func (s *Shard) failed(cause string) error { return &ShardError{Shard: s.Part.Name, Cause: cause} }

// A Task is one round's training, ready for any number of nodes at once.
type Task struct {
	Task ml.Task

	encoded  func() ([]byte, error)
	shape    func() (f64, f32 int)
	matrices func() matrices // classic tasks only
}

// NewTask wraps a task. Each of its encodings is made when a node first needs it.
func NewTask(task ml.Task) *Task {
	return &Task{
		Task:    task,
		encoded: sync.OnceValues(func() ([]byte, error) { return work.EncodeTask(task) }),
		shape: sync.OnceValues(func() (int, int) {
			delta := task.NewDelta()
			return len(delta.F64), len(delta.F32)
		}),
		matrices: sync.OnceValue(func() matrices { return matricesOf(task.(*classic.Task).Weights) }),
	}
}

// fit gives delta the shape of this task's result, in the memory that it has.
func (t *Task) fit(delta *ml.Delta) {
	f64, f32 := t.shape()
	delta.F64 = slices.Grow(delta.F64[:0], f64)[:f64]
	delta.F32 = slices.Grow(delta.F32[:0], f32)[:f32]
}

// Fits says why this kind of node may not be given this work, or "" if it may.
func Fits(node Info, task *Task, shard *Shard) (why string) {
	_, isClassic := task.Task.(*classic.Task)
	switch {
	case node.Go && shard.Part.Block != nil:
		return ""
	case !isClassic && !node.Go:
		return "Python nodes train only the classic model"
	case !isClassic:
		return "its rows could not be read"
	case shard.Part.NotPlain != "" && !node.Go:
		return "Python nodes would misread it: " + shard.Part.NotPlain
	case shard.Part.Path == "":
		return "Python nodes read shards from files, and this one is not a file; 'gaggle split' writes such files"
	}
	return ""
}
