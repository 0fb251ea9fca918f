package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func pairDots(w vec.Width) {
	w.Function("pairDots", "func(dots, sums []float64, pairs []uint32, rows, units []float64, stride, cols int)",
		"equals pairDotsGo:", "",
		"\tfor p, pair := range pairs {",
		"\t\tunit, row := pair>>8, pair&255",
		"\t\tdots[p] = 0",
		"\t\tfor j := range cols {",
		"\t\t\tdots[p] += rows[row*stride+j] * units[unit*stride+j]",
		"\t\t}",
		"\t\tsums[unit*lanes+p%lanes] += dots[p]",
		"\t}")
	file := w.File()
	products, weights, spare := file.Take(pairGroup), file.One(), file.One()
	stride, groups := vec.Spill(vec.Bytes("stride", 8)), vec.Spill(vec.Len("pairs"))
	dots, pairs := vec.Pointer("dots"), vec.Pointer("pairs")

	vec.Loop("group", groups, pairGroup, func() {
		offsets := rowOffsets(pairs, stride)
		unit := unitAddress(pairs, "units", stride)
		rows := vec.Pointer("rows")
		step := func(combine func(...Op)) {
			VMOVUPD(vec.At(unit, 0), weights)
			for p, offset := range offsets {
				combine(vec.At(rows, 0).Idx(offset, 1), weights, products[p])
			}
			ADDQ(vec.Imm(w.Bytes), unit)
			ADDQ(vec.Imm(w.Bytes), rows)
		}
		step(VMULPD)
		cols := vec.Int("cols")
		SUBQ(vec.Imm(lanes(w)), cols)
		JZ(LabelRef("multiplied"))
		vec.Loop("columns", cols, lanes(w), func() { step(VFMADD231PD) })
		Label("multiplied")
		total := products[0]
		for p := 0; p < pairGroup; p += lanes(w) {
			sumEach(w, products[p:p+lanes(w)], spare)
			VMOVUPD(products[p], vec.At(dots, 8*p))
			if p > 0 {
				VADDPD(products[p], total, total)
			}
		}
		sum := unitOf(pairs)
		IMUL3Q(vec.Imm(w.Bytes), sum, sum)
		ADDQ(vec.Pointer("sums"), sum)
		VADDPD(vec.At(sum, 0), total, total)
		VMOVUPD(total, vec.At(sum, 0))
		ADDQ(vec.Imm(8*pairGroup), dots)
		ADDQ(vec.Imm(4*pairGroup), pairs)
	})
	vec.Return()
}

// rowOffsets returns where the rows of a group of pairs begin, in bytes.
func rowOffsets(pairs reg.Register, stride Mem) (offsets []reg.Register) {
	held := vec.Copy(stride)
	for p := range pairGroup {
		offset := GP64()
		MOVBQZX(vec.At(pairs, 4*p), offset)
		IMULQ(held, offset)
		offsets = append(offsets, offset)
	}
	return offsets
}

// unitOf returns the unit that a group of pairs shares.
func unitOf(pairs reg.Register) reg.Register {
	unit := GP64()
	MOVL(vec.At(pairs, 0), unit.As32())
	SHRQ(U8(8), unit)
	return unit
}

// unitAddress returns the address of that unit's row in a matrix parameter.
func unitAddress(pairs reg.Register, matrix string, stride Mem) reg.Register {
	address := unitOf(pairs)
	IMULQ(stride, address)
	ADDQ(vec.Pointer(matrix), address)
	return address
}
