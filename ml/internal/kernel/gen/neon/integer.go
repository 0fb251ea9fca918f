package neon

import (
	"fmt"
	"math/bits"
)

// An Integer is the size in bytes of the whole numbers in a vector. Its methods are the instructions on them.
type Integer int

// The sizes.
const (
	Int8 Integer = 1 << iota
	Int16
	Int32
	Int64
)

// size is the field of an opcode that selects i.
func (i Integer) size() int { return bits.TrailingZeros(uint(i)) }

// Of spells a vector with its arrangement, in Go's syntax.
func (i Integer) Of(v V) string { return fmt.Sprintf("%v.%c%d", v, "BHSD"[i.size()], VectorBytes/i) }

// Lane spells one lane of a vector, in Go's syntax.
func (i Integer) Lane(v V, lane int) string {
	return fmt.Sprintf("%v.%c[%d]", v, "BHSD"[i.size()], lane)
}

func (i Integer) three(name string, opcode uint32, d, n, m V) {
	gnu := func(v V) string { return fmt.Sprintf("v%d.%d%c", int(v), VectorBytes/i, "bhsd"[i.size()]) }
	encode(opcode|uint32(i.size())<<22, d, n, m, fmt.Sprintf("%s %s, %s, %s", name, gnu(d), gnu(n), gnu(m)))
}

// Op writes an instruction on two vectors that Go's assembler has, such as VADD.
func (i Integer) Op(name string, d, n, m V) { Op("%s %s, %s, %s", name, i.Of(m), i.Of(n), i.Of(d)) }

// Mul sets d to the low bits of n·m.
func (i Integer) Mul(d, n, m V) { i.three("mul", 0x4e209c00, d, n, m) }

// Greater sets all bits of d's lanes where n > m, with signs, and clears the others.
func (i Integer) Greater(d, n, m V) { i.three("cmgt", 0x4e203400, d, n, m) }

// AtLeastUnsigned is Greater for n ≥ m, without signs.
func (i Integer) AtLeastUnsigned(d, n, m V) { i.three("cmhs", 0x6e203c00, d, n, m) }

// ShiftRight shifts the bits of each lane, and fills in zeros.
func (i Integer) ShiftRight(d, n V, by int) { Op("VUSHR $%d, %s, %s", by, i.Of(n), i.Of(d)) }

// LoadSpread fills each lane with the number at the address in from, which then moves past it.
func (i Integer) LoadSpread(d V, from R) { Op("VLD1R.P %d(%v), [%s]", int(i), from, i.Of(d)) }

// Clear sets d to n without the bits of mask.
func Clear(d, n, mask V) { Int8.three("bic", 0x4e601c00, d, n, mask) }

// Extract sets d to the vector that starts so many bytes into low, and goes on into high.
func Extract(d, low, high V, bytes int) {
	Op("VEXT $%d, %s, %s, %s", bytes, Int8.Of(high), Int8.Of(low), Int8.Of(d))
}
