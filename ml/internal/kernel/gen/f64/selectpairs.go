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

// A selector holds the state of the selectPairs kernel.
type selector struct {
	vec.Width
	out, count              reg.Register
	pairs                   reg.VecPhysical // of the current vector of signs
	signs, one, chosen      reg.VecPhysical
	magnitudes, noSign, low reg.VecPhysical // low is the least magnitude so far, as an integer
}

func selectPairs(w vec.Width) {
	w.Function("selectPairs", "func(pairs []uint32, doubts []bool, signs []float32, stride, rows int) (count int, doubt bool)",
		"equals selectPairsGo:", "",
		"\tfor unit := range doubts {",
		"\t\tdoubts[unit] = false",
		"\t\tfor row, sign := range signs[unit*stride:][:rows] {",
		"\t\t\tif sign > 1 {",
		"\t\t\t\tpairs[count], count = unit<<8|row, count+1",
		"\t\t\t} else if sign >= -1 {",
		"\t\t\t\tdoubts[unit], doubt = true, true",
		"\t\t\t}",
		"\t\t}",
		"\t\tfor count%PairGroup != 0 {",
		"\t\t\tpairs[count], count = unit<<8|stride, count+1",
		"\t\t}",
		"\t}")
	singles := w.Bytes / 4
	file := w.File()
	s := selector{
		Width: w, out: vec.Pointer("pairs"), count: vec.Copy(vec.Imm(0)),
		pairs: file.One(), signs: file.One(), one: file.One(), chosen: file.One(),
		magnitudes: file.One(), noSign: file.One(), low: file.One(),
	}
	firstPairs, filler, nextRows, nextUnit := file.One(), file.One(), file.One(), file.One()
	values := []U32{U32(math.Float32bits(1)), math.MaxInt32, U32(singles), 1 << 8}
	for row := range singles {
		values = append(values, U32(row))
	}
	constants := vec.Table("selectConstants"+w.Name, values...)
	for i, r := range []reg.VecPhysical{s.one, s.noSign, nextRows, nextUnit} {
		VPBROADCASTD(constants.Offset(4*i), r)
	}
	VMOVUPS(constants.Offset(16), firstPairs)
	VMOVQ(vec.Int("stride"), filler.AsX())
	VPBROADCASTD(filler.AsX(), filler)
	unitSigns, doubts, stride := vec.Pointer("signs"), vec.Pointer("doubts"), vec.Bytes("stride", 4)
	doubt, anyDoubt := GP8(), GP8()
	MOVB(U8(0), anyDoubt)
	keep := s.newKeep()

	vec.Loop("unit", vec.Len("doubts"), 1, func() {
		signs := vec.Copy(unitSigns)
		VMOVAPS(firstPairs, s.pairs)
		VMOVAPS(s.noSign, s.low)
		vec.Loop("rows", vec.Int("rows"), singles, func() {
			VMOVUPS(vec.At(signs, 0), s.signs)
			keep()
			VANDPS(s.noSign, s.signs, s.magnitudes)
			VPMINSD(s.magnitudes, s.low, s.low)
			VPADDD(nextRows, s.pairs, s.pairs)
			ADDQ(vec.Imm(w.Bytes), signs)
		})
		VMOVUPS(filler.AsY(), s.end())
		ADDQ(vec.Imm(pairGroup-1), s.count)
		ANDQ(I8(-pairGroup), s.count)
		s.testDoubt()
		SETNE(doubt)
		MOVB(doubt, vec.At(doubts, 0))
		ORB(doubt, anyDoubt)
		INCQ(doubts)
		ADDQ(stride, unitSigns)
		VPADDD(nextUnit, firstPairs, firstPairs)
		VPADDD(nextUnit, filler, filler)
	})
	Store(s.count, Return("count"))
	Store(anyDoubt, Return("doubt"))
	vec.Return()
}

func (s selector) end() Mem { return vec.At(s.out, 0).Idx(s.count, 4) }

// newKeep returns a function that appends the pairs whose sign is above 1.
func (s selector) newKeep() func() {
	bits := GP64()
	advance := func() {
		VMOVUPS(s.chosen, s.end())
		POPCNTQ(bits, bits)
		ADDQ(bits, s.count)
	}
	if s.Wide() {
		return func() {
			mask := K()
			VCMPPS(U8(greaterThan), s.one, s.signs, mask)
			s.Zero(s.chosen) // or Zen waits for the register's old value
			VPCOMPRESSD_Z(s.pairs, mask, s.chosen)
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
	table := GP64()
	LEAQ(vec.Table("setBits", places...), table)
	return func() {
		VCMPPS(U8(greaterThan), s.one, s.signs, s.chosen)
		VMOVMSKPS(s.chosen, bits.As32())
		VPMOVZXBD(vec.At(table, 0).Idx(bits, 8), s.chosen)
		VPERMD(s.pairs, s.chosen, s.chosen)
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
