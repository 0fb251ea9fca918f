package f32

import "math"

// The kernels in Go, for processors without generated ones.

const tileSide = 4

type tile [tileSide][tileSide]float32

// multiply sets t to the tile of a·b whose corner is (i, j). Its sixteen sums
// fit the registers of arm64. Rows past last repeat that one.
func (t *tile) multiply(a Factor, b Matrix, i, j, last int) {
	a0, a1, a2, a3 := i*a.rowStep, min(i+1, last)*a.rowStep, min(i+2, last)*a.rowStep, min(i+3, last)*a.rowStep
	var s00, s01, s02, s03, s10, s11, s12, s13, s20, s21, s22, s23, s30, s31, s32, s33 float32
	for p := range b.Rows {
		left, right := a.data[p*a.colStep:], (*[tileSide]float32)(b.Data[p*b.Stride+j:])
		r0, r1, r2, r3 := right[0], right[1], right[2], right[3]
		l0, l1, l2, l3 := left[a0], left[a1], left[a2], left[a3]
		s00, s01, s02, s03 = s00+l0*r0, s01+l0*r1, s02+l0*r2, s03+l0*r3
		s10, s11, s12, s13 = s10+l1*r0, s11+l1*r1, s12+l1*r2, s13+l1*r3
		s20, s21, s22, s23 = s20+l2*r0, s21+l2*r1, s22+l2*r2, s23+l2*r3
		s30, s31, s32, s33 = s30+l3*r0, s31+l3*r1, s32+l3*r2, s33+l3*r3
	}
	*t = tile{{s00, s01, s02, s03}, {s10, s11, s12, s13}, {s20, s21, s22, s23}, {s30, s31, s32, s33}}
}

// eachSum calls finish with every element of a·b, and its place in c.Data.
func eachSum(c Matrix, a Factor, b Matrix, finish func(at int, sum float32)) {
	var t tile
	for i := 0; i < c.Rows; i += tileSide {
		for j := 0; j < c.Cols; j += tileSide {
			t.multiply(a, b, i, j, c.Rows-1)
			for row := range min(tileSide, c.Rows-i) {
				for col, sum := range &t[row] {
					finish((i+row)*c.Stride+j+col, sum)
				}
			}
		}
	}
}

func productGo(c Matrix, a Factor, b Matrix, floor float32) {
	eachSum(c, a, b, func(at int, sum float32) { c.Data[at] = max(floor, sum) })
}

func productGatedGo(c Matrix, a Factor, b Matrix, gate []float32) {
	eachSum(c, a, b, func(at int, sum float32) {
		// Choosing between integers avoids a branch that cannot be predicted.
		bits := math.Float32bits(sum)
		if open := gate[at] > 0; !open {
			bits = 0
		}
		c.Data[at] = math.Float32frombits(bits)
	})
}

func addProductGo(c Matrix, a Factor, b Matrix, keep float32) {
	eachSum(c, a, b, func(at int, sum float32) { c.Data[at] = keep*c.Data[at] + sum })
}

func transposeGo(dst, src Matrix, scale []float32) {
	for i := range src.Rows {
		for j, v := range src.Row(i) {
			dst.Data[j*dst.Stride+i] = v * scale[j]
		}
	}
}

func columnSquaresGo(sums []float32, m Matrix) {
	clear(sums[:m.Cols])
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			sums[j] += v * v
		}
	}
}

func softmaxGo(m Matrix, offset float32) {
	end := m.Rows * m.Stride
	for j := range m.Cols {
		top, sum := m.Data[j], float32(0)
		for at := j; at < end; at += m.Stride {
			top = max(top, m.Data[at])
		}
		for at := j; at < end; at += m.Stride {
			m.Data[at] = float32(math.Exp(float64(max(m.Data[at]-top, lowestScore))))
			sum += m.Data[at]
		}
		for at := j; at < end; at += m.Stride {
			m.Data[at] = m.Data[at]/sum - offset
		}
	}
}

func blendGo(dst []float32, a float32, x []float32, b float32, y []float32) {
	x, y = x[:len(dst)], y[:len(dst)]
	for i := range dst {
		dst[i] = a*x[i] + b*y[i]
	}
}

// The conversions forbid fused multiply-adds, which the vector kernels do without.
func adamGo(weights, slopes, means, squares []float32, rate, keep float32) {
	for i, slope := range slopes[:len(weights)] {
		means[i] += float32(adamMeanShare * (slope - means[i]))
		squares[i] += float32(adamSquareShare * (float32(slope*slope) - squares[i]))
		weights[i] = float32(keep*weights[i]) - rate*means[i]/(float32(math.Sqrt(float64(squares[i])))+adamFloor)
	}
}
