package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func softmax(w vec.Width) {
	w.Function("softmax", "func(m *float32, stride, rows, cols int, lowest, offset float32)",
		"equals, for a lowest of at least -87:", "",
		"\tfor j := range cols {",
		"\t\ttop, sum := m[j], float32(0)",
		"\t\tfor i := range rows {",
		"\t\t\ttop = max(top, m[i*stride+j])",
		"\t\t}",
		"\t\tfor i := range rows {",
		"\t\t\tm[i*stride+j] = exp(max(m[i*stride+j]-top, lowest))",
		"\t\t\tsum += m[i*stride+j]",
		"\t\t}",
		"\t\tfor i := range rows {",
		"\t\t\tm[i*stride+j] = m[i*stride+j]/sum - offset",
		"\t\t}",
		"\t}")
	file := w.File()
	exp := newExponential(w, file)
	lowest, offset := scalar(file, "lowest"), scalar(file, "offset")
	top, sum, v := file.One(), file.One(), file.One()
	m, stride := vec.Int("m"), vec.Bytes("stride", floatBytes)
	eachRow := func(label string, body func(cell Mem)) {
		row := vec.Copy(m)
		vec.Loop(label, vec.Int("rows"), 1, func() {
			body(vec.At(row, 0))
			ADDQ(stride, row)
		})
	}
	vec.Loop("columns", vec.Int("cols"), lanes(w), func() {
		VMOVUPS(vec.At(m, 0), top)
		eachRow("top", func(cell Mem) { VMAXPS(cell, top, top) })
		w.Zero(sum)
		eachRow("exp", func(cell Mem) {
			VMOVUPS(cell, v)
			VSUBPS(top, v, v)
			VMAXPS(v, lowest, v) // in this order a NaN survives
			exp.apply(v)
			VADDPS(v, sum, sum)
			VMOVUPS(v, cell)
		})
		VDIVPS(sum, exp.one(), sum)
		eachRow("divide", func(cell Mem) {
			VMOVUPS(cell, v)
			VFMSUB213PS(offset, sum, v)
			VMOVUPS(v, cell)
		})
		ADDQ(vec.Imm(w.Bytes), m)
	})
	vec.Return()
}

// An exponential splits x·log₂e into a whole n and a fraction f within ±½. It
// builds 2ⁿ from its bits, and takes 2ᶠ from a Taylor series that is off by 2
// in 10⁷ at most.
type exponential struct {
	rounder, log2e, power, series reg.VecPhysical
	terms                         []reg.VecPhysical
}

func newExponential(w vec.Width, file *vec.File) exponential {
	const degree = 6
	// Adding this rounds to a whole number, and leaves it in the low bits with
	// the bias of a float32's exponent.
	const rounder = 0x1.8p23 + 127
	bits := []U32{U32(math.Float32bits(rounder)), U32(math.Float32bits(math.Log2E))}
	for k, term := 0, 1.0; k <= degree; k++ {
		bits = append(bits, U32(math.Float32bits(float32(term))))
		term *= math.Ln2 / float64(k+1)
	}
	table, constants := vec.Table("exponential"+w.Name, bits...), file.Take(len(bits))
	for i, r := range constants {
		VBROADCASTSS(table.Offset(i*floatBytes), r)
	}
	return exponential{rounder: constants[0], log2e: constants[1], terms: constants[2:], power: file.One(), series: file.One()}
}

func (e exponential) one() reg.VecPhysical { return e.terms[0] }

// apply replaces x by eˣ.
func (e exponential) apply(x reg.VecPhysical) {
	VMOVAPS(e.rounder, e.power)
	VFMADD231PS(e.log2e, x, e.power)
	VSUBPS(e.rounder, e.power, e.series) // n
	VFMSUB213PS(e.series, e.log2e, x)    // f
	VPSLLD(U8(23), e.power, e.power)
	last := len(e.terms) - 1
	VMOVAPS(e.terms[last], e.series)
	for k := last - 1; k >= 0; k-- {
		VFMADD213PS(e.terms[k], x, e.series)
	}
	VMULPS(e.power, e.series, x)
}
