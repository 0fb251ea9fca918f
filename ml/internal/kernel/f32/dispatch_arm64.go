//go:build !purego

package f32

import "github.com/gaggle/gaggle/ml/internal/kernel"

func product(isa kernel.ISA, c Matrix, a Factor, b Matrix, floor float32) {
	if isa == kernel.NEON {
		productNEON(&c.Data[0], c.Stride, &a.data[0], a.rowStep, a.colStep, &b.Data[0], b.Stride, c.Rows, c.Cols, b.Rows, floor)
	} else {
		productGo(c, a, b, floor)
	}
}

func productGated(isa kernel.ISA, c Matrix, a Factor, b Matrix, gate []float32) {
	if isa == kernel.NEON {
		productGatedNEON(&c.Data[0], c.Stride, &a.data[0], a.rowStep, a.colStep, &b.Data[0], b.Stride, c.Rows, c.Cols, b.Rows, &gate[0])
	} else {
		productGatedGo(c, a, b, gate)
	}
}

func addProduct(isa kernel.ISA, c Matrix, a Factor, b Matrix, keep float32) {
	if isa == kernel.NEON {
		addProductNEON(&c.Data[0], c.Stride, &a.data[0], a.rowStep, a.colStep, &b.Data[0], b.Stride, c.Rows, c.Cols, b.Rows, keep)
	} else {
		addProductGo(c, a, b, keep)
	}
}

func transpose(isa kernel.ISA, dst, src Matrix, scale []float32) {
	if isa == kernel.NEON {
		transposeNEON(&dst.Data[0], dst.Stride, &src.Data[0], src.Stride, src.Rows, src.Cols, &scale[0])
	} else {
		transposeGo(dst, src, scale)
	}
}

func columnSquares(isa kernel.ISA, sums []float32, m Matrix) {
	if isa == kernel.NEON {
		columnSquaresNEON(&sums[0], &m.Data[0], m.Stride, m.Rows, m.Cols)
	} else {
		columnSquaresGo(sums, m)
	}
}

func softmax(isa kernel.ISA, m Matrix, offset float32) {
	if isa == kernel.NEON {
		softmaxNEON(&m.Data[0], m.Stride, m.Rows, m.Cols, lowestScore, offset)
	} else {
		softmaxGo(m, offset)
	}
}

func blend(isa kernel.ISA, dst []float32, a float32, x []float32, b float32, y []float32) {
	if isa == kernel.NEON {
		blendNEON(&dst[0], &x[0], &y[0], len(dst), a, b)
	} else {
		blendGo(dst, a, x, b, y)
	}
}

func adam(isa kernel.ISA, weights, slopes, means, squares []float32, rate, keep float32) {
	if isa == kernel.NEON {
		adamNEON(&weights[0], &slopes[0], &means[0], &squares[0], len(weights), rate, keep, adamMeanShare, adamSquareShare, adamFloor)
	} else {
		adamGo(weights, slopes, means, squares, rate, keep)
	}
}
