package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func weigh(w vec.Width) {
	w.Function("weigh", "func(sums, m, weights []float64, stride int, keptBits uint64)",
		"equals weighGo:", "",
		"\tfor i := range sums {",
		"\t\tsums[i] = 0",
		"\t\tfor j, weight := range weights {",
		"\t\t\tsums[i] += (m[i*stride+j] & keptBits) * weight",
		"\t\t}",
		"\t}")
	file := w.File()
	kept, v, sum := file.One(), file.One(), file.One()
	VBROADCASTSD(vec.Address("keptBits"), kept)
	sums, row, stride := vec.Pointer("sums"), vec.Pointer("m"), vec.Bytes("stride", 8)
	vec.Loop("row", vec.Len("sums"), 1, func() {
		values, weights := vec.Copy(row), vec.Pointer("weights")
		w.Zero(sum)
		vec.Loop("column", vec.Len("weights"), lanes(w), func() {
			VANDPD(vec.At(values, 0), kept, v)
			VFMADD231PD(vec.At(weights, 0), v, sum)
			ADDQ(vec.Imm(w.Bytes), values)
			ADDQ(vec.Imm(w.Bytes), weights)
		})
		if w.Wide() {
			VEXTRACTF64X4(U8(1), sum, v.AsY())
			VADDPD(v.AsY(), sum.AsY(), sum.AsY())
		}
		VEXTRACTF128(U8(1), sum.AsY(), v.AsX())
		VADDPD(v.AsX(), sum.AsX(), sum.AsX())
		VHADDPD(sum.AsX(), sum.AsX(), sum.AsX())
		VMOVSD(sum.AsX(), vec.At(sums, 0))
		ADDQ(vec.Imm(8), sums)
		ADDQ(stride, row)
	})
	vec.Return()
}
