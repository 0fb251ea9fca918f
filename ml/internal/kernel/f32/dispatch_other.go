//go:build (!amd64 && !arm64) || purego

package f32

import "github.com/gaggle/gaggle/ml/internal/kernel"

func product(_ kernel.ISA, c Matrix, a Factor, b Matrix, floor float32) {
	productGo(c, a, b, floor)
}

func productGated(_ kernel.ISA, c Matrix, a Factor, b Matrix, gate []float32) {
	productGatedGo(c, a, b, gate)
}

func addProduct(_ kernel.ISA, c Matrix, a Factor, b Matrix, keep float32) {
	addProductGo(c, a, b, keep)
}

func transpose(_ kernel.ISA, dst, src Matrix, scale []float32) {
	transposeGo(dst, src, scale)
}

func columnSquares(_ kernel.ISA, sums []float32, m Matrix) {
	columnSquaresGo(sums, m)
}

func softmax(_ kernel.ISA, m Matrix, offset float32) {
	softmaxGo(m, offset)
}

func blend(_ kernel.ISA, dst []float32, a float32, x []float32, b float32, y []float32) {
	blendGo(dst, a, x, b, y)
}

func adam(_ kernel.ISA, weights, slopes, means, squares []float32, rate, keep float32) {
	adamGo(weights, slopes, means, squares, rate, keep)
}
