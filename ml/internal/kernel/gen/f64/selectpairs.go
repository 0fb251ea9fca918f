package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

// Predicates of VCMPPS and VCMPPD.
const (
	notGreaterThan = 0x1a
	greaterOrEqual = 0x1d
	greaterThan    = 0x1e
)

const inEveryByte = 0x0101010101010101

// A selector holds the state of the selectPairs kernel.
type selector struct {
	vec.Width
	out, count              reg.Register
	signs, one, chosen      reg.VecPhysical
	magnitudes, noSign, low reg.VecPhysical // low is the least magnitude so far, as an integer
}

func selectPairs(w vec.Width) {
	w.Function("selectPairs", "func(pairRows []uint8, pairUnits, units []int32, doubts []bool, signs []float32, stride, rows int) (count int, doubt bool)",
		"equals selectPairsGo:", "",
		"\tfor i, unit := range units {",
		"\t\tdoubts[i] = false",
		"\t\tfor row, sign := range signs[i*stride:][:rows] {",
		"\t\t\tif sign > 1 {",
		"\t\t\t\tpairRows[count], pairUnits[count/PairGroup], count = row, unit, count+1",
		"\t\t\t} else if sign >= -1 {",
		"\t\t\t\tdoubts[i], doubt = true, true",
		"\t\t\t}",
		"\t\t}",
		"\t\tfor count%PairGroup != 0 {",
		"\t\t\tpairRows[count], count = stride, count+1",
		"\t\t}",
		"\t}")
	singles := w.Bytes / 4
	file := w.File()
	s := selector{
		Width: w, out: vec.Pointer("pairRows"), count: vec.Copy(vec.Imm(0)),
		signs: file.One(), one: file.One(), chosen: file.One(),
		magnitudes: file.One(), noSign: file.One(), low: file.One(),
	}
	unit, units := file.One(), vec.Pointer("units")
	constants := vec.Table("selectConstants"+w.Name, U32(math.Float32bits(1)), math.MaxInt32)
	for i, r := range []reg.VecPhysical{s.one, s.noSign} {
		VPBROADCASTD(constants.Offset(4*i), r)
	}
	spareRows := vec.Copy(U64(inEveryByte))
	IMULQ(vec.Int("stride"), spareRows)
	filler := vec.Spill(spareRows)
	unitSigns, doubts, stride := vec.Pointer("signs"), vec.Pointer("doubts"), vec.Spill(vec.Bytes("stride", 4))
	doubt, anyDoubt := GP8(), GP8()
	MOVB(U8(0), anyDoubt)
	restart, keep := s.newKeep(file)

	vec.Loop("unit", vec.Spill(vec.Len("doubts")), 1, func() {
		// The unit marks as many groups as it could have, and the next overwrites the rest.
		VPBROADCASTD(vec.At(units, 0), unit)
		groups := vec.Copy(s.count)
		SHRQ(U8(1), groups) // four bytes for eight pairs
		ADDQ(vec.Pointer("pairUnits"), groups)
		for at := 0; at < 4*maxPairRows/pairGroup; at += w.Bytes {
			VMOVUPS(unit, vec.At(groups, at))
		}
		signs := vec.Copy(unitSigns)
		restart()
		VMOVAPS(s.noSign, s.low)
		vec.Loop("rows", vec.Int("rows"), 2*singles, func() {
			for v := range 2 {
				VMOVUPS(vec.At(signs, v*w.Bytes), s.signs)
				keep()
				VANDPS(s.noSign, s.signs, s.magnitudes)
				VPMINSD(s.magnitudes, s.low, s.low)
			}
			ADDQ(vec.Imm(2*w.Bytes), signs)
		})
		MOVQ(vec.Copy(filler), s.end())
		ADDQ(vec.Imm(pairGroup-1), s.count)
		ANDQ(I8(-pairGroup), s.count)
		s.testDoubt()
		SETNE(doubt)
		MOVB(doubt, vec.At(doubts, 0))
		ORB(doubt, anyDoubt)
		INCQ(doubts)
		ADDQ(stride, unitSigns)
		ADDQ(vec.Imm(4), units)
	})
	Store(s.count, Return("count"))
	Store(anyDoubt, Return("doubt"))
	vec.Return()
}

func (s selector) end() Mem { return vec.At(s.out, 0).Idx(s.count, 1) }

// newKeep returns a function that goes back to row 0, and one that appends
// the rows of s.signs that are above 1 and moves past them.
func (s selector) newKeep(file *vec.File) (restart, keep func()) {
	bits := GP64()
	advance := func() {
		POPCNTQ(bits, bits)
		ADDQ(bits, s.count)
	}
	if s.Wide() {
		var numbers []U32
		for row := range 17 {
			numbers = append(numbers, U32(row))
		}
		table, rows, step := vec.Table("rowNumbers", numbers...), file.One(), file.One()
		VPBROADCASTD(table.Offset(4*16), step)
		return func() { VMOVUPS(table, rows) }, func() {
			mask := K()
			VCMPPS(U8(greaterThan), s.one, s.signs, mask)
			s.Zero(s.chosen) // or Zen waits for the register's old value
			VPCOMPRESSD_Z(rows, mask, s.chosen)
			VPMOVDB(s.chosen, s.chosen.AsX())
			VMOVUPS(s.chosen.AsX(), s.end())
			VPADDD(step, rows, rows)
			KMOVW(mask, bits.As32())
			advance()
		}
	}
	// AVX2 cannot compress, so a table lists the set bits of every mask, a byte each.
	places := make([]U64, 256)
	for mask := range places {
		for bit := 7; bit >= 0; bit-- {
			if mask>>bit&1 == 1 {
				places[mask] = places[mask]<<8 | U64(bit)
			}
		}
	}
	table, firstRow, step := GP64(), GP64(), vec.Copy(U64(8*inEveryByte))
	LEAQ(vec.Table("setBits", places...), table)
	return func() { MOVQ(vec.Imm(0), firstRow) }, func() {
		VCMPPS(U8(greaterThan), s.one, s.signs, s.chosen)
		VMOVMSKPS(s.chosen, bits.As32())
		rows := vec.Copy(vec.At(table, 0).Idx(bits, 8))
		ADDQ(firstRow, rows)
		MOVQ(rows, s.end())
		ADDQ(step, firstRow)
		advance()
	}
}

// testDoubt clears the zero flag if a magnitude was not above 1.
func (s selector) testDoubt() {
	if s.Wide() {
		mask := K()
		VCMPPS(U8(notGreaterThan), s.one, s.low, mask)
		KORTESTW(mask, mask)
		return
	}
	VCMPPS(U8(notGreaterThan), s.one, s.low, s.low)
	VTESTPS(s.low, s.low)
}
