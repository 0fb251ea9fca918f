package classic

import "math"

const (
	lossFloor = 1e-6 // is added to a probability before its logarithm
	settled   = 0.2  // a task stops when an epoch changes the loss by no more
)

// train runs the epochs. One pass gives both the loss that judges the last
// update and the gradient for the next, which an early stop discards.
func (s *workspace) train(eta float64, epochs int) {
	if s.shortcut {
		s.signs.begin(s)
	}
	if s.keepCopies {
		bands := ceilDiv(s.panels(), s.bandPanels)
		s.kept.size(&s.plan, bands, bands*s.stripsPerBand())
	}
	var before float64
	for epoch := range epochs {
		s.deriveScoring(math.Log2E)
		if s.shortcut {
			s.signs.derive(s)
		}
		s.firstPass = epoch == 0
		s.crew.Run((*training)(s), s.chunks(), s.worthHelpers(epochs-epoch))
		loss := s.total.likelihood.loss()
		if s.ctx.Err() != nil || epoch > 0 && math.Abs(before-loss) <= settled {
			return
		}
		if s.shortcut {
			s.updateShortcut(eta)
		} else {
			s.updatePlain(eta)
		}
		if math.IsNaN(loss) {
			return // V now holds NaN, and always will
		}
		before = loss
	}
}

// training is a workspace as the crew.Work of one pass.
type training workspace

func (work *training) Compute(chunk, index, buffer int) {
	s := (*workspace)(work)
	t, fresh := s.worker(index)
	if fresh {
		t.sizeForTraining()
	}
	g := &t.gradients[buffer]
	if chunk > 0 && s.ctx.Err() != nil {
		return
	}
	g.reset(s)
	for first, end := s.chunk(chunk); first < end && s.ctx.Err() == nil; first += s.bandPanels {
		if s.shortcut {
			t.shortcutBand(first, min(first+s.bandPanels, end), g)
		} else {
			t.plainBand(first, min(first+s.bandPanels, end), g)
		}
	}
}

func (work *training) Fold(chunk, index, buffer int) {
	switch g := &work.workers[index].gradients[buffer]; {
	case chunk == 0:
		work.total, *g = *g, work.total
	case work.ctx.Err() == nil:
		work.kernels.AddScaled(work.total.all, 1, g.all)
		work.total.likelihood.combine(g.likelihood)
	}
}

// stepV adds eta·Zᵀ·E to V, given Hᵀ·E.
func (s *workspace) stepV(eta float64, hiddenErrs matrix) {
	for i := range s.hidden + 1 {
		steps := s.total.classSums
		if i > 0 {
			steps = hiddenErrs.Row(i - 1)
		}
		row, sum := s.exactV[i*s.classes:][:s.classes], 0.0
		for c, step := range steps[:s.scored] {
			row[c] += eta * step
			sum += step
		}
		if s.scored < s.classes {
			row[s.scored] -= eta * sum
		}
	}
}

// placeSums writes the bias column of m: for each row, the total of so many parts.
func (s *workspace) placeSums(m matrix, sums []float64, rows, parts int) {
	for i := range rows {
		total := 0.0
		for _, part := range sums[i*parts:][:parts] {
			total += part
		}
		m.Data[i*m.Stride+s.features] = total
	}
}
