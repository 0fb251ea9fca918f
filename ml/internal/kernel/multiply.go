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

// CallDepth is the most terms that a product sums before it adds them to C.
// So many rows of B stay in the first-level cache, and [RoundingSteps] stays small.
const CallDepth = 128

// RoundingSteps bounds how often a product of this depth rounds any one term.
func RoundingSteps(depth int) int { return min(depth, CallDepth) + depth/CallDepth + 2 }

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
const callRows, callCols = 240, 512

func (p *Product[T]) run(ctx context.Context, multiply multiplyFunc[T]) {
	p.C.holds(p.Rows, p.Cols)
	if p.Depth > 0 {
		p.B.holds(p.Depth, p.Cols)
	}
	if steps := p.Depth + int(p.Mode&Bias/Bias); steps > 0 {
		_ = p.A.Data[(p.Rows-1)*p.A.Row+(steps-1)*p.A.Step]
	}
	if p.Depth <= CallDepth && p.Rows <= callRows && p.Cols <= callCols {
		multiply(p.C.Data, p.A.Data, p.B.Data, p.C.Stride, p.A.Row, p.A.Step, p.B.Stride, p.Rows, p.Cols, p.Depth, int(p.Mode))
		return
	}
	for i := 0; i < p.Rows; i += callRows {
		for j := 0; j < p.Cols && ctx.Err() == nil; j += callCols {
			p.runPart(ctx, multiply, i, j)
		}
	}
}

func (p *Product[T]) runPart(ctx context.Context, multiply multiplyFunc[T], i, j int) {
	c, rows, cols := p.C.From(i, j), min(callRows, p.Rows-i), min(callCols, p.Cols-j)
	mode := p.Mode & Add
	for k, last := 0, false; !last && ctx.Err() == nil; k, mode = k+CallDepth, Add {
		if last = p.Depth-k <= CallDepth; last {
			mode |= p.Mode & Bias
		}
		// A product without depth may have no A or B at all.
		a := p.A.Data[min(i*p.A.Row+k*p.A.Step, len(p.A.Data)):]
		b := p.B.Data[min(k*p.B.Stride+j, len(p.B.Data)):]
		multiply(c.Data, a, b, c.Stride, p.A.Row, p.A.Step, p.B.Stride, rows, cols, min(CallDepth, p.Depth-k), int(mode))
	}
}

// multiplyGo works on tiles of two rows and four columns, which fit the
// registers of every architecture.
func multiplyGo[T float32 | float64](c, a, b []T, cStride, aRow, aStep, bStride, rows, cols, depth, mode int) {
	var packed [CallDepth][2]T
	for i := 0; i < rows; i += 2 {
		// An odd last row is computed twice, and its second result overwrites its first.
		upper, lower := i, min(i+1, rows-1)
		for k := range depth {
			packed[k][0], packed[k][1] = a[upper*aRow+k*aStep], a[lower*aRow+k*aStep]
		}
		var upperBias, lowerBias T
		if Mode(mode)&Bias != 0 {
			upperBias, lowerBias = a[upper*aRow+depth*aStep], a[lower*aRow+depth*aStep]
		}
		for j := 0; j < cols; j += goLanes {
			u0, u1, u2, u3, l0, l1, l2, l3 := tileGo(packed[:depth], b, j, bStride, upperBias, lowerBias)
			u, l := (*[goLanes]T)(c[upper*cStride+j:]), (*[goLanes]T)(c[lower*cStride+j:])
			if Mode(mode)&Add != 0 {
				u0, u1, u2, u3 = u0+u[0], u1+u[1], u2+u[2], u3+u[3]
				l0, l1, l2, l3 = l0+l[0], l1+l[1], l2+l[2], l3+l[3]
			}
			u[0], u[1], u[2], u[3], l[0], l[1], l[2], l[3] = u0, u1, u2, u3, l0, l1, l2, l3
		}
	}
}

// tileGo sums two rows of products with the four columns of b that begin at at.
func tileGo[T float32 | float64](packed [][2]T, b []T, at, bStride int, u, l T) (u0, u1, u2, u3, l0, l1, l2, l3 T) {
	u0, u1, u2, u3, l0, l1, l2, l3 = u, u, u, u, l, l, l, l
	for k := range packed {
		// The bounds checks keep the compiler from doing all eight products
		// first, for which it would spill the sums.
		b0, b1 := b[at], b[at+1]
		u, l = packed[k][0], packed[k][1]
		u0, l0, u1, l1 = u0+u*b0, l0+l*b0, u1+u*b1, l1+l*b1
		b2, b3 := b[at+2], b[at+3]
		u2, l2, u3, l3 = u2+u*b2, l2+l*b2, u3+u*b3, l3+l*b3
		at += bStride
	}
	return u0, u1, u2, u3, l0, l1, l2, l3
}
