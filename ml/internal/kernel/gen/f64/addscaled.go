package main

import (
	. "github.com/mmcloughlin/avo/build"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func addScaled(w vec.Width) {
	w.Function("addScaled", "func(dst, src []float64, factor float64)",
		"equals addScaledGo:", "",
		"\tfor i := range dst {",
		"\t\tdst[i] += factor * src[i]",
		"\t}")
	file := w.File()
	factor, v := file.One(), file.One()
	VBROADCASTSD(vec.Address("factor"), factor)
	dst, src := vec.Pointer("dst"), vec.Pointer("src")
	vec.Loop("next", vec.Len("dst"), lanes(w), func() {
		VMOVUPD(vec.At(dst, 0), v)
		VFMADD231PD(vec.At(src, 0), factor, v)
		VMOVUPD(v, vec.At(dst, 0))
		ADDQ(vec.Imm(w.Bytes), dst)
		ADDQ(vec.Imm(w.Bytes), src)
	})
	vec.Return()
}
