package main

import . "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"

func addSums(name, operator, instruction string) func() {
	return func() {
		Function(name, "func(sums, other *uint64, n int)", "equals sums[i] "+operator+" other[i] for i below n, a multiple of 8.", func() {
			sums, other, x, y := Int("sums"), Int("other"), NewVs(4), NewVs(4)
			Loop(Int("n"), 8, func() {
				Load(sums, x...)
				Load(other, y...)
				for i := range x {
					Int64.Op(instruction, x[i], x[i], y[i])
				}
				Store(sums, x...)
				Advance(len(x)*VectorBytes, sums, other)
			})
		})
	}
}
