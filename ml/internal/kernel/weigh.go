package kernel

import "math"

// Weigh gives each of m's first len(sums) rows its dot product with weights,
// which is a whole number of vectors.
func (s *Set) Weigh(sums []float64, m Matrix[float64], weights []float64) {
	m.holds(len(sums), len(weights))
	s.weigh(sums, m.Data, weights, m.Stride, math.MaxUint64)
}

// WeighMagnitudes is Weigh for the magnitudes of m's values.
func (s *Set) WeighMagnitudes(sums []float64, m Matrix[float64], weights []float64) {
	m.holds(len(sums), len(weights))
	s.weigh(sums, m.Data, weights, m.Stride, math.MaxInt64)
}

func weighGo(sums, m, weights []float64, stride int, keptBits uint64) {
	for i := range sums {
		sum := 0.0
		for j, v := range m[i*stride:][:len(weights)] {
			sum += math.Float64frombits(math.Float64bits(v)&keptBits) * weights[j]
		}
		sums[i] = sum
	}
}
