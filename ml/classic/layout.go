package classic

import (
	"slices"

	"github.com/gaggle/gaggle/ml/internal/kernel"
)

// layout is the weights as the kernels read them. Every bias comes last, and
// rows are filled up to whole vectors with zeros.
type layout struct {
	exactV []float64 // V as in Weights
	v      matrix    // (hidden+1) × scored: see deriveScoring
	w      matrix    // hidden × (features+1): the transpose of W
	m      matrix    // scored × (features+1): the transpose of M, for the shortcut
	// smallScores is true if M proves that no score can exceed kernel.SmallScore.
	smallScores bool
	ranges      []float64 // bounds the features and the bias's 1, laid out as a row of w
	scoreBounds []float64 // one for each row of m
}

// biasLast gives the place in a layout of row i of V or W, which has so many inputs.
func biasLast(i, inputs int) int {
	if i == 0 {
		return inputs
	}
	return i - 1
}

func (s *workspace) load(w Weights) {
	inputs := s.kernels.Pad(s.features + 1)
	s.exactV = append(s.exactV[:0], w.V...)
	s.v = zeroMatrix(s.v, s.hidden+1, s.kernels.Pad(s.scored))
	s.w = zeroMatrix(s.w, s.hidden, inputs)
	if s.shortcut {
		s.m, s.scoreBounds = reuseMatrix(s.m, s.scored, inputs), reuse(s.scoreBounds, s.scored)
		s.ranges = zeros(s.ranges, inputs)
		for i, r := range s.block.ranges {
			s.ranges[i] = max(r, smallestRange)
		}
		s.ranges[s.features] = 1
	}
	s.eachRunOfW(func(column []float64, from, to int) {
		for j, v := range w.W[from:to] {
			column[j*inputs] = v
		}
	})
}

// change writes the difference between the current weights and the first.
func (s *workspace) change(delta []float64, first Weights) {
	for i, v := range s.exactV {
		delta[i] = v - first.V[i]
	}
	dW, stride := delta[len(first.V):], s.w.Stride
	s.eachRunOfW(func(column []float64, from, to int) {
		for j, v := range first.W[from:to] {
			dW[from+j] = column[j*stride] - v
		}
	})
}

// eachRunOfW pairs short runs of the row-major W with their place in s.w, in an
// order that keeps both in the cache.
func (s *workspace) eachRunOfW(visit func(column []float64, from, to int)) {
	const run = 32
	for j := 0; j < s.hidden; j += run {
		for i := range s.features + 1 {
			visit(s.w.From(j, biasLast(i, s.features)).Data, i*s.hidden+j, i*s.hidden+min(j+run, s.hidden))
		}
	}
}

// deriveScoring makes the matrices that give the scores, times scale, relative
// to the class that is not scored if there is one.
func (s *workspace) deriveScoring(scale float64) {
	for i := range s.hidden + 1 {
		exact, row := s.exactV[i*s.classes:][:s.classes], s.v.Row(biasLast(i, s.hidden))[:s.scored]
		shift := 0.0
		if s.scored < s.classes {
			shift = exact[s.scored]
		}
		for c := range row {
			row[c] = (exact[c] - shift) * scale
		}
	}
	s.smallScores = false
	if !s.shortcut {
		return
	}
	s.multiply(&product{C: s.m, A: s.v.Transposed(), B: s.w, Rows: s.scored, Cols: s.m.Stride, Depth: s.hidden, Mode: kernel.Store})
	for c, bias := range s.v.Row(s.hidden)[:s.scored] {
		s.m.Row(c)[s.features] += bias
	}
	s.kernels.WeighMagnitudes(s.scoreBounds, s.m, s.ranges)
	s.smallScores = !slices.ContainsFunc(s.scoreBounds, func(bound float64) bool { return !(bound <= kernel.SmallScore) })
}
