package main

import (
	"fmt"
	"slices"

	. "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"
)

const inEveryByte = 0x0101010101010101

// selectTable has, for every mask of eight rows, the numbers of those rows, a byte each. After
// those come eight weights of 16 bits, whose sum over some rows is their mask plus 256 times their count.
func selectTable() []uint64 {
	table := make([]uint64, 256+2)
	for bit := 7; bit >= 0; bit-- {
		for mask := range 256 {
			if mask>>bit&1 == 1 {
				table[mask] = table[mask]<<8 | uint64(bit)
			}
		}
		table[256+bit/4] |= (256 + 1<<bit) << (16 * (bit % 4))
	}
	return table
}

func selectPairs() {
	kernel("selectPairs", "func(pairRows []uint8, pairUnits, units []int32, doubts []bool, signs []float32, stride, rows int) (count int, doubt bool)", func() {
		table, weights, one := Table("setBits", selectTable()), NewV(), Single.Constant(1)
		at := Copy(table)
		Advance(8*256, at)
		Load(at, weights)
		out, count, anyDoubt := Pointer("pairRows"), Copy("$0"), Copy("$0")
		units, doubts, unitSigns, stride := Pointer("units"), Pointer("doubts"), Pointer("signs"), Single.Bytes("stride")
		spareRows, step := Copy(fmt.Sprint("$", inEveryByte)), Copy(fmt.Sprint("$", 8*inEveryByte))
		Op("MUL %v, %v", Int("stride"), spareRows)
		end := fmt.Sprintf("(%v)(%v)", out, count)

		Loop(Len("doubts"), 1, func() {
			// The unit marks as many groups as it could have, and the next overwrites the rest.
			groups := Pointer("pairUnits")
			Op("ADD %v>>1, %v", count, groups) // four bytes for eight pairs
			Store(groups, slices.Repeat([]V{Single.Broadcast(At(units, 0))}, maxPairRows/pairGroup/Single.Lanes())...)

			signs, firstRow, doubtful, found := Copy(unitSigns), Copy("$0"), Zeros(1)[0], NewR()
			Loop(Int("rows"), 8, func() {
				v, within, rows := NewVs(2), NewV(), NewR()
				Load(signs, v...)
				for _, sign := range v {
					Single.AtLeastAsLarge(within, one, sign)
					Bitwise("VORR", doubtful, doubtful, within)
					Single.Greater(sign, sign, one)
				}
				Op("VUZP1 %v.H8, %v.H8, %[2]v.H8", v[1], v[0])
				Bitwise("VAND", v[0], v[0], weights)
				Op("VADDV %v.H8, %[1]v", v[0])
				Op("VMOV %v.H[0], %v", v[0], found)
				Op("AND $255, %v, %v", found, rows)
				Op("MOVD (%v)(%v<<3), %[2]v", table, rows)
				Op("ADD %v, %v", firstRow, rows)
				Op("MOVD %v, %s", rows, end)
				Op("ADD %v>>8, %v", found, count)
				Op("ADD %v, %v", step, firstRow)
				Advance(2*VectorBytes, signs)
			})
			Op("MOVD %v, %s", spareRows, end)
			Advance(pairGroup-1, count)
			Op("AND $%d, %v", -pairGroup, count)

			Op("VADDV %s, %v", Single.Of(doubtful), doubtful)
			Op("VMOV %v.S[0], %v", doubtful, found)
			Op("LSR $31, %v", found) // The sum of the masks is 0, or from −1 to −4.
			Op("MOVB %v, %s", found, At(doubts, 0))
			Op("ORR %v, %v", found, anyDoubt)
			Advance(1, doubts)
			Advance(4, units)
			Op("ADD %v, %v", stride, unitSigns)
		})
		Op("MOVD %v, %s", count, Result("count"))
		Op("MOVB %v, %s", anyDoubt, Result("doubt"))
	})
}
