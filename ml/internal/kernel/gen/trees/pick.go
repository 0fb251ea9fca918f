package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

// pickRows tests 32 leaves at once, and writes the rows of each 8 with one store.
func pickRows() {
	const bitOfEachByte = operand.U64(0x8040201008040201)
	bits := vec.Table("bits", bitOfEachByte, bitOfEachByte, bitOfEachByte, bitOfEachByte)
	lowThree, lowFour, eights := integers("lowThree", 0x07070707), integers("lowFour", 0x0f0f0f0f), integers("eights", 0x00080008)

	avx2.Function("pickRows", "func(picked *uint16, leaves *uint8, rows int, wanted *[32]uint8, places *[256][8]uint16) int",
		"equals pickRowsGo, for whole vectors. places lists the set bits of each byte.")
	file := avx2.File()
	lower, upper, bitOf, leaf, a, b, row := file.One(), file.One(), file.One(), file.One(), file.One(), file.One(), file.One()
	picked, leaves, wanted, places, n := vec.Int("picked"), vec.Int("leaves"), vec.Int("wanted"), vec.Int("places"), GP64()
	VBROADCASTI128(vec.At(wanted, 0), lower)
	VBROADCASTI128(vec.At(wanted, 16), upper)
	VMOVDQU(bits, bitOf)
	avx2.Zero(row)
	XORQ(n, n)
	vec.Loop("rows", vec.Int("rows"), avx2.Bytes, func() {
		VMOVDQU(vec.At(leaves, 0), leaf)
		VPSRLW(operand.U8(3), leaf, a)
		VPAND(lowFour, a, a)
		VPSHUFB(a, upper, b)
		VPSHUFB(a, lower, a)
		VPBLENDVB(leaf, b, a, a)
		VPAND(lowThree, leaf, b)
		VPSHUFB(b, bitOf, b)
		VPAND(b, a, a)
		VPCMPEQB(b, a, a)
		mask := GP32()
		VPMOVMSKB(a, mask)
		for range avx2.Bytes / 8 {
			eight, count := GP64(), GP64()
			MOVBQZX(mask.As8(), eight)
			SHRL(operand.U8(8), mask)
			POPCNTQ(eight, count)
			ADDQ(eight, eight)
			VPADDW(operand.Mem{Base: places, Index: eight, Scale: 8}, row.AsX(), a.AsX())
			VMOVDQU(a.AsX(), operand.Mem{Base: picked, Index: n, Scale: 2})
			VPADDW(eights, row.AsX(), row.AsX())
			ADDQ(count, n)
		}
		step(avx2.Bytes, leaves)
	})
	Store(n, ReturnIndex(0))
	vec.Return()
}
