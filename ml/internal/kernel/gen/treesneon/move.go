package main

import . "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"

// moveRows keeps a tile's leaves in registers through all the moves.
func moveRows() {
	const tile = 256
	Function("moveRows", "func(leaves, bins *uint8, rows, stride int, moves *uint32, count int)", "equals moveRowsGo, for whole tiles and at least one move.", func() {
		out, bins, stride := Int("leaves"), Int("bins"), Int("stride")
		Loop(Int("rows"), tile, func() {
			leaves, move := NewVs(tile/VectorBytes), Int("moves")
			Load(out, leaves...)
			Loop(Int("count"), 1, func() {
				column, from, to, low, span, inside, moved := NewR(), NewV(), NewV(), NewV(), NewV(), NewV(), NewV()
				Op("MOVWU.P 4(%v), %v", move, column)
				Op("MADD %v, %v, %v, %[3]v", stride, bins, column)
				for _, field := range []V{from, to, low, span} {
					Int8.LoadSpread(field, move)
				}
				for _, leaf := range leaves {
					Load(column, inside)
					Advance(VectorBytes, column)
					Int8.Op("VSUB", inside, inside, low)
					Int8.AtLeastUnsigned(inside, span, inside)
					Int8.Op("VCMEQ", moved, leaf, from)
					Bitwise("VAND", moved, moved, inside)
					Insert(leaf, to, moved)
				}
			})
			Store(out, leaves...)
			Advance(tile, out, bins)
		})
	})
}
