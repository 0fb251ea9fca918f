package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

// moveRows keeps a tile's leaves in registers through all the moves.
func moveRows() {
	const tile, moveBytes = 256, 8
	avx2.Function("moveRows", "func(leaves, bins *uint8, rows, stride int, moves *uint32, count int)",
		"equals moveRowsGo, for whole tiles and at least one move.")
	file := avx2.File()
	leaves := file.Take(tile / avx2.Bytes)
	from, to, low, span, outside, moved := file.One(), file.One(), file.One(), file.One(), file.One(), file.One()
	highest := broadcast(file, vec.Table("highestByte", operand.U32(0x7f7f7f7f)))
	out, bins, stride := vec.Int("leaves"), vec.Int("bins"), vec.Int("stride")
	vec.Loop("tiles", vec.Int("rows"), tile, func() {
		for i, leaf := range leaves {
			VMOVDQU(vec.At(out, i*avx2.Bytes), leaf)
		}
		move := vec.Int("moves")
		vec.Loop("moves", vec.Int("count"), 1, func() {
			column := GP64()
			MOVL(vec.At(move, 0), column.As32())
			IMULQ(stride, column)
			ADDQ(bins, column)
			for i, field := range []operand.Op{from, to, low, span} {
				VPBROADCASTB(vec.At(move, 4+i), field)
			}
			VPADDB(highest, low, low)
			VPSUBB(span, highest, span)
			for i, leaf := range leaves {
				// For bytes without a sign, bin-low <= span is (low+127)-bin >= 127-span with one.
				VPSUBB(vec.At(column, i*avx2.Bytes), low, outside)
				VPCMPGTB(outside, span, outside)
				VPCMPEQB(from, leaf, moved)
				VPANDN(moved, outside, moved)
				VPBLENDVB(moved, to, leaf, leaf)
			}
			step(moveBytes, move)
		})
		for i, leaf := range leaves {
			VMOVDQU(leaf, vec.At(out, i*avx2.Bytes))
		}
		step(tile, out, bins)
	})
	vec.Return()
}
