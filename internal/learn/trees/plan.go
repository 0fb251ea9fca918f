package trees

import (
	"math"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
)

// MaxMembers bounds an ensemble.
const MaxMembers = 64

// A Frame is all of a model but its trees.
type Frame struct {
	Columns []Binning
	// Classes is 0 for a numeric target.
	Classes, Members int
	// Start has each output's score before the first tree.
	Start []float32
	// Target is zero for classes. A number's score is the number standardised.
	Target family.Target
}

// outputs is the number of scores that a member gives a row. Two classes need one: the second's log odds.
func outputs(classes int) int {
	if classes <= 2 {
		return 1
	}
	return classes
}

// width is the number of trees in a round. They are in the order of the members, and then of the outputs.
func (f *Frame) width() int { return f.Members * len(f.Start) }

func (f *Frame) valid() bool {
	cells := 0
	for _, column := range f.Columns {
		if cells += column.cells(); !column.valid() {
			return false
		}
	}
	return cells > 0 && cells <= maxCells && f.Classes >= 0 && f.Classes <= MaxClasses && f.Members >= 1 && f.Members <= MaxMembers &&
		len(f.Start) == outputs(f.Classes) && (f.Classes == 0) == f.Target.IsNumber()
}

// A plan is what the first exchanges settle, and all that a shard needs beside the trees.
type plan struct {
	Frame
	seed uint64
	// rows are those of all shards.
	rows int
	// rowShare is of 1<<16.
	rowShare int
	holdOut  bool
	// offsets has the start of each column's cells in a histogram, and then its length.
	offsets []int
}

func (p *plan) layOut() {
	p.offsets = make([]int, 1, len(p.Columns)+1)
	for i, column := range p.Columns {
		p.offsets = append(p.offsets, p.offsets[i]+column.cells())
	}
}

func (p *plan) cells() int { return p.offsets[len(p.Columns)] }

// wave is how many of a round's trees grow together. It is all of them, unless their rows' sums or
// their histograms would take too much memory. The trees do not depend on it.
func (p *plan) wave() int {
	const mostSums, mostCells, usualLeaves = 1 << 25, 1 << 24, 32
	return max(1, min(p.width(), mostSums/p.rows, mostCells/(usualLeaves*p.cells())))
}

// heldOut is the fold that a member does not train on, or one that no row has.
func (p *plan) heldOut(member int) uint32 {
	if p.holdOut {
		return uint32(member % Folds)
	}
	return Folds
}

// firstBound is the largest error in a numeric target before the first round.
func (p *plan) firstBound() float32 {
	if p.Classes > 0 {
		return 1
	}
	return float32(min(max(p.Target.Standardised(p.Target.Highest), -p.Target.Standardised(p.Target.Lowest), leastBound), maxValue))
}

// scales gives each row as many steps as the sum over all rows has room for in 31 bits.
// No gradient is larger than bound.
func (p *plan) scales(bound float32) kernel.Rounding {
	steps := float32(min(math.MaxInt32/p.rows-2, 1<<20))
	if p.Classes == 0 {
		return kernel.Rounding{GradientScale: steps / bound, Limit: steps, HessianScale: 1}
	}
	// More would gain nothing. With few, most rows round to nothing for a class that they cannot have.
	const classSteps = 256
	steps = min(steps, classSteps)
	return kernel.Rounding{GradientScale: steps, Limit: steps, HessianScale: 4 * steps}
}

// rounding is for one tree of a round.
func (p *plan) rounding(round, tree int, bound float32) kernel.Rounding {
	r, member := p.scales(bound), tree/len(p.Start)
	r.Salt, r.Share, r.HeldOut = uint32(draw(p.seed, round, tree)), uint32(p.rowShare), p.heldOut(member)
	switch {
	case p.Classes == 0:
		r.Class = -1
	case p.Classes <= 2:
		r.Class = 1
	default:
		r.Class = float32(tree % p.Classes)
	}
	return r
}

func (p *plan) append(b []byte) []byte {
	b = appendInts(le.AppendUint64(b, p.seed), p.rows, p.rowShare, oneIf(p.holdOut), p.Classes, p.Members, len(p.Columns))
	for _, column := range p.Columns {
		b = appendFloat64s(appendInts(b, oneIf(column.Categorical), len(column.Values)), column.Values...)
	}
	return appendFloat64s(appendFloat32s(b, p.Start...), p.Target.Mean, p.Target.Scale, p.Target.Lowest, p.Target.Highest)
}

func decodePlan(d *decoder) *plan {
	p := &plan{seed: d.uint64(), rows: d.upTo(MaxRows), rowShare: d.upTo(1 << 16), holdOut: d.flag()}
	p.Classes, p.Members, p.Columns = d.upTo(MaxClasses), d.upTo(MaxMembers), make([]Binning, d.count(maxFeatures, 2))
	for i := range p.Columns {
		column := Binning{Categorical: d.flag(), Values: make([]float64, d.count(MaxBins, 8))}
		for j := range column.Values {
			column.Values[j] = d.float64(maxMagnitude)
		}
		p.Columns[i] = column
	}
	p.Start = make([]float32, outputs(p.Classes))
	for i := range p.Start {
		p.Start[i] = d.float32(maxValue)
	}
	for _, value := range []*float64{&p.Target.Mean, &p.Target.Scale, &p.Target.Lowest, &p.Target.Highest} {
		*value = d.float64(math.MaxFloat64)
	}
	d.require(p.rows > 0 && p.valid())
	p.layOut()
	return p
}
