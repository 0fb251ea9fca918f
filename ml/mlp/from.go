package mlp

import (
	"slices"

	"github.com/gaggle/gaggle/ml"
)

// From returns the task with other weights. change is given a copy of them to alter.
func (t *Task) From(change func(weights *ml.Delta)) ml.Task {
	other := *t
	other.weights = slices.Clone(t.weights)
	change(&ml.Delta{F32: other.weights})
	return &other
}
