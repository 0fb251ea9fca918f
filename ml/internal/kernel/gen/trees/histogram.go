package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

// accumulate uses no vector. It gains by keeping all its pointers in registers, and by fetching ahead.
func accumulate() {
	const group = 4
	avx2.Function("accumulate", "func(cells *[4]*[256]uint64, columns *[4]*[65536]uint8, rows *uint16, sums *uint64, n, ahead int)",
		"equals accumulateGo, for a multiple of 4 rows. It also prefetches the bins that lie so many bytes ahead.")
	pointers := func(param string) (all [group]reg.Register) {
		list := vec.Int(param)
		for i := range all {
			all[i] = vec.Copy(vec.At(list, 8*i))
		}
		return all
	}
	cells, columns := pointers("cells"), pointers("columns")
	rows, sums := vec.Int("rows"), vec.Int("sums")
	vec.Loop("rows", vec.Int("n"), group, func() {
		for i := range group {
			row, sum := GP64(), vec.Copy(vec.At(sums, 8*i))
			MOVWQZX(vec.At(rows, 2*i), row)
			for j := range group {
				bin := GP64()
				MOVBQZX(operand.Mem{Base: columns[j], Index: row, Scale: 1}, bin)
				ADDQ(sum, operand.Mem{Base: cells[j], Index: bin, Scale: 8})
			}
			ADDQ(vec.Address("ahead"), row)
			PREFETCHT1(operand.Mem{Base: columns[i], Index: row, Scale: 1})
		}
		step(2*group, rows)
		step(8*group, sums)
	})
	RET()
}
