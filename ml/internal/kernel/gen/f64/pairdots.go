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
	products, halves, weights, spare := file.Take(pairGroup), file.Take(pairGroup/2), file.One(), file.One()
	stride, cols := vec.Spill(vec.Bytes("stride", 8)), vec.Int("cols")
	groups, dots, pairs := vec.Spill(vec.Len("pairs")), vec.Pointer("dots"), vec.Pointer("pairs")

	multiply := func(label string) {
		rows := rowAddresses(pairs, stride)
		unit := unitAddress(pairs, "units", stride)
		eachVector(w, label, cols, append(rows, unit), func(offset int) {
			step := VFMADD231PD
			if offset == 0 {
				step = VMULPD
			}
			VMOVUPD(vec.At(unit, offset), weights)
			for p, row := range rows {
				step(vec.At(row, offset), weights, products[p])
			}
		})
		ADDQ(vec.Imm(4*pairGroup), pairs)
	}
	halve := func() {
		for i, half := range halves {
			sumPieces(w, 1, products[2*i], products[2*i+1], spare, half)
		}
	}
	// finish completes the group that lies so many before the next.
	finish := func(groupsBack int) {
		parts := halves
		for piece := 2; piece < lanes(w); piece *= 2 {
			for i := range len(parts) / 2 {
				sumPieces(w, piece, parts[2*i], parts[2*i+1], spare, parts[i])
			}
			parts = parts[:len(parts)/2]
		}
		for i, part := range parts {
			VMOVUPD(part, vec.At(dots, i*w.Bytes))
		}
		ADDQ(vec.Imm(8*pairGroup), dots)
		sum := unitOf(vec.At(pairs, -4*pairGroup*groupsBack))
		IMUL3Q(vec.Imm(w.Bytes), sum, sum)
		ADDQ(vec.Pointer("sums"), sum)
		VMOVUPD(vec.At(sum, 0), spare)
		addAll(parts, spare)
		VMOVUPD(spare, vec.At(sum, 0))
	}

	// Adding up lanes is a long chain, so it runs beside the next group's products.
	multiply("first")
	SUBQ(vec.Imm(pairGroup), groups)
	JZ(LabelRef("last"))
	vec.Loop("group", groups, pairGroup, func() {
		halve()
		multiply("next")
		finish(2)
	})
	Label("last")
	halve()
	finish(1)
	vec.Return()
}

// eachVector runs body for every vector of so many columns, with its offset
// from the pointers. Only the first has the offset 0. The loop is unrolled,
// since it is mostly short and moving the pointers would cost as much as body.
func eachVector(w vec.Width, label string, cols reg.Register, pointers []reg.Register, body func(offset int)) {
	const unrolled = 8
	left := vec.Copy(cols)
	body(0)
	Label(label)
	for v := 1; v <= unrolled; v++ {
		SUBQ(vec.Imm(lanes(w)), left)
		JZ(LabelRef(label + "_done"))
		body(v * w.Bytes)
	}
	for _, pointer := range pointers {
		ADDQ(vec.Imm(unrolled*w.Bytes), pointer)
	}
	JMP(LabelRef(label))
	Label(label + "_done")
}

// rowAddresses returns where a group of pairs has its rows in the parameter rows.
func rowAddresses(pairs reg.Register, stride Mem) (rows []reg.Register) {
	held, first := vec.Copy(stride), vec.Pointer("rows")
	for p := range pairGroup {
		row := GP64()
		MOVBQZX(vec.At(pairs, 4*p), row)
		IMULQ(held, row)
		ADDQ(first, row)
		rows = append(rows, row)
	}
	return rows
}

// unitOf returns the unit that a group of pairs shares.
func unitOf(group Mem) reg.Register {
	unit := GP64()
	MOVL(group, unit.As32())
	SHRQ(U8(8), unit)
	return unit
}

// unitAddress returns the address of that unit's row in a matrix parameter.
func unitAddress(pairs reg.Register, matrix string, stride Mem) reg.Register {
	address := unitOf(vec.At(pairs, 0))
	IMULQ(stride, address)
	ADDQ(vec.Pointer(matrix), address)
	return address
}
