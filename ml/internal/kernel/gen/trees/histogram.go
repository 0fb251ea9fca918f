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
	// The count stays in memory, for want of a register.
	vec.Loop("rows", vec.Address("n"), group, func() {
		for i := range group {
			row, sum := GP64(), vec.Copy(vec.At(sums, 8*i))
			MOVWQZX(vec.At(rows, 2*i), row)
			later := vec.Copy(vec.Address("ahead"))
			ADDQ(row, later)
			PREFETCHT1(operand.Mem{Base: columns[i], Index: later, Scale: 1})
			// All loads come before the stores, which the processor cannot tell from them in time.
			bins := [group]reg.Register{GP64(), GP64(), GP64(), row}
			for j, bin := range bins {
				MOVBQZX(operand.Mem{Base: columns[j], Index: row, Scale: 1}, bin)
			}
			for j, bin := range bins {
				ADDQ(sum, operand.Mem{Base: cells[j], Index: bin, Scale: 8})
			}
		}
		step(2*group, rows)
		step(8*group, sums)
	})
	RET()
}
