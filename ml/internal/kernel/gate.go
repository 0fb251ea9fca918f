package kernel

import "math"

// Gate zeroes the values whose gate is not at least 0. There is a whole number
// of vectors of them, and at least one.
func (s *Set) Gate(values, gates []float64) {
	_ = gates[len(values)-1]
	s.gate(values, gates)
}

func gateGo(values, gates []float64) {
	for i, gate := range gates[:len(values)] {
		// A mask needs no branch to predict.
		open := 0
		if gate >= 0 {
			open = -1
		}
		values[i] = math.Float64frombits(math.Float64bits(values[i]) & uint64(open))
	}
}
