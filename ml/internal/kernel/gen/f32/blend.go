package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func blend(w vec.Width) {
	w.Function("blend", "func(dst, x, y *float32, n int, a, b float32)",
		"equals, for a positive multiple of 16 as n:", "",
		"\tfor i := range n {",
		"\t\tdst[i] = a*x[i] + b*y[i]",
		"\t}")
	file := w.File()
	a, b, v := scalar(file, "a"), scalar(file, "b"), file.One()
	dst, x, y := vec.Int("dst"), vec.Int("x"), vec.Int("y")
	vec.Loop("next", vec.Int("n"), lanes(w), func() {
		VMULPS(vec.At(x, 0), a, v)
		VFMADD231PS(vec.At(y, 0), b, v)
		VMOVUPS(v, vec.At(dst, 0))
		for _, pointer := range []reg.Register{dst, x, y} {
			ADDQ(vec.Imm(w.Bytes), pointer)
		}
	})
	vec.Return()
}
