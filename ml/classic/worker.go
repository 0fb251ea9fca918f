package classic

import (
	"github.com/gaggle/gaggle/ml/internal/crew"
	"github.com/gaggle/gaggle/ml/internal/kernel"
)

// A worker is one thread's part of a workspace.
type worker struct {
	*workspace
	ready bool // for the running task

	// Panels.
	scores, units, back []float64
	sums, scales        [panelRows]float64
	best                [panelRows]int64

	errs     matrix // E for a band, and the spare row of zeros that pairs need
	backRows matrix // E·Vᵀ behind the mask, in the plain order
	own      copies // of one band
	search   signSearch
	dots     []float64 // one for each pair

	gradients [crew.BuffersPerWorker]gradient
	wrongs    [crew.BuffersPerWorker]int
}

// worker returns worker i, and whether its buffers have yet to be sized for this task.
func (s *workspace) worker(i int) (t *worker, fresh bool) {
	if s.workers[i] == nil {
		s.workers[i] = &worker{workspace: s}
	}
	t = s.workers[i]
	fresh, t.ready = !t.ready, true
	return t, fresh
}

func (t *worker) sizeForScoring() {
	t.scores = reuse(t.scores, t.classes*panelRows)
	t.units = reuse(t.units, t.hidden*panelRows)
}

func (t *worker) sizeForTraining() {
	t.sizeForScoring()
	rows := t.bandRows()
	t.errs = zeroMatrix(t.errs, rows+1, t.v.Stride)
	if !t.keepCopies {
		t.own.size(&t.plan, 1, 1)
	}
	if t.shortcut {
		t.search.size(&t.plan)
		t.dots = reuse(t.dots, t.hidden*rows)
	} else {
		t.back = reuse(t.back, t.hidden*panelRows)
		t.backRows = reuseMatrix(t.backRows, rows, t.kernels.Pad(t.hidden))
	}
}

// score fills t.scores for a panel. In the plain order it leaves H in t.units.
func (t *worker) score(p panel) {
	if t.shortcut {
		t.affine(t.scores, t.scored, t.m.Factor(), p.x, t.features)
		return
	}
	t.affine(t.units, t.hidden, t.w.Factor(), p.x, t.features)
	t.affine(t.scores, t.scored, t.v.Transposed(), t.units, t.hidden)
}

// forward writes E for panel i to errs, and adds its loss and its column sums
// to g. It leaves E as a panel too: t.scores, each row times t.scales.
func (t *worker) forward(i int, errs matrix, g *gradient) {
	p, rows := t.panel(i)
	t.score(p)
	clear(t.scores[t.scored*panelRows:])
	t.kernels.Softmax(t.scores, t.classes, t.smallScores, &t.sums, &t.scales)
	clear(t.scales[rows:])
	// The floor keeps the product of one panel from underflowing.
	g.likelihood.multiply(t.kernels.SubtractTruth(t.scores, p.labels, &t.sums, &t.scales, lossFloor))
	t.kernels.TransposeScaled(errs, t.scores, t.scored, &t.scales, g.classSums)
}

// addOuter adds errsᵀ·x, over so many rows, to sum.
func (t *worker) addOuter(sum, errs, x matrix, outputs, cols, rows int) {
	var p product
	p.C, p.A, p.B = sum, errs.Transposed(), x
	p.Rows, p.Cols, p.Depth, p.Mode = outputs, cols, rows, kernel.Add
	t.multiply(&p)
}

// realRows counts the block's rows in the panels from first to end.
func (t *worker) realRows(first, end int) int {
	return min(end*panelRows, t.block.Rows()) - first*panelRows
}
