package kernel

import "context"

// A Mode adjusts a product. Modes combine with |.
type Mode int

// The modes. gen/f64 knows their values.
const (
	Store Mode = 0 // the product replaces C
	Add   Mode = 1 // the product is added to C
	Bias  Mode = 2 // B counts as having one more row, of ones
)

// DepthBlock is the most terms that a product sums before it adds them to C.
// So many rows of B stay in the first-level cache, and [RoundingSteps] stays small.
const DepthBlock = 128

// RoundingSteps bounds how often a product of this depth rounds any one term.
func RoundingSteps(depth int) int { return min(depth, DepthBlock) + depth/DepthBlock + 2 }

// A Factor is the left side of a product. Element (i, k) is Data[i*Row+k*Step],
// so a transpose costs nothing.
type Factor[T float32 | float64] struct {
	Data      []T
	Row, Step int
}

// Factor is m as the left side of a product.
func (m Matrix[T]) Factor() Factor[T] { return Factor[T]{m.Data, m.Stride, 1} }

// Transposed is the transpose of m as the left side of a product.
func (m Matrix[T]) Transposed() Factor[T] { return Factor[T]{m.Data, 1, m.Stride} }

// A Product is C = A·B, where C is Rows × Cols and B is Depth × Cols. Rows is
// at least 1, and Cols is a whole number of vectors.
type Product[T float32 | float64] struct {
	C, B              Matrix[T]
	A                 Factor[T]
	Rows, Cols, Depth int
	Mode              Mode
}

type multiplyFunc[T float32 | float64] func(c, a, b []T, cStride, aRow, aStep, bStride, rows, cols, depth, mode int)

// Multiply computes p. If ctx ends, it leaves a large product unfinished.
func (s *Set) Multiply(ctx context.Context, p *Product[float64]) { p.run(ctx, s.multiply64) }

// Multiply32 is Multiply in float32, whose vectors hold twice as many columns.
func (s *Set) Multiply32(ctx context.Context, p *Product[float32]) { p.run(ctx, s.multiply32) }

// Assembly can be neither preempted nor cancelled, so a call covers at most this much of C.
const rowBlock, colBlock = 240, 512

func (p *Product[T]) run(ctx context.Context, multiply multiplyFunc[T]) {
	p.C.holds(p.Rows, p.Cols)
	if p.Depth > 0 {
		p.B.holds(p.Depth, p.Cols)
	}
	if steps := p.Depth + int(p.Mode&Bias/Bias); steps > 0 {
		_ = p.A.Data[(p.Rows-1)*p.A.Row+(steps-1)*p.A.Step]
	}
	if p.Depth <= DepthBlock && p.Rows <= rowBlock && p.Cols <= colBlock {
		multiply(p.C.Data, p.A.Data, p.B.Data, p.C.Stride, p.A.Row, p.A.Step, p.B.Stride, p.Rows, p.Cols, p.Depth, int(p.Mode))
		return
	}
	for i := 0; i < p.Rows; i += rowBlock {
		for j := 0; j < p.Cols && ctx.Err() == nil; j += colBlock {
			p.runBlock(ctx, multiply, i, j)
		}
	}
}

func (p *Product[T]) runBlock(ctx context.Context, multiply multiplyFunc[T], i, j int) {
	c, rows, cols := p.C.From(i, j), min(rowBlock, p.Rows-i), min(colBlock, p.Cols-j)
	mode := p.Mode & Add
	for k, last := 0, false; !last && ctx.Err() == nil; k, mode = k+DepthBlock, Add {
		if last = p.Depth-k <= DepthBlock; last {
			mode |= p.Mode & Bias
		}
		// A product without depth may have no A or B at all.
		a := p.A.Data[min(i*p.A.Row+k*p.A.Step, len(p.A.Data)):]
		b := p.B.Data[min(k*p.B.Stride+j, len(p.B.Data)):]
		multiply(c.Data, a, b, c.Stride, p.A.Row, p.A.Step, p.B.Stride, rows, cols, min(DepthBlock, p.Depth-k), int(mode))
	}
}

// multiplyGo works on tiles of two rows and four columns, which fit the
// registers of every architecture.
func multiplyGo[T float32 | float64](c, a, b []T, cStride, aRow, aStep, bStride, rows, cols, depth, mode int) {
	for i := 0; i < rows; i += 2 {
		// An odd last row is computed twice and stored once.
		upper, lower := i, min(i+1, rows-1)
		var left [DepthBlock][2]T
		for k := range depth {
			left[k] = [2]T{a[upper*aRow+k*aStep], a[lower*aRow+k*aStep]}
		}
		for j := 0; j < cols; j += goLanes {
			var sums [2][goLanes]T
			if depth > 0 {
				tileGo(&sums, left[:depth], b[j:], bStride)
			}
			for row := upper; row <= lower; row++ {
				var bias T
				if Mode(mode)&Bias != 0 {
					bias = a[row*aRow+depth*aStep]
				}
				finishGo((*[goLanes]T)(c[row*cStride+j:]), &sums[row-upper], bias, Mode(mode))
			}
		}
	}
}

func tileGo[T float32 | float64](sums *[2][goLanes]T, left [][2]T, b []T, bStride int) {
	var u0, u1, u2, u3, l0, l1, l2, l3 T
	at := 0
	for k := range left {
		right := b[at : at+goLanes : at+goLanes]
		u, l := left[k][0], left[k][1]
		u0, l0 = u0+u*right[0], l0+l*right[0]
		u1, l1 = u1+u*right[1], l1+l*right[1]
		u2, l2 = u2+u*right[2], l2+l*right[2]
		u3, l3 = u3+u*right[3], l3+l*right[3]
		at += bStride
	}
	sums[0][0], sums[0][1], sums[0][2], sums[0][3] = u0, u1, u2, u3
	sums[1][0], sums[1][1], sums[1][2], sums[1][3] = l0, l1, l2, l3
}

func finishGo[T float32 | float64](c, sums *[goLanes]T, bias T, mode Mode) {
	c0, c1, c2, c3 := sums[0]+bias, sums[1]+bias, sums[2]+bias, sums[3]+bias
	if mode&Add != 0 {
		c0, c1, c2, c3 = c0+c[0], c1+c[1], c2+c[2], c3+c[3]
	}
	c[0], c[1], c[2], c[3] = c0, c1, c2, c3
}
