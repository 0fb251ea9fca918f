package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func addSums(name, operator string, instruction func(...operand.Op)) {
	avx2.Function(name, "func(sums, other *uint64, n int)", "equals sums[i] "+operator+" other[i] for i below n, a multiple of 8.")
	sums, other, x := vec.Int("sums"), vec.Int("other"), avx2.File().One()
	vec.Loop("sums", vec.Int("n"), lanes, func() {
		for _, at := range []int{0, avx2.Bytes} {
			VMOVDQU(vec.At(sums, at), x)
			instruction(vec.At(other, at), x, x)
			VMOVDQU(x, vec.At(sums, at))
		}
		step(8*lanes, sums, other)
	})
	vec.Return()
}
