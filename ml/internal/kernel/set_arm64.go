//go:build !purego

package kernel

// For returns the kernels of an instruction set that is among [Supported].
func For(isa ISA) Set {
	if isa != NEON {
		return goSet()
	}
	// A vector is two registers, as wide as Go's tiles. subtractTruth is scalar on every processor.
	return Set{
		lanes: goLanes, multiply64: multiply64NEON, multiply32: multiply32NEON, softmax: softmaxNEON,
		transpose: transposeNEON, transposeScaled: transposeScaledNEON, narrow: narrowNEON,
		narrowScaled: narrowScaledNEON, weigh: weighNEON, subtractTruth: subtractTruthGo,
		selectPairs: selectPairsNEON, pairDots: pairDotsNEON, addPairs: addPairsNEON,
		gate: gateNEON, addScaled: addScaledNEON, argmax: argmaxNEON, peak: peakNEON, peakLanes: goLanes,
	}
}
