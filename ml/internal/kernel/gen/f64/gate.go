package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func gate(w vec.Width) {
	w.Function("gate", "func(values, gates []float64)",
		"equals gateGo:", "",
		"\tfor i := range values {",
		"\t\tif !(gates[i] >= 0) {",
		"\t\t\tvalues[i] = 0",
		"\t\t}",
		"\t}")
	file := w.File()
	zero, v := file.One(), file.One()
	w.Zero(zero)
	values, gates := vec.Pointer("values"), vec.Pointer("gates")
	vec.Loop("next", vec.Len("values"), lanes(w), func() {
		VMOVUPD(vec.At(gates, 0), v)
		if w.Wide() {
			open := K()
			VCMPPD(U8(greaterOrEqual), zero, v, open)
			VMOVUPD_Z(vec.At(values, 0), open, v)
		} else {
			VCMPPD(U8(greaterOrEqual), zero, v, v)
			VANDPD(vec.At(values, 0), v, v)
		}
		VMOVUPD(v, vec.At(values, 0))
		ADDQ(vec.Imm(w.Bytes), values)
		ADDQ(vec.Imm(w.Bytes), gates)
	})
	vec.Return()
}
