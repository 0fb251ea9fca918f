package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func addPairs(w vec.Width) {
	w.Function("addPairs", "func(units, factors []float64, pairRows []uint8, pairUnits []int32, rows []float64, unitStride, rowStride, cols int)",
		"equals addPairsGo:", "",
		"\tfor p, row := range pairRows {",
		"\t\tunit := pairUnits[p/PairGroup]",
		"\t\tfor j := range cols {",
		"\t\t\tunits[unit*unitStride+j] += factors[p] * rows[row*rowStride+j]",
		"\t\t}",
		"\t}")
	file := w.File()
	held, chains := file.Take(pairGroup), file.Take(2)
	unitStride, rowStride := vec.Spill(vec.Bytes("unitStride", 8)), vec.Spill(vec.Bytes("rowStride", 8))
	pairs, factors := newPairCursor(), vec.Pointer("factors")

	Label("group")
	rows := pairs.rowAddresses(rowStride)
	unit := pairs.unitAddress(0, "units", unitStride)
	for p, factor := range held {
		VBROADCASTSD(vec.At(factors, 8*p), factor)
	}
	eachVector(w, "columns", append(rows, unit), func(offset int) {
		for p, row := range rows {
			step := VFMADD231PD
			if p < len(chains) {
				step = VMULPD
			}
			step(vec.At(row, offset), held[p], chains[p%len(chains)])
		}
		// The unit's row comes last: the group before has only just stored it.
		VADDPD(chains[1], chains[0], chains[0])
		VADDPD(vec.At(unit, offset), chains[0], chains[0])
		VMOVUPD(chains[0], vec.At(unit, offset))
	})
	ADDQ(vec.Imm(8*pairGroup), factors)
	pairs.advance()
	CMPQ(pairs.rows, pairs.end)
	JNE(LabelRef("group"))
	vec.Return()
}
