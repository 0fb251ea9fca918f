package autofamily

import (
	"slices"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

// With these methods a coordinator tells a wrong answer from one that another kernel has rounded.

func (t treesTask) Form() string { return family.Form(t.Task) }

func (t treesTask) Size(answer family.Answer) float64 { return family.Size(t.Task, answer) }

func (t *lessonTask) From(change func(*ml.Delta)) ml.Task {
	other := *t
	other.states = changed(t.states, change)
	return &other
}

func (t *judgeTask) From(change func(*ml.Delta)) ml.Task {
	other := *t
	other.networks = changed(t.networks, change)
	return &other
}

// changed copies networks of one length, and lets change alter the copies.
func changed(networks [][]float32, change func(*ml.Delta)) [][]float32 {
	all := slices.Concat(networks...)
	change(&ml.Delta{F32: all})
	return slices.Collect(slices.Chunk(all, len(networks[0])))
}
