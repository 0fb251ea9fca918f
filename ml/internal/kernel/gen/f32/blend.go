package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func blend(w vec.Width) {
	w.Function("blend", "func(dst, x, y *float32, n int, a, b float32)",
		"equals", "",
		"\tfor i := range n {",
		"\t\tdst[i] = a*x[i] + b*y[i]",
		"\t}")
	file := w.File()
	a, b, v := scalar(file, "a"), scalar(file, "b"), file.One()
	dst, x, y := vec.Int("dst"), vec.Int("x"), vec.Int("y")
	left := vec.Int("n")
	advance := func(bytes int) {
		for _, pointer := range []reg.Register{dst, x, y} {
			ADDQ(vec.Imm(bytes), pointer)
		}
	}
	while("vectors", left, lanes(w), func() {
		VMULPS(vec.At(x, 0), a, v)
		VFMADD231PS(vec.At(y, 0), b, v)
		VMOVUPS(v, vec.At(dst, 0))
		advance(w.Bytes)
	})
	// The rest is fused too, so that no result depends on its place in the slice.
	while("singles", left, 1, func() {
		VMULSS(vec.At(x, 0), a.AsX(), v.AsX())
		VFMADD231SS(vec.At(y, 0), b.AsX(), v.AsX())
		VMOVSS(v.AsX(), vec.At(dst, 0))
		advance(floatBytes)
	})
	vec.Return()
}
