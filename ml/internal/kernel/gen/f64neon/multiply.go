package main

import (
	"fmt"

	. "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"
)

// The positions of the bits of kernel.Mode.
const addBit, biasBit = 0, 1

func multiply(f Float) {
	signature := fmt.Sprintf("func(c, a, b []float%d, cStride, aRow, aStep, bStride, rows, cols, depth, mode int)", 8*f)
	Function(fmt.Sprint("multiply", 8*f), signature, "equals multiplyGo.", func() {
		mode, toBias := Int("mode"), f.Bytes("aStep")
		Op("MUL %v, %v", Int("depth"), toBias)
		inMode := func(bit int, body func()) { Unless(fmt.Sprintf("TBZ $%d, %v,", bit, mode), body) }
		Product{
			Float: f, A: Pointer("a"), B: Pointer("b"), C: Pointer("c"), ARow: f.Bytes("aRow"), Widths: []int{4, 2},
			Start: func(a R, sums []V) {
				inMode(biasBit, func() {
					bias := NewV()
					f.LoadOne(bias, fmt.Sprintf("(%v)(%v)", a, toBias))
					for _, sum := range sums {
						f.Spread(sum, bias)
					}
				})
			},
			Finish: func() func(R, []V) {
				return func(c R, sums []V) {
					inMode(addBit, func() {
						old := NewVs(len(sums))
						Load(c, old...)
						for i, sum := range sums {
							f.Add(sum, sum, old[i])
						}
					})
				}
			},
		}.Write()
	})
}

func peak() {
	const chains = 12 // kernel.peakChains
	Function("peak", "func(steps int)", "does 12 independent multiply-adds of four values a step, and nothing else.", func() {
		sums, factor := Zeros(2*chains), f.Constant(0.1)
		Loop(Int("steps"), 1, func() {
			for _, sum := range sums {
				f.MulAdd(sum, factor, factor)
			}
		})
	})
}
