package main

import . "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"

// pickRows tests 16 leaves at once, and writes the rows of each 8 with one store.
func pickRows() {
	Function("pickRows", "func(picked *uint16, leaves *uint8, rows int, wanted *[32]uint8, places *[256][8]uint16) (n int)",
		"equals pickRowsGo, for whole vectors. places lists the set bits of each byte.", func() {
			picked, leaves, places, n := Int("picked"), Int("leaves"), Int("places"), Copy("$0")
			bitOf, lowThree, eights, row := Double.Bits(0x8040201008040201), f.Bits(0x07070707), f.Bits(0x00080008), Zeros(1)[0]
			wanted := NewVs(2)
			Load(Int("wanted"), wanted...)
			Loop(Int("rows"), VectorBytes, func() {
				leaf, masks, counts, rows, scalar := NewV(), NewV(), NewV(), NewV(), NewR()
				Load(leaves, leaf)
				Int8.ShiftRight(masks, leaf, 3)
				Op("VTBL %s, [%s, %s], %[1]s", Int8.Of(masks), Int8.Of(wanted[0]), Int8.Of(wanted[1]))
				Bitwise("VAND", leaf, leaf, lowThree)
				Op("VTBL %s, [%s], %[1]s", Int8.Of(leaf), Int8.Of(bitOf))
				Int8.Op("VCMTST", masks, masks, leaf)
				// Three rounds of adding neighbours gather each 8 answers into the bits of one byte.
				Bitwise("VAND", masks, masks, bitOf)
				for range 3 {
					Int8.Op("VADDP", masks, masks, masks)
				}
				Op("VCNT %s, %s", Int8.Of(masks), Int8.Of(counts))
				for half := range 2 {
					Op("VMOV %s, %v", Int8.Lane(masks, half), scalar)
					Op("ADD %v<<4, %v, %[1]v", scalar, places)
					Load(scalar, rows)
					Int16.Op("VADD", rows, rows, row)
					Int16.Op("VADD", row, row, eights)
					Op("ADD %v<<1, %v, %v", n, picked, scalar)
					Store(scalar, rows)
					Op("VMOV %s, %v", Int8.Lane(counts, half), scalar)
					Op("ADD %v, %v", scalar, n)
				}
				Advance(VectorBytes, leaves)
			})
			Op("MOVD %v, %s", n, Result("n"))
		})
}
