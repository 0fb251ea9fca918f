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
		blocks := ceilDiv(s.panels(), s.blockPanels)
		s.kept.size(&s.plan, blocks, blocks*s.stripsPerBlock())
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

// training is a workspace as the crew.Job of one pass.
type training workspace

func (job *training) Compute(chunk, seat, slot int) {
	s := (*workspace)(job)
	t, fresh := s.seat(seat)
	if fresh {
		t.sizeForTraining()
	}
	g := &t.gradients[slot]
	if chunk > 0 && s.ctx.Err() != nil {
		return
	}
	g.reset(s)
	for first, end := s.chunk(chunk); first < end && s.ctx.Err() == nil; first += s.blockPanels {
		if s.shortcut {
			t.shortcutBlock(first, min(first+s.blockPanels, end), g)
		} else {
			t.plainBlock(first, min(first+s.blockPanels, end), g)
		}
	}
}

func (job *training) Fold(chunk, seat, slot int) {
	switch g := &job.seats[seat].gradients[slot]; {
	case chunk == 0:
		job.total, *g = *g, job.total
	case job.ctx.Err() == nil:
		job.kernels.AddScaled(job.total.all, 1, g.all)
		job.total.likelihood.combine(g.likelihood)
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
