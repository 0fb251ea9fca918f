package classic

import (
	"math"

	"github.com/gaggle/gaggle/ml/internal/kernel"
)

// plainBand adds the panels from first to end to g, layer by layer. This order
// is the cheaper one when the hidden layer is narrow or the rows are few.
func (t *worker) plainBand(first, end int, g *gradient) {
	for i := first; i < end; i++ {
		t.forward(i, t.errs, g)
		t.multiply(&product{
			C: g.top, A: asPanel(t.units).Factor(), B: t.errs,
			Rows: t.hidden, Cols: g.top.Stride, Depth: t.realRows(i, i+1), Mode: kernel.Add,
		})
		t.multiply(&product{
			C: asPanel(t.back), A: t.v.Factor(), B: asPanel(t.scores),
			Rows: t.hidden, Cols: panelRows, Depth: t.scored,
		})
		t.kernels.Gate(t.back, t.units)
		t.kernels.TransposeScaled(t.backRows.From((i-first)*panelRows, 0), t.back, t.hidden, &t.scales, g.unitSums)
	}
	for feature := 0; feature < t.features && t.ctx.Err() == nil; feature += stripWidth {
		x, cols := t.strip(first, end, feature)
		t.addOuter(g.w.From(0, feature), t.backRows, x, t.hidden, cols, t.realRows(first, end))
	}
}

func (s *workspace) updatePlain(eta float64) {
	g := &s.total
	s.stepV(eta, g.top)
	s.placeSums(g.w, g.unitSums, s.hidden, 1)
	s.kernels.AddScaled(s.w.Data, eta*math.Ln2, g.w.Data) // Ln2 undoes the scale of s.v
}
