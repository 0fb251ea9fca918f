//go:build !purego

package f32

import "github.com/gaggle/gaggle/ml/internal/kernel"

func product(isa kernel.ISA, c Matrix, a Factor, b Matrix, floor float32) {
	switch isa {
	case kernel.AVX512:
		productAVX512(&c.Data[0], c.Stride, &a.data[0], a.rowStep, a.colStep, &b.Data[0], b.Stride, c.Rows, c.Cols, b.Rows, floor)
	case kernel.AVX2:
		productAVX2(&c.Data[0], c.Stride, &a.data[0], a.rowStep, a.colStep, &b.Data[0], b.Stride, c.Rows, c.Cols, b.Rows, floor)
	default:
		productGo(c, a, b, floor)
	}
}

func productGated(isa kernel.ISA, c Matrix, a Factor, b Matrix, gate []float32) {
	switch isa {
	case kernel.AVX512:
		productGatedAVX512(&c.Data[0], c.Stride, &a.data[0], a.rowStep, a.colStep, &b.Data[0], b.Stride, c.Rows, c.Cols, b.Rows, &gate[0])
	case kernel.AVX2:
		productGatedAVX2(&c.Data[0], c.Stride, &a.data[0], a.rowStep, a.colStep, &b.Data[0], b.Stride, c.Rows, c.Cols, b.Rows, &gate[0])
	default:
		productGatedGo(c, a, b, gate)
	}
}

func addProduct(isa kernel.ISA, c Matrix, a Factor, b Matrix, keep float32) {
	switch isa {
	case kernel.AVX512:
		addProductAVX512(&c.Data[0], c.Stride, &a.data[0], a.rowStep, a.colStep, &b.Data[0], b.Stride, c.Rows, c.Cols, b.Rows, keep)
	case kernel.AVX2:
		addProductAVX2(&c.Data[0], c.Stride, &a.data[0], a.rowStep, a.colStep, &b.Data[0], b.Stride, c.Rows, c.Cols, b.Rows, keep)
	default:
		addProductGo(c, a, b, keep)
	}
}

func transpose(isa kernel.ISA, dst, src Matrix, scale []float32) {
	switch isa {
	case kernel.AVX512:
		transposeAVX512(&dst.Data[0], dst.Stride, &src.Data[0], src.Stride, src.Rows, src.Cols, &scale[0])
	case kernel.AVX2:
		transposeAVX2(&dst.Data[0], dst.Stride, &src.Data[0], src.Stride, src.Rows, src.Cols, &scale[0])
	default:
		transposeGo(dst, src, scale)
	}
}

func columnSquares(isa kernel.ISA, sums []float32, m Matrix) {
	switch isa {
	case kernel.AVX512:
		columnSquaresAVX512(&sums[0], &m.Data[0], m.Stride, m.Rows, m.Cols)
	case kernel.AVX2:
		columnSquaresAVX2(&sums[0], &m.Data[0], m.Stride, m.Rows, m.Cols)
	default:
		columnSquaresGo(sums, m)
	}
}

func softmax(isa kernel.ISA, m Matrix, offset float32) {
	switch isa {
	case kernel.AVX512:
		softmaxAVX512(&m.Data[0], m.Stride, m.Rows, m.Cols, lowestScore, offset)
	case kernel.AVX2:
		softmaxAVX2(&m.Data[0], m.Stride, m.Rows, m.Cols, lowestScore, offset)
	default:
		softmaxGo(m, offset)
	}
}

func blend(isa kernel.ISA, dst []float32, a float32, x []float32, b float32, y []float32) {
	switch isa {
	case kernel.AVX512:
		blendAVX512(&dst[0], &x[0], &y[0], len(dst), a, b)
	case kernel.AVX2:
		blendAVX2(&dst[0], &x[0], &y[0], len(dst), a, b)
	default:
		blendGo(dst, a, x, b, y)
	}
}

func adam(isa kernel.ISA, weights, slopes, means, squares []float32, rate, keep float32) {
	switch isa {
	case kernel.AVX512:
		adamAVX512(&weights[0], &slopes[0], &means[0], &squares[0], len(weights), rate, keep, adamMeanShare, adamSquareShare, adamFloor)
	case kernel.AVX2:
		adamAVX2(&weights[0], &slopes[0], &means[0], &squares[0], len(weights), rate, keep, adamMeanShare, adamSquareShare, adamFloor)
	default:
		adamGo(weights, slopes, means, squares, rate, keep)
	}
}
