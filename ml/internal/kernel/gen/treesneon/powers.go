package main

import (
	"math"

	. "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"
)

// exponential loads its constants, and returns what replaces x by eˣ.
func exponential() func(x V) {
	const l = math.Ln2
	lowest, highest, log2E, rounder := f.Constant(-40), f.Constant(40), f.Constant(math.Log2E), f.Constant(0x1.8p23+127)
	var terms []V
	for _, term := range []float32{l * l * l * l * l * l / 720, l * l * l * l * l / 120, l * l * l * l / 24, l * l * l / 6, l * l / 2, l, 1} {
		terms = append(terms, f.Constant(float64(term)))
	}
	rounded, power := NewV(), NewV()
	return func(x V) {
		clamp(x, lowest, highest)
		f.Mul(x, x, log2E)
		f.Add(rounded, x, rounder)
		f.Sub(power, rounded, rounder)
		f.Sub(x, x, power)
		Move(power, terms[0])
		for _, term := range terms[1:] {
			f.Mul(power, power, x)
			f.Add(power, power, term)
		}
		f.ShiftLeft(rounded, rounded, 23)
		f.Mul(x, power, rounded)
	}
}

func exp() {
	Function("exp", "func(values *float32, n int)", "equals expGo, for whole vectors.", func() {
		raise, values, x := exponential(), Int("values"), NewV()
		Loop(Int("n"), lanes, func() {
			Load(values, x)
			raise(x)
			Store(values, x)
			Advance(VectorBytes, values)
		})
	})
}

func logistic() {
	Function("logistic", "func(probabilities, scores *float32, n int)", "equals logisticGo, for whole vectors.", func() {
		raise, out, scores, one, x := exponential(), Int("probabilities"), Int("scores"), f.Constant(1), NewV()
		Loop(Int("n"), lanes, func() {
			Load(scores, x)
			f.Negate(x, x)
			raise(x)
			f.Add(x, x, one)
			f.Div(x, one, x)
			Store(out, x)
			Advance(VectorBytes, out, scores)
		})
	})
}
