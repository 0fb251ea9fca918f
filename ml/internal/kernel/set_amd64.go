//go:build !purego

package kernel

// For returns the kernels of an instruction set that is among [Supported].
func For(isa ISA) Set {
	switch isa {
	case AVX512:
		return Set{
			lanes: 8, multiply64: multiply64AVX512, multiply32: multiply32AVX512, softmax: softmaxAVX512,
			transpose: transposeAVX512, transposeScaled: transposeScaledAVX512, narrow: narrowAVX512,
			narrowScaled: narrowScaledAVX512, weigh: weighAVX512, subtractTruth: subtractTruthAVX512,
			selectPairs: selectPairsAVX512, pairDots: pairDotsAVX512, addPairs: addPairsAVX512,
			gate: gateAVX512, addScaled: addScaledAVX512, argmax: argmaxAVX512, peak: peakAVX512, peakLanes: 8,
		}
	case AVX2:
		return Set{
			lanes: 4, multiply64: multiply64AVX2, multiply32: multiply32AVX2, softmax: softmaxAVX2,
			transpose: transposeAVX2, transposeScaled: transposeScaledAVX2, narrow: narrowAVX2,
			narrowScaled: narrowScaledAVX2, weigh: weighAVX2, subtractTruth: subtractTruthAVX2,
			selectPairs: selectPairsAVX2, pairDots: pairDotsAVX2, addPairs: addPairsAVX2,
			gate: gateAVX2, addScaled: addScaledAVX2, argmax: argmaxAVX2, peak: peakAVX2, peakLanes: 4,
		}
	default:
		return goSet()
	}
}
