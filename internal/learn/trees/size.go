package trees

import (
	"slices"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
)

var _ family.SizedTask = (*levelTask)(nil)

func (t *levelTask) isOfRoots() bool {
	return t.histograms() > 0 && !slices.ContainsFunc(t.requests, func(r request) bool { return len(r.moves) > 0 })
}

// Form tells the roots from deeper levels, whose leaves may have any share of a shard's rows.
func (t *levelTask) Form() string {
	if t.isOfRoots() {
		return "roots"
	}
	return "leaves"
}

// Size is the mean of the roots' hessians, in the first column since each has the same. Deeper levels have none.
func (t *levelTask) Size(answer family.Answer) (size float64) {
	if !t.isOfRoots() || len(t.offsets) < 2 {
		return 0
	}
	for histogram := range slices.Chunk(answer.(*level).cells, t.cells) {
		size += float64(kernel.Total(histogram[t.offsets[0]:t.offsets[1]]).Hessian())
	}
	return size / float64(t.histograms())
}
