package family

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gaggle/gaggle/ml"
)

var _ RoundedTask = (*DeltaTask)(nil)

// A network is a task that starts from weights. The answers of one that lacks this method are
// allowed no rounding.
type network interface {
	// From returns the task with other weights: change is given a copy of them to alter.
	From(change func(weights *ml.Delta)) ml.Task
}

// Form is that of the task within.
func (t *DeltaTask) Form() string { return fmt.Sprintf("%T", t.Task) }

// Size is the sum of the delta's magnitudes, which unlike that of their squares does not overflow.
func (*DeltaTask) Size(answer Answer) float64 {
	delta := answer.(*ml.Delta)
	return magnitude(delta.F64) + magnitude(delta.F32)
}

// Distance is the size of the difference.
func (*DeltaTask) Distance(a, b Answer) float64 {
	x, y := a.(*ml.Delta), b.(*ml.Delta)
	return distance(x.F64, y.F64) + distance(x.F32, y.F32)
}

// Nudged moves each weight by up to many times its last bit for each step.
func (t *DeltaTask) Nudged(steps float64) (task Task, moved float64) {
	const share64, share32 = 1e-11, 1e-5
	start, ok := t.Task.(network)
	if !ok {
		return t, 0
	}
	task = NewDeltaTask(start.From(func(weights *ml.Delta) {
		moved = nudge(weights.F64, steps*share64) + nudge(weights.F32, steps*share32)
	}))
	return task, moved
}

func nudge[F float32 | float64](weights []F, share float64) (moved float64) {
	before, random := slices.Clone(weights), rand.New(rand.NewPCG(1, 1))
	for i := range weights {
		weights[i] *= F(1 + share*(2*random.Float64()-1))
	}
	return distance(weights, before)
}

func magnitude[F float32 | float64](values []F) (sum float64) {
	for _, value := range values {
		sum += math.Abs(float64(value))
	}
	return sum
}

func distance[F float32 | float64](a, b []F) (sum float64) {
	for i := range a {
		sum += math.Abs(float64(a[i]) - float64(b[i]))
	}
	return sum
}
