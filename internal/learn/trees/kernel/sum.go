package kernel

// A Sum holds whole numbers that stand for rows' gradients, in its upper half, and for their
// hessians, in its lower. One addition adds both, exactly and in any order.
type Sum uint64

// NewSum packs a gradient and a hessian that is not negative.
func NewSum(gradient, hessian int32) Sum { return Sum(gradient)<<32 | Sum(uint32(hessian)) }

// Gradient is the upper half.
func (s Sum) Gradient() int32 { return int32(s >> 32) }

// Hessian is the lower half.
func (s Sum) Hessian() int32 { return int32(s) }

// Add adds other to sums, element by element.
func Add(sums, other []Sum) {
	for i := addVector(sums, other[:len(sums)]); i < len(sums); i++ {
		sums[i] += other[i]
	}
}

// Subtract takes other from sums, element by element.
func Subtract(sums, other []Sum) {
	for i := subtractVector(sums, other[:len(sums)]); i < len(sums); i++ {
		sums[i] -= other[i]
	}
}

// Total adds up all of sums.
func Total(sums []Sum) (total Sum) {
	for _, s := range sums {
		total += s
	}
	return total
}
