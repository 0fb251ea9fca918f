package main

import (
	"fmt"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/exp2"
	. "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"
)

// vectors is how many registers of a panel's column the kernels on classes take at a time.
const vectors = 4

// eachClass loads those registers of every class in the parameter scores, from scores on.
func eachClass(scores R, body func(at R, column []V)) {
	at := Copy(scores)
	Loop(Len("scores"), panelRows, func() {
		column := NewVs(vectors)
		Load(at, column...)
		body(at, column)
		Advance(8*panelRows, at)
	})
}

// softmax splits an exponent t into n + r, with |r| ≤ 1/2. It shifts n into an exponent field,
// and gives r to a polynomial.
func softmax() {
	Function("softmax", "func(scores, sums, scales []float64, small bool)", "equals softmaxGo, but for a constant factor in the powers.", func() {
		const degree = 9
		var coefficients []V
		for _, c := range append(exp2.Monic(exp2.Interpolate(-0.5, 0.5, degree)), 1) {
			coefficients = append(coefficients, f.Constant(c))
		}
		lowest := f.Constant(-1023)             // an exponent field of zero, so the result is 0
		integers := f.Constant(0x1.8p52 + 1023) // added to t, leaves n's exponent field in the lowest bits
		minusOne := f.Constant(-1)
		scores, sumsOut, scales, small := Pointer("scores"), Pointer("sums"), Pointer("scales"), NewR()
		Op("MOVBU %s, %v", Param("small"), small)

		Loop(Copy(fmt.Sprint("$", panelRows)), vectors*f.Lanes(), func() {
			highest, sums := Zeros(vectors), Zeros(vectors)
			Unless(fmt.Sprintf("CBNZ %v,", small), func() {
				Load(scores, highest...)
				eachClass(scores, func(_ R, column []V) {
					for i, t := range column {
						f.Max(highest[i], highest[i], t)
					}
				})
			})
			eachClass(scores, func(at R, column []V) {
				shifted, a, b := NewV(), NewV(), NewV()
				for i, t := range column {
					f.Sub(t, t, highest[i])
					f.Max(t, t, lowest)
					f.Add(shifted, t, integers)
					f.Sub(a, shifted, integers)
					f.Sub(t, t, a)
					f.ShiftLeft(shifted, shifted, 52)
					f.Mul(t, shifted, f.Polynomial(t, coefficients, a, b))
					f.Add(sums[i], sums[i], t)
				}
				Store(at, column...)
			})
			Store(sumsOut, sums...)
			for _, sum := range sums {
				f.Div(sum, minusOne, sum)
			}
			Store(scales, sums...)
			Advance(vectors*VectorBytes, scores, sumsOut, scales)
		})
	})
}

func argmax() {
	kernel("argmax", "func(classes []int64, scores []float64)", func() {
		classes, scores, one := Pointer("classes"), Pointer("scores"), f.Bits(1)
		Loop(Copy(fmt.Sprint("$", panelRows)), vectors*f.Lanes(), func() {
			highest, best, class, higher := NewVs(vectors), Zeros(vectors), Zeros(1)[0], NewV()
			Load(scores, highest...)
			eachClass(scores, func(_ R, column []V) {
				for i, score := range column {
					f.Greater(higher, score, highest[i])
					Insert(best[i], class, higher)
					Insert(highest[i], score, higher)
				}
				Op("VADD %s, %s, %[2]s", f.Of(one), f.Of(class))
			})
			Store(classes, best...)
			Advance(vectors*VectorBytes, classes, scores)
		})
	})
}
