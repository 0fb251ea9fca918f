// Package f32 holds the float32 kernels of the mlp model.
package f32

import "math"

func dot(a Factor, b Matrix, i, j int) (sum float32) {
	for p := range b.Rows {
		sum += a.data[i*a.rowStep+p*a.colStep] * b.Data[p*b.Stride+j]
	}
	return sum
}

// Product sets c to a·b.
func Product(c Matrix, a Factor, b Matrix) {
	for i := range c.Rows {
		for j := range c.Cols {
			c.Row(i)[j] = dot(a, b, i, j)
		}
	}
}

// ProductReLU sets c to a·b, with zero in place of what is negative.
func ProductReLU(c Matrix, a Factor, b Matrix) {
	for i := range c.Rows {
		for j := range c.Cols {
			c.Row(i)[j] = max(0, dot(a, b, i, j))
		}
	}
}

// ProductGated sets c to a·b where gate, laid out as c, is positive, and to zero elsewhere.
func ProductGated(c Matrix, a Factor, b Matrix, gate []float32) {
	for i := range c.Rows {
		for j := range c.Cols {
			c.Row(i)[j] = 0
			if gate[i*c.Stride+j] > 0 {
				c.Row(i)[j] = dot(a, b, i, j)
			}
		}
	}
}

// AddProduct sets c to keep·c + a·b.
func AddProduct(c Matrix, a Factor, b Matrix, keep float32) {
	for i := range c.Rows {
		for j := range c.Cols {
			c.Row(i)[j] = keep*c.Row(i)[j] + dot(a, b, i, j)
		}
	}
}

// Transpose sets dst(j, i) to src(i, j)·scale[j].
func Transpose(dst, src Matrix, scale []float32) {
	for i := range src.Rows {
		for j, v := range src.Row(i) {
			dst.Data[j*dst.Stride+i] = v * scale[j]
		}
	}
}

// ColumnSquares sets sums[j] to the sum of the squares of column j.
func ColumnSquares(sums []float32, m Matrix) {
	clear(sums[:m.Cols])
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			sums[j] += v * v
		}
	}
}

// Softmax turns each column of scores into probabilities, less the offset.
func Softmax(m Matrix, offset float32) {
	for j := range m.Cols {
		top, sum := m.Data[j], float32(0)
		for i := range m.Rows {
			top = max(top, m.Row(i)[j])
		}
		for i := range m.Rows {
			m.Row(i)[j] = float32(math.Exp(float64(max(m.Row(i)[j]-top, -30))))
			sum += m.Row(i)[j]
		}
		for i := range m.Rows {
			m.Row(i)[j] = m.Row(i)[j]/sum - offset
		}
	}
}

// Blend sets dst to a·x + b·y. dst may be x or y.
func Blend(dst []float32, a float32, x []float32, b float32, y []float32) {
	for i := range dst {
		dst[i] = a*x[i] + b*y[i]
	}
}
