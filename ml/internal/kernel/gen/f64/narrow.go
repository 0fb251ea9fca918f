package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func narrow(w vec.Width) {
	w.Function("narrow", "func(dst []float32, panel []float64, dstStride int)",
		"equals narrowGo:", "",
		"\tfor i, v := range panel {",
		"\t\tdst[i/PanelRows*dstStride+i%PanelRows] = float32(v)",
		"\t}")
	dst, panel, stride := vec.Pointer("dst"), vec.Pointer("panel"), vec.Bytes("dstStride", 4)
	half := w.File().One()
	vec.Loop("feature", vec.Len("panel"), panelRows, func() {
		for v := range panelRows / lanes(w) {
			storeNarrow(w, vec.At(panel, v*w.Bytes), half, vec.At(dst, v*w.Bytes/2))
		}
		ADDQ(vec.Imm(8*panelRows), panel)
		ADDQ(stride, dst)
	})
	vec.Return()
}

func narrowScaled(w vec.Width) {
	w.Function("narrowScaled", "func(dst []float32, src, scales []float64, cols int)",
		"equals narrowScaledGo:", "",
		"\tfor i := range len(scales) * cols {",
		"\t\tdst[i] = float32(src[i] * scales[i/cols])",
		"\t}")
	file := w.File()
	scale, v := file.One(), file.One()
	dst, src, scales := vec.Pointer("dst"), vec.Pointer("src"), vec.Pointer("scales")
	vec.Loop("row", vec.Len("scales"), 1, func() {
		VBROADCASTSD(vec.At(scales, 0), scale)
		vec.Loop("column", vec.Int("cols"), lanes(w), func() {
			VMULPD(vec.At(src, 0), scale, v)
			storeNarrow(w, v, v, vec.At(dst, 0))
			ADDQ(vec.Imm(w.Bytes), src)
			ADDQ(vec.Imm(w.Bytes/2), dst)
		})
		ADDQ(vec.Imm(8), scales)
	})
	vec.Return()
}

// storeNarrow rounds a vector to float32, by way of a spare register.
func storeNarrow(w vec.Width, from Op, spare reg.VecPhysical, to Mem) {
	if w.Wide() {
		VCVTPD2PS(from, spare.AsY())
		VMOVUPS(spare.AsY(), to)
	} else {
		VCVTPD2PSY(from, spare.AsX())
		VMOVUPS(spare.AsX(), to)
	}
}
