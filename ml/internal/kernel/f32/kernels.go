package f32

import (
	"math"

	"github.com/gaggle/gaggle/ml/internal/kernel"
)

// lowestScore is how far a score may trail the best in [Softmax]. Probabilities
// stay above 10⁻¹³ of the highest, so no gradient made of them is subnormal.
const lowestScore = -30

// Product sets c to a·b.
func Product(c Matrix, a Factor, b Matrix) {
	checkProduct(c, a, b)
	product(kernel.Chosen(), c, a, b, float32(math.Inf(-1)))
}

// ProductReLU sets c to a·b, with zero in place of what is negative.
func ProductReLU(c Matrix, a Factor, b Matrix) {
	checkProduct(c, a, b)
	product(kernel.Chosen(), c, a, b, 0)
}

// ProductGated sets c to a·b where gate, laid out as c, is positive, and to zero elsewhere.
func ProductGated(c Matrix, a Factor, b Matrix, gate []float32) {
	checkProduct(c, a, b)
	Matrix{gate, c.Rows, c.Cols, c.Stride}.check()
	productGated(kernel.Chosen(), c, a, b, gate)
}

// AddProduct sets c to keep·c + a·b.
func AddProduct(c Matrix, a Factor, b Matrix, keep float32) {
	checkProduct(c, a, b)
	addProduct(kernel.Chosen(), c, a, b, keep)
}

// Transpose sets dst(j, i) to src(i, j)·scale[j]. The rows of src must be a
// multiple of Lanes too. The shape of dst is taken from src.
func Transpose(dst, src Matrix, scale []float32) {
	src.check()
	dst.Corner(src.Cols, src.Rows).check()
	_ = scale[src.Cols-1]
	transpose(kernel.Chosen(), dst, src, scale)
}

// ColumnSquares sets sums[j] to the sum of the squares of column j.
func ColumnSquares(sums []float32, m Matrix) {
	m.check()
	_ = sums[m.Cols-1]
	columnSquares(kernel.Chosen(), sums, m)
}

// Softmax turns each column of scores into probabilities, less the offset.
func Softmax(m Matrix, offset float32) {
	m.check()
	softmax(kernel.Chosen(), m, offset)
}

// Blend sets dst to a·x + b·y. It takes any length, and dst may be x or y.
func Blend(dst []float32, a float32, x []float32, b float32, y []float32) {
	if len(x) < len(dst) || len(y) < len(dst) {
		panic("f32: a blend is longer than its inputs")
	}
	if len(dst) > 0 {
		blend(kernel.Chosen(), dst, a, x, b, y)
	}
}

// The constants of [Adam]: the shares of a new slope in its running mean and in
// that of its square, and what is added to the root of the latter.
const adamMeanShare, adamSquareShare, adamFloor = 0.1, 0.05, 1e-6

// Adam moves the running means of the slopes and of their squares, shrinks the
// weights by keep, and steps against the one mean divided by the root of the
// other. The length of weights must be a multiple of Lanes.
func Adam(weights, slopes, means, squares []float32, rate, keep float32) {
	if n := len(weights); n%Lanes != 0 || min(len(slopes), len(means), len(squares)) < n {
		panic("f32: the weights of a step are unpadded or longer than its inputs")
	}
	if len(weights) > 0 {
		adam(kernel.Chosen(), weights, slopes, means, squares, rate, keep)
	}
}

func (m Matrix) check() {
	if m.Rows <= 0 || m.Cols <= 0 || m.Cols%Lanes != 0 || m.Stride < m.Cols || (m.Rows-1)*m.Stride+m.Cols > len(m.Data) {
		panic("f32: a matrix is empty, unpadded or larger than its data")
	}
}

func checkProduct(c Matrix, a Factor, b Matrix) {
	c.check()
	b.check()
	if c.Cols != b.Cols || a.rowStep < 0 || a.colStep < 0 || (c.Rows-1)*a.rowStep+(b.Rows-1)*a.colStep >= len(a.data) {
		panic("f32: the shapes of a product disagree")
	}
}
