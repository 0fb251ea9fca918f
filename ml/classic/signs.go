package classic

import (
	"slices"

	"github.com/gaggle/gaggle/ml/internal/kernel"
)

// The shortcut needs only the signs of H, and float32 gives most of them at half
// the cost. Each unit's weights are divided by a bound on the rounding error, so
// that a result beyond ±1 proves the sign, and negated if the unit is usually
// on, so that a positive result marks the minority. The few results within ±1
// are computed again in float64.

// Between these magnitudes nothing overflows in float32, and what underflows
// is far below the bound.
const smallestRange, largestRange = 1e-20, 1e30

func signsFitFloat32(block *Block) bool {
	for _, r := range block.ranges {
		if !(r <= largestRange) {
			return false
		}
	}
	return true
}

// signs is what all threads need to find the minorities.
type signs struct {
	typical   []float64              // features and the bias's 1, laid out as a row of layout.w
	usuallyOn []bool                 // a guess: a wrong one costs only time
	live      []int32                // the units that may have a minority
	weights   kernel.Matrix[float32] // a row for each of live

	sample, usual, scales []float64
}

func (g *signs) begin(s *workspace) {
	const samples = 31
	g.typical, g.sample = zeros(g.typical, s.w.Stride), zeros(g.sample, s.w.Stride)
	g.usuallyOn, g.weights = reuse(g.usuallyOn, s.hidden), reuseMatrix(g.weights, s.hidden, s.w.Stride)
	g.usual, g.scales = reuse(g.usual, s.hidden), reuse(g.scales, s.hidden)
	g.live = reuse(g.live, s.hidden)
	for j := range g.live {
		g.live[j] = int32(j)
	}
	for i := range samples {
		s.block.Row(i*s.block.Rows()/samples, g.sample)
		s.kernels.AddScaled(g.typical, 1.0/samples, g.sample)
	}
	g.typical[s.features] = 1
}

func (g *signs) derive(s *workspace) {
	// Both factors of a term are rounded too, and one more step covers second-order effects.
	relativeError := float64(kernel.RoundingSteps(s.features)+3) * 0x1p-24
	s.kernels.Weigh(g.usual, s.w, g.typical)
	s.kernels.WeighMagnitudes(g.scales, s.w, s.ranges)
	for j, largest := range g.scales {
		scale := 1 / (relativeError*largest + 1e-300)
		if g.usuallyOn[j] = g.usual[j] >= 0; g.usuallyOn[j] {
			scale = -scale
		}
		g.scales[j] = scale
	}
	s.kernels.NarrowScaled(g.weights.Data, s.w, g.scales)
	for i, j := range g.live {
		if i != int(j) {
			copy(g.weights.Row(i), g.weights.Row(int(j)))
		}
	}
}

// dropDeadUnits forgets those that are off in every row. They have no gradient,
// so their weights stay as they are, and they stay off until the task ends.
func (g *signs) dropDeadUnits(listed []float64) {
	g.live = slices.DeleteFunc(g.live, func(j int32) bool { return !g.usuallyOn[j] && listed[j] == 0 })
}

// A signSearch is one thread's memory for finding the minorities of a band.
type signSearch struct {
	results kernel.Matrix[float32] // a row for each live unit
	doubts  []bool
	pairs   kernel.Pairs
}

func (f *signSearch) size(p *plan) {
	rows := p.bandRows()
	f.results = reuseMatrix(f.results, p.hidden, rows)
	f.doubts = reuse(f.doubts, p.hidden)
	forRows, forUnits := kernel.PairsRoom(p.hidden, rows)
	f.pairs = kernel.Pairs{Rows: reuse(f.pairs.Rows, forRows), Units: reuse(f.pairs.Units, forUnits)}
}

// minorities lists, for the panels from first to end, each unit and row where
// the unit is not in its usual state.
func (t *worker) minorities(first, end int) *kernel.Pairs {
	f, live, rows := &t.search, t.signs.live, (end-first)*panelRows
	if len(live) == 0 {
		f.pairs.Rows, f.pairs.Units = f.pairs.Rows[:0], f.pairs.Units[:0]
		return &f.pairs
	}
	t.kernels.Multiply32(t.ctx, &kernel.Product[float32]{
		C: f.results, A: t.signs.weights.Factor(), B: t.narrow(first, end),
		Rows: len(live), Cols: rows, Depth: t.features, Mode: kernel.Bias,
	})
	if doubt := t.kernels.SelectPairs(&f.pairs, live, f.doubts, f.results, rows); doubt {
		for i := first; i < end; i++ {
			t.settleDoubts(i, f.results.From(0, (i-first)*panelRows))
		}
		t.kernels.SelectPairs(&f.pairs, live, f.doubts, f.results, rows)
	}
	return &f.pairs
}

// settleDoubts replaces the doubtful results of panel i by ±2.
func (t *worker) settleDoubts(i int, results kernel.Matrix[float32]) {
	p, _ := t.panel(i)
	doubtful, haveAll := 0, false
	for at, j := range t.signs.live {
		unit := results.From(at, 0).Data[:panelRows]
		if !t.search.doubts[at] || !anyDoubtful(unit) || t.ctx.Err() != nil {
			continue
		}
		// One unit alone takes several times its share of a product for all.
		exact := t.units[int(j)*panelRows:][:panelRows]
		switch doubtful++; {
		case haveAll:
		case doubtful > 1+t.hidden/8:
			t.affine(t.units, t.hidden, t.w.Factor(), p.x, t.features)
			haveAll = true
		default:
			t.affine(exact, 1, t.w.From(int(j), 0).Factor(), p.x, t.features)
		}
		for r, h := range exact {
			minority := 0
			if (h >= 0) != t.signs.usuallyOn[j] {
				minority = 4
			}
			unit[r] = float32(minority - 2)
		}
	}
}

func anyDoubtful(results []float32) bool {
	for _, v := range results {
		if v*v <= 1 {
			return true
		}
	}
	return false
}
