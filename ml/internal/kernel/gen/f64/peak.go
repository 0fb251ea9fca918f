package main

import (
	. "github.com/mmcloughlin/avo/build"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func peak(w vec.Width) {
	const chains = 12 // kernel.peakChains
	w.Function("peak", "func(steps int)", "does 12 independent multiply-adds of whole vectors a step, and nothing else.")
	file := w.File()
	sums, factor := file.Take(chains), file.One()
	w.Zero(sums...)
	VBROADCASTSD(vec.Table("peakFactor"+w.Name, bitsOf([]float64{0.1})...), factor)
	vec.Loop("step", vec.Int("steps"), 1, func() {
		for _, sum := range sums {
			VFMADD231PD(factor, factor, sum)
		}
	})
	vec.Return()
}
