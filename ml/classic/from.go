package classic

import (
	"slices"

	"github.com/gaggle/gaggle/ml"
)

// From returns the task with other weights. change is given a copy of them, laid out as a delta, to alter.
func (t *Task) From(change func(weights *ml.Delta)) ml.Task {
	other, all := *t, slices.Concat(t.Weights.V, t.Weights.W)
	change(&ml.Delta{F64: all})
	other.Weights.V, other.Weights.W = all[:len(t.Weights.V)], all[len(t.Weights.V):]
	return &other
}
