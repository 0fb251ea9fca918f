package main

import (
	"math"

	. "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"
)

func softmax() {
	kernel("softmax", "func(m *float32, stride, rows, cols int, lowest, offset float32)", func() {
		exp := newExponential()
		lowest, minusOffset := f.Broadcast(Param("lowest")), f.Broadcast(Param("offset"))
		f.Sub(minusOffset, Zeros(1)[0], minusOffset)
		m, stride := Int("m"), f.Bytes("stride")
		Loop(Int("cols"), lineFloats, func() {
			tops, sums, v := NewVs(line), Zeros(line), NewVs(line)
			eachRow := func(store bool, change func(i int)) {
				row := Copy(m)
				Loop(Int("rows"), 1, func() {
					Load(row, v...)
					if each(change); store {
						Store(row, v...)
					}
					Op("ADD %v, %v", stride, row)
				})
			}
			Load(m, tops...)
			eachRow(false, func(i int) { f.Max(tops[i], tops[i], v[i]) })
			eachRow(true, func(i int) {
				f.Sub(v[i], v[i], tops[i])
				f.Max(v[i], v[i], lowest)
				exp.apply(v[i])
				f.Add(sums[i], sums[i], v[i])
			})
			each(func(i int) { f.Div(sums[i], exp.terms[0], sums[i]) })
			eachRow(true, func(i int) {
				Move(tops[i], v[i])
				Move(v[i], minusOffset)
				f.MulAdd(v[i], tops[i], sums[i])
			})
			Advance(lineBytes, m)
		})
	})
}

// An exponential is that of ../f32, where it is explained. Its first term is 1.
type exponential struct {
	rounder, log2e, power, fraction, spare V
	terms                                  []V
}

func newExponential() exponential {
	const degree = 6
	e := exponential{rounder: f.Constant(0x1.8p23 + 127), log2e: f.Constant(math.Log2E), power: NewV(), fraction: NewV(), spare: NewV()}
	for k, term := 0, 1.0; k <= degree; k++ {
		e.terms = append(e.terms, f.Constant(term))
		term *= math.Ln2 / float64(k+1)
	}
	return e
}

// apply replaces x by eˣ.
func (e exponential) apply(x V) {
	Move(e.power, e.rounder)
	f.MulAdd(e.power, x, e.log2e)
	f.Sub(e.fraction, e.rounder, e.power)
	f.MulAdd(e.fraction, x, e.log2e)
	f.ShiftLeft(e.power, e.power, 23)
	f.Mul(x, e.power, f.Polynomial(e.fraction, e.terms, x, e.spare))
}
