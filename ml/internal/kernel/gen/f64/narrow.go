package main

import (
	. "github.com/mmcloughlin/avo/build"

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
			from, to := vec.At(panel, v*w.Bytes), vec.At(dst, v*w.Bytes/2)
			if w.Wide() {
				VCVTPD2PS(from, half.AsY())
				VMOVUPS(half.AsY(), to)
			} else {
				VCVTPD2PSY(from, half.AsX())
				VMOVUPS(half.AsX(), to)
			}
		}
		ADDQ(vec.Imm(8*panelRows), panel)
		ADDQ(stride, dst)
	})
	vec.Return()
}
