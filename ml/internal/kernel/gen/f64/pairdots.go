package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func pairDots(w vec.Width) {
	w.Function("pairDots", "func(dots, sums []float64, pairRows []uint8, pairUnits []int32, rows, units []float64, stride, cols int)",
		"equals pairDotsGo:", "",
		"\tfor p, row := range pairRows {",
		"\t\tunit := pairUnits[p/PairGroup]",
		"\t\tdots[p] = 0",
		"\t\tfor j := range cols {",
		"\t\t\tdots[p] += rows[row*stride+j] * units[unit*stride+j]",
		"\t\t}",
		"\t\tsums[unit*lanes+p%lanes] += dots[p]",
		"\t}")
	file := w.File()
	products, halves, weights, spare := file.Take(pairGroup), file.Take(pairGroup/2), file.One(), file.One()
	stride := vec.Spill(vec.Bytes("stride", 8))
	pairs, dots := newPairCursor(), vec.Pointer("dots")

	multiply := func(label string) {
		rows := pairs.rowAddresses(stride)
		unit := pairs.unitAddress(0, "units", stride)
		eachVector(w, label, append(rows, unit), func(offset int) {
			step := VFMADD231PD
			if offset == 0 {
				step = VMULPD
			}
			VMOVUPD(vec.At(unit, offset), weights)
			for p, row := range rows {
				step(vec.At(row, offset), weights, products[p])
			}
		})
		pairs.advance()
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
		sum := pairs.unitAddress(groupsBack, "sums", vec.Copy(vec.Imm(w.Bytes)))
		VMOVUPD(vec.At(sum, 0), spare)
		addAll(parts, spare)
		VMOVUPD(spare, vec.At(sum, 0))
	}

	// Adding up lanes is a long chain, so it runs beside the next group's products.
	multiply("first")
	Label("group")
	CMPQ(pairs.rows, pairs.end)
	JE(LabelRef("last"))
	halve()
	multiply("next")
	finish(2)
	JMP(LabelRef("group"))
	Label("last")
	halve()
	finish(1)
	vec.Return()
}
