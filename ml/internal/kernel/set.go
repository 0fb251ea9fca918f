package kernel

import (
	"slices"
	"unsafe"
)

// PanelRows is the number of rows in a panel. A panel stores them column by
// column, so that a vector holds one column of several rows and no shape of
// model wastes lanes.
const PanelRows = 32

// A Set is the kernels of one instruction set.
type Set struct {
	lanes int // float64 values in a vector

	multiply64      multiplyFunc[float64]
	multiply32      multiplyFunc[float32]
	softmax         func(scores, sums, scales []float64, small bool)
	subtractTruth   func(powers []float64, labels []int32, sums, scales []float64, floor float64) float64
	transpose       func(dst, src []float64, dstStride, srcStride, rows, cols int)
	transposeScaled func(dst, src, scales, sums []float64, dstStride, srcStride, rows, cols int)
	narrow          func(dst []float32, panel []float64, dstStride int)
	narrowScaled    func(dst []float32, src, scales []float64, cols int)
	weigh           func(sums, m, weights []float64, stride int, keptBits uint64)
	selectPairs     func(pairRows []uint8, pairUnits, units []int32, doubts []bool, signs []float32, stride, rows int) (int, bool)
	pairDots        func(dots, sums []float64, pairRows []uint8, pairUnits []int32, rows, units []float64, stride, cols int)
	addPairs        func(units, factors []float64, pairRows []uint8, pairUnits []int32, rows []float64, unitStride, rowStride, cols int)
	gate            func(values, gates []float64)
	addScaled       func(dst, src []float64, factor float64)
	argmax          func(classes []int64, scores []float64)
	peak            func(steps int)
	peakLanes       int
}

// goLanes is the width of the Go kernels' register tiles.
const goLanes = 4

func goSet() Set {
	return Set{
		lanes: goLanes, multiply64: multiplyGo[float64], multiply32: multiplyGo[float32], softmax: softmaxGo,
		transpose: transposeGo, transposeScaled: transposeScaledGo, narrow: narrowGo,
		narrowScaled: narrowScaledGo, weigh: weighGo, subtractTruth: subtractTruthGo,
		selectPairs: selectPairsGo, pairDots: pairDotsGo, addPairs: addPairsGo,
		gate: gateGo, addScaled: addScaledGo, argmax: argmaxGo, peak: peakGo, peakLanes: 1,
	}
}

// Lanes is the number of float64 values in a vector.
func (s *Set) Lanes() int { return s.lanes }

// Pad rounds n up to whole vectors of float64.
func (s *Set) Pad(n int) int { return (n + s.lanes - 1) &^ (s.lanes - 1) }

// A Matrix is a view of rows that lie Stride values apart.
type Matrix[T float32 | float64] struct {
	Data   []T
	Stride int
}

// From is the part of m whose first element is at this row and column.
func (m Matrix[T]) From(row, col int) Matrix[T] {
	return Matrix[T]{m.Data[row*m.Stride+col:], m.Stride}
}

// Row returns a whole row, with its padding.
func (m Matrix[T]) Row(i int) []T { return m.Data[i*m.Stride:][:m.Stride] }

// holds panics unless m has room for so many rows and columns, at least one of each.
func (m Matrix[T]) holds(rows, cols int) { _ = m.Data[(rows-1)*m.Stride+cols-1] }

// Aligned returns n zeros that begin on a cache line, where vectors load at
// full speed. Its capacity is all that the allocator gave.
func Aligned[T any](n int) []T {
	const line = 64
	size := int(unsafe.Sizeof(*new(T)))
	// The allocator aligns most sizes by itself, and a spare line could cost a whole size class.
	for spare := 0; ; spare = line / size {
		values := slices.Grow([]T(nil), n+spare)
		skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(values)))%line) / size
		if skip <= spare {
			return values[skip : skip+n]
		}
	}
}
