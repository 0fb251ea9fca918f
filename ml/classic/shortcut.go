package classic

import "math"

// The shortcut never computes H. With G = Xᵀ·E, the scores are X·M and Hᵀ·E is
// Wᵀ·G. If unit j were on in every row, its column of W's gradient would be
// G·V[j]ᵀ, and if it were always off, 0. So only the rows where a unit differs
// from its usual state, its minority, need any work for that unit.

// backward holds what an update derives from G.
type backward struct {
	g          matrix // (features+1) × scored
	hiddenErrs matrix // Hᵀ·E
	allOn      matrix // W's gradient without a mask, laid out as layout.w
}

// shortcutBand adds the panels from first to end to g.
func (t *worker) shortcutBand(first, end int, g *gradient) {
	pairs := t.minorities(first, end)
	if t.firstPass {
		for _, unit := range pairs.Units {
			g.listed[unit] = 1
		}
	}
	for i := first; i < end; i++ {
		t.forward(i, t.errs.From((i-first)*panelRows, 0), g)
	}
	t.kernels.PairDots(t.dots, g.unitSums, pairs, t.errs, t.v, t.v.Stride)
	for feature := 0; feature < t.features && t.ctx.Err() == nil; feature += stripWidth {
		x, cols := t.strip(first, end, feature)
		t.addOuter(g.top.From(0, feature), t.errs, x, t.scored, cols, t.realRows(first, end))
		t.kernels.AddPairs(g.w.From(0, feature), t.dots, pairs, x, cols)
	}
}

func (s *workspace) updateShortcut(eta float64) {
	g, b := &s.total, &s.backward
	inputs, classes := s.w.Stride, s.v.Stride
	b.g = reuseMatrix(b.g, inputs, classes)
	b.hiddenErrs = reuseMatrix(b.hiddenErrs, s.hidden, classes)
	b.allOn = reuseMatrix(b.allOn, s.hidden, inputs)
	s.placeSums(g.top, g.classSums, s.scored, 1)
	s.placeSums(g.w, g.unitSums, s.hidden, s.kernels.Lanes())

	s.kernels.Transpose(b.g, g.top, s.scored, inputs)
	s.multiply(&product{C: b.hiddenErrs, A: s.w.Factor(), B: b.g, Rows: s.hidden, Cols: classes, Depth: s.features + 1})
	s.multiply(&product{C: b.allOn, A: s.v.Factor(), B: g.top, Rows: s.hidden, Cols: inputs, Depth: s.scored})
	s.stepV(eta, b.hiddenErrs)
	if s.firstPass {
		s.signs.dropDeadUnits(g.listed)
	}
	for j, usuallyOn := range s.signs.usuallyOn {
		step := g.w.Row(j)
		if usuallyOn {
			s.kernels.AddScaled(b.allOn.Row(j), -1, step)
			step = b.allOn.Row(j)
		}
		s.kernels.AddScaled(s.w.Row(j), eta*math.Ln2, step) // Ln2 undoes the scale of s.v
	}
}
