package remote

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/internal/learn/family"
)

// A Shard is one of a job's shards, ready for any number of nodes at once.
type Shard struct {
	dataset.Shard
	// Index is the shard's place in its job, which selects its random stream.
	Index int

	digested sync.Once
	hash     work.Hash
	size     int64
	// The hashes of its file on this machine: of the bytes, and of the rows as they are written.
	file, written lazyHash
}

// NewShard wraps the job's shard number index.
func NewShard(shard dataset.Shard, index int) *Shard { return &Shard{Shard: shard, Index: index} }

// Hash names the shard's rows. It is zero for a shard that is known only by its path, until SetHash.
func (s *Shard) Hash() work.Hash {
	s.digest()
	return s.hash
}

// SetHash takes the nodes' word for a shard that is known only by its path. Call it before the shard is used.
func (s *Shard) SetHash(hash work.Hash) { s.digested.Do(func() { s.hash = hash }) }

// Rows is 0 for a shard that is known only by its path.
func (s *Shard) Rows() int {
	if s.Block == nil {
		return 0
	}
	return s.Block.Rows()
}

func (s *Shard) digest() {
	s.digested.Do(func() {
		if s.Block != nil {
			s.hash, s.size = work.Digest(s.Block)
		}
	})
}

func (s *Shard) failed(cause string) error { return &ShardError{Shard: s.Name, Cause: cause} }

// A Task is one exchange's task, ready for any number of nodes at once.
type Task struct {
	family.Task

	forms work.Forms
	// byPath is nil unless the original train call can carry the task.
	byPath *pathTask
}

// NewTask wraps a task. Each of its forms is made when a node first needs it.
func NewTask(task family.Task) *Task {
	return &Task{Task: task, forms: work.FormsOf(task), byPath: newPathTask(task)}
}

// Unfit says why such a node may not be given this work, or "" if it may.
func Unfit(node Info, task *Task, shard *Shard) (why string) {
	ability := ""
	if demanding, ok := task.Task.(family.DemandingTask); ok {
		ability = demanding.Ability()
	}
	switch {
	case node.Go && !slices.Contains(strings.Fields(node.Families), string(task.Kind())):
		return fmt.Sprintf("this version of gaggle does not know the %s model; upgrade it", task.Kind())
	case node.Go && ability != "" && !slices.Contains(strings.Fields(node.Families), ability):
		return fmt.Sprintf("this version of gaggle does not know %s; upgrade it", strings.ReplaceAll(ability, "/", " "))
	case node.Go && shard.Block != nil:
		return ""
	case task.byPath == nil && !node.Go:
		return "Python nodes train only the classic model"
	case task.byPath == nil:
		return "its rows could not be read"
	case shard.NotPlain != "" && !node.Go:
		return "Python nodes would misread it: " + shard.NotPlain
	case shard.Path == "":
		return "Python nodes read shards from files, and this one is not a file; 'gaggle split' writes such files"
	}
	return ""
}
