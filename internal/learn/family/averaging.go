package family

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/ml"
)

// Averaging is most of a [Learner] for a network whose round is one exchange of weight deltas.
type Averaging struct {
	ml.Learner
	// Epochs is the length of a task.
	Epochs int
	// Ability is what its tasks need of a node, if the family's name does not say it.
	Ability string
}

// Round folds every shard's delta into the weights.
func (a Averaging) Round(ctx context.Context, at ml.Position, exchange Exchange) error {
	return a.Fold(ctx, NewDeltaTask(a.Task(at)).Needing(a.Ability), exchange)
}

// Fold makes one exchange of a task that the learner has begun, and applies the mean of its deltas.
func (a Averaging) Fold(ctx context.Context, task *DeltaTask, exchange Exchange) error {
	err := exchange(ctx, task, func(_, rows int, delta Answer) { a.Add(delta.(*ml.Delta), rows) })
	if err == nil && !a.EndRound() {
		return ErrNotFinite
	}
	return err
}

// Done is true for tasks without an epoch.
func (a Averaging) Done() bool { return a.Epochs <= 0 }

// Score counts the rows that the model gets wrong.
func (a Averaging) Score(ctx context.Context, workers *ml.Workers, block ml.Block) (metric.Sums, error) {
	rate, err := a.ErrorRate(ctx, workers, block)
	return metric.Sums{Rows: block.Rows(), Wrong: int(math.Round(rate * float64(block.Rows())))}, err
}

// Exported is the learner as package ml offers it to other programs.
func (a Averaging) Exported() ml.Learner { return a.Learner }

// A DeltaTask is a [Task] whose answer is an [ml.Delta].
type DeltaTask struct {
	ml.Task
	shape   func() (f64, f32 int)
	ability string
}

// NewDeltaTask wraps a network's task.
func NewDeltaTask(task ml.Task) *DeltaTask {
	return &DeltaTask{Task: task, shape: sync.OnceValues(func() (int, int) {
		delta := task.NewDelta()
		return len(delta.F64), len(delta.F32)
	})}
}

// Needing sets the task's ability, before it is first used.
func (t *DeltaTask) Needing(ability string) *DeltaTask {
	t.ability = ability
	return t
}

// Ability makes it a [DemandingTask].
func (t *DeltaTask) Ability() string { return t.ability }

// Run trains on the block.
func (t *DeltaTask) Run(ctx context.Context, workers *ml.Workers, block ml.Block, shard int, spare Answer) (Answer, error) {
	delta := asDelta(spare)
	return delta, t.Task.Run(ctx, workers, block, shard, delta)
}

// DecodeAnswer refuses a delta of another shape.
func (t *DeltaTask) DecodeAnswer(b []byte, spare Answer) (Answer, error) {
	delta := asDelta(spare)
	f64, f32 := t.shape()
	delta.F64, delta.F32 = slices.Grow(delta.F64[:0], f64)[:f64], slices.Grow(delta.F32[:0], f32)[:f32]
	return delta, delta.UnmarshalBinary(b)
}

// AnswerBytes is the size of the weights.
func (t *DeltaTask) AnswerBytes() int {
	f64, f32 := t.shape()
	return 8*f64 + 4*f32
}

func asDelta(spare Answer) *ml.Delta {
	if delta, ok := spare.(*ml.Delta); ok {
		return delta
	}
	return new(ml.Delta)
}
