package kernel

import "math"

// Nowhere is the leaf of a row that takes no part in a tree.
const Nowhere = 255

// FoldShift leaves the fold of a row's key.
const FoldShift = 29

// A Rounding says how one tree's gradients and hessians become whole numbers, and which rows it is grown on.
// The assembly relies on the order of its fields.
type Rounding struct {
	// Class is the target whose probability is predicted, or negative if the target itself is.
	Class float32
	// The gradient is multiplied by GradientScale, and then kept within ±Limit.
	GradientScale, Limit, HessianScale float32
	// Salt selects the random stream. A row is sampled if the upper 16 of its random bits are below Share.
	Salt, Share uint32
	// HeldOut is a fold whose rows are never sampled.
	HeldOut uint32
}

// The multipliers of the hash that makes a row's random bits.
const mix1, mix2 = 0x7feb352d, 0x2c1b3c6d

// Gradients gives each row its sum, and the leaf 0 or [Nowhere]. It rounds up or down at random, in
// proportion, so that even a few bits leave the sums without bias. A row whose sum comes to 0
// is left out, which saves most of the work for a class that few rows could have.
func Gradients(sums []Sum, leaves []uint8, predictions, targets []float32, keys []uint32, r *Rounding) {
	n := len(sums)
	i := gradientsVector(sums, leaves[:n], predictions[:n], targets[:n], keys[:n], r)
	gradientsGo(sums[i:], leaves[i:n], predictions[i:n], targets[i:n], keys[i:n], r)
}

func gradientsGo(sums []Sum, leaves []uint8, predictions, targets []float32, keys []uint32, r *Rounding) {
	for i, key := range keys {
		random := (key ^ r.Salt) * mix1
		random = (random ^ random>>15) * mix2
		random ^= random >> 16
		dither := float32(float32(random&0xffff) * 0x1p-16)

		p, truth, hessian := predictions[i], targets[i], int32(1)
		if r.Class >= 0 {
			truth = float32(oneIf(truth == r.Class))
			hessian = int32(float32(p*(1-p)*r.HessianScale) + dither)
		}
		gradient := clamp(float32((p-truth)*r.GradientScale), r.Limit) + dither
		sums[i] = NewSum(int32(math.Floor(float64(gradient))), hessian)
		leaves[i] = Nowhere * (oneIf(random>>16 >= r.Share) | oneIf(key>>FoldShift == r.HeldOut) | oneIf(sums[i] == 0))
	}
}

// oneIf compiles to no branch.
func oneIf(condition bool) uint8 {
	if condition {
		return 1
	}
	return 0
}
