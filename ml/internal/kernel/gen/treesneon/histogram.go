package main

import . "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"

// accumulate uses no vector. It gains by fetching ahead.
func accumulate() {
	const group = 4
	Function("accumulate", "func(cells *[4]*[256]uint64, columns *[4]*[65536]uint8, rows *uint16, sums *uint64, n, ahead int)",
		"equals accumulateGo, for a multiple of 4 rows. It also prefetches the bins that lie so many bytes ahead.", func() {
			pointers := func(param string) (all [group]R) {
				list := Int(param)
				for i := range all {
					all[i] = Copy(At(list, 8*i))
				}
				return all
			}
			cells, columns := pointers("cells"), pointers("columns")
			rows, sums, ahead := Int("rows"), Int("sums"), Int("ahead")
			Loop(Int("n"), group, func() {
				row, sum, cell, bins := NewR(), NewR(), NewR(), [group]R{NewR(), NewR(), NewR(), NewR()}
				for i := range group {
					Op("MOVHU.P 2(%v), %v", rows, row)
					Op("MOVD.P 8(%v), %v", sums, sum)
					for j, bin := range bins {
						Op("MOVBU (%v)(%v), %v", columns[j], row, bin)
					}
					for j, bin := range bins {
						Op("MOVD (%v)(%v<<3), %v", cells[j], bin, cell)
						Op("ADD %v, %v", sum, cell)
						Op("MOVD %v, (%v)(%v<<3)", cell, cells[j], bin)
					}
					Op("ADD %v, %v", ahead, row)
					Op("ADD %v, %v", columns[i], row)
					Op("PRFM (%v), PLDL2KEEP", row)
				}
			})
		})
}
