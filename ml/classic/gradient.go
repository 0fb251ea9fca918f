package classic

import "math"

// A gradient is the sums that one pass takes over some rows.
type gradient struct {
	all []float64 // holds the rest
	// top is Hᵀ·E in the plain order, and Eᵀ·X in the shortcut.
	top       matrix
	classSums []float64 // of E's columns
	// w is the transpose of Xᵀ·((E·Vᵀ) ∘ mask), with V as in layout.v. In the
	// shortcut, the mask is that of each unit's minority.
	w        matrix
	unitSums []float64 // w's bias; in the shortcut, a vector of parts for each unit
	// listed is positive for each unit that has a minority. Only the shortcut's first pass fills it.
	listed     []float64
	likelihood likelihood
}

func (g *gradient) reset(s *workspace) {
	topRows, topStride := s.hidden, s.v.Stride
	units := s.kernels.Pad(s.hidden)
	if s.shortcut {
		topRows, topStride, units = s.scored, s.w.Stride, s.hidden*s.kernels.Lanes()
	}
	g.all = zeros(g.all, topRows*topStride+s.v.Stride+len(s.w.Data)+units+s.kernels.Pad(s.hidden))
	rest := g.all
	cut := func(n int) (part []float64) {
		part, rest = rest[:n:n], rest[n:]
		return part
	}
	g.top, g.classSums = matrix{Data: cut(topRows * topStride), Stride: topStride}, cut(s.v.Stride)
	g.w, g.unitSums = matrix{Data: cut(len(s.w.Data)), Stride: s.w.Stride}, cut(units)
	g.listed = rest
	g.likelihood = likelihood{fraction: 1}
}

// A likelihood is a product too small for a float64. Keeping it saves all
// logarithms of the loss but one.
type likelihood struct {
	fraction float64
	exponent int
}

func (l *likelihood) multiply(factor float64) {
	fraction, exponent := math.Frexp(l.fraction * factor)
	l.fraction, l.exponent = fraction, l.exponent+exponent
}

func (l *likelihood) combine(other likelihood) {
	l.multiply(other.fraction)
	l.exponent += other.exponent
}

func (l *likelihood) loss() float64 { return -math.Log(l.fraction) - float64(l.exponent)*math.Ln2 }
