package neon

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// A Float is the size in bytes of the numbers in a vector. Its methods are the instructions on them.
type Float int

// The precisions.
const (
	Single Float = 4
	Double Float = 8
)

// Lanes is how many numbers a vector holds.
func (f Float) Lanes() int { return VectorBytes / int(f) }

func (f Float) pick(single, double string) string {
	if f == Single {
		return single
	}
	return double
}

// Of spells a vector with its arrangement, in Go's syntax.
func (f Float) Of(v V) string { return v.String() + f.pick(".S4", ".D2") }

func (f Float) gnu(v V) string { return fmt.Sprintf("v%d.%s", int(v), f.pick("4s", "2d")) }

// encode writes an instruction that Go's assembler lacks, as its opcode with the registers in their
// fields. The comment has it in GNU's syntax, by which a test checks every encoding.
func encode(opcode uint32, d, n, m V, text string) {
	Op("WORD $%#08x // %s", opcode|uint32(m)<<16|uint32(n)<<5|uint32(d), text)
}

// double is the bit of an opcode that selects float64.
func (f Float) double() uint32 { return uint32(f/Double) << 22 }

func (f Float) three(name string, opcode uint32, d, n, m V) {
	encode(opcode|f.double(), d, n, m, fmt.Sprintf("%s %s, %s, %s", name, f.gnu(d), f.gnu(n), f.gnu(m)))
}

func (f Float) two(name string, opcode uint32, d, n V) {
	encode(opcode|f.double(), d, n, 0, fmt.Sprintf("%s %s, %s", name, f.gnu(d), f.gnu(n)))
}

func (f Float) byLane(name string, opcode uint32, d, n, m V, lane int) {
	// The lane's place in units of four bytes has its high bit at 11 and its low bit at 21.
	at := uint32(lane * int(f/Single))
	encode(opcode|f.double()|at>>1<<11|at&1<<21, d, n, m, fmt.Sprintf("%s %s, %s, v%d.%s[%d]", name, f.gnu(d), f.gnu(n), int(m), f.pick("s", "d"), lane))
}

// Add sets d to n + m.
func (f Float) Add(d, n, m V) { f.three("fadd", 0x4e20d400, d, n, m) }

// AddPairs sets d to the sums of neighbouring lanes, first of n and then of m.
func (f Float) AddPairs(d, n, m V) { f.three("faddp", 0x6e20d400, d, n, m) }

// Sub sets d to n − m.
func (f Float) Sub(d, n, m V) { f.three("fsub", 0x4ea0d400, d, n, m) }

// Mul sets d to n·m.
func (f Float) Mul(d, n, m V) { f.three("fmul", 0x6e20dc00, d, n, m) }

// Div sets d to n/m.
func (f Float) Div(d, n, m V) { f.three("fdiv", 0x6e20fc00, d, n, m) }

// Max sets d to the greater of n and m, or NaN if either is.
func (f Float) Max(d, n, m V) { f.three("fmax", 0x4e20f400, d, n, m) }

// MaxNumber is Max, except that a number beats a NaN.
func (f Float) MaxNumber(d, n, m V) { f.three("fmaxnm", 0x4e20c400, d, n, m) }

// Min sets d to the lesser of n and m, or NaN if either is.
func (f Float) Min(d, n, m V) { f.three("fmin", 0x4ea0f400, d, n, m) }

// Negate sets d to −n.
func (f Float) Negate(d, n V) { f.two("fneg", 0x6ea0f800, d, n) }

// Sqrt sets d to the square root of n.
func (f Float) Sqrt(d, n V) { f.two("fsqrt", 0x6ea1f800, d, n) }

// FromInteger converts signed integers of the same size.
func (f Float) FromInteger(d, n V) { f.two("scvtf", 0x4e21d800, d, n) }

// Floor converts to signed integers of the same size, rounding down.
func (f Float) Floor(d, n V) { f.two("fcvtms", 0x4e21b800, d, n) }

// Truncate is Floor, but rounds towards zero.
func (f Float) Truncate(d, n V) { f.two("fcvtzs", 0x4ea1b800, d, n) }

// Equal is Greater for n = m.
func (f Float) Equal(d, n, m V) { f.three("fcmeq", 0x4e20e400, d, n, m) }

// Greater sets all bits of d's lanes where n > m, and clears the others.
func (f Float) Greater(d, n, m V) { f.three("fcmgt", 0x6ea0e400, d, n, m) }

// AtLeast is Greater for n ≥ m.
func (f Float) AtLeast(d, n, m V) { f.three("fcmge", 0x6e20e400, d, n, m) }

// AtLeastAsLarge is Greater for |n| ≥ |m|.
func (f Float) AtLeastAsLarge(d, n, m V) { f.three("facge", 0x6e20ec00, d, n, m) }

// MulAdd adds n·m to d, and rounds once.
func (f Float) MulAdd(d, n, m V) { Op("VFMLA %s, %s, %s", f.Of(m), f.Of(n), f.Of(d)) }

// MulAddLane is MulAdd with one lane of m in place of each.
func (f Float) MulAddLane(d, n, m V, lane int) { f.byLane("fmla", 0x4f801000, d, n, m, lane) }

// MulLane is Mul with one lane of m in place of each.
func (f Float) MulLane(d, n, m V, lane int) { f.byLane("fmul", 0x4f809000, d, n, m, lane) }

// Polynomial evaluates one at x by Horner's rule, and returns which of a and b then has the value.
// Its coefficients come lowest first.
func (f Float) Polynomial(x V, coefficients []V, a, b V) V {
	last := len(coefficients) - 1
	value := coefficients[last]
	for _, coefficient := range slices.Backward(coefficients[:last]) {
		Move(a, coefficient)
		f.MulAdd(a, value, x)
		value, a, b = a, b, a
	}
	return value
}

// Narrow rounds the float64 values of two vectors to the float32 values of d, which may be low.
func Narrow(d, low, high V) {
	encode(0x0e616800, d, low, 0, fmt.Sprintf("fcvtn v%d.2s, %s", int(d), Double.gnu(low)))
	encode(0x4e616800, d, high, 0, fmt.Sprintf("fcvtn2 %s, %s", Single.gnu(d), Double.gnu(high)))
}

// ShiftLeft shifts the bits of each lane.
func (f Float) ShiftLeft(d, n V, by int) { Op("VSHL $%d, %s, %s", by, f.Of(n), f.Of(d)) }

// Zip interleaves the lanes of n and m: their lower halves into low, and their upper ones into high.
func (f Float) Zip(low, high, n, m V) {
	Op("VZIP1 %s, %s, %s", f.Of(m), f.Of(n), f.Of(low))
	Op("VZIP2 %s, %s, %s", f.Of(m), f.Of(n), f.Of(high))
}

// Bitwise writes an instruction on whole vectors, such as VAND.
func Bitwise(name string, d, n, m V) { Op("%s %v.B16, %v.B16, %v.B16", name, m, n, d) }

// Insert copies n into d where mask is set.
func Insert(d, n, mask V) { Bitwise("VBIT", d, n, mask) }

// Move copies n to d.
func Move(d, n V) { Op("VMOV %v.B16, %v.B16", n, d) }

// Zeros returns n new vectors of zeros.
func Zeros(n int) []V {
	vs := NewVs(n)
	for _, v := range vs {
		Op("VMOVI $0, %v.B16", v)
	}
	return vs
}

// Broadcast returns a new vector with the number at an address in each lane.
func (f Float) Broadcast(address string) V {
	v := NewV()
	f.LoadOne(v, address)
	f.Spread(v, v)
	return v
}

// Spread copies the first lane of n to all of d.
func (f Float) Spread(d, n V) { Op("VDUP %v.%s[0], %s", n, f.pick("S", "D"), f.Of(d)) }

// Bits returns a new vector with these bits in each lane.
func (f Float) Bits(pattern uint64) V {
	v := NewV()
	scoped(func() { Op("VDUP %v, %s", Copy(fmt.Sprintf("$%#x", pattern)), f.Of(v)) })
	return v
}

// Constant returns a new vector with a number in each lane.
func (f Float) Constant(value float64) V {
	if f == Single {
		return f.Bits(uint64(math.Float32bits(float32(value))))
	}
	return f.Bits(math.Float64bits(value))
}

// Bytes loads an int parameter that counts numbers, as bytes.
func (f Float) Bytes(name string) R {
	r := Int(name)
	Op("LSL $%d, %v", bits.TrailingZeros(uint(f)), r)
	return r
}

// At is the address so many bytes after that in base.
func At(base R, offset int) string { return fmt.Sprintf("%d(%v)", offset, base) }

// LoadOne fills the first lane, and clears the others.
func (f Float) LoadOne(v V, address string) {
	Op("FMOV%s %s, %s", f.pick("S", "D"), address, v.scalar())
}

// StoreOne stores the first lane.
func (f Float) StoreOne(v V, address string) {
	Op("FMOV%s %s, %s", f.pick("S", "D"), v.scalar(), address)
}

// Load fills vectors from the memory at base, two at a time where it can.
func Load(base R, vs ...V) {
	transfer(base, vs, "FMOVQ %[1]s, %[2]s", "FLDPQ %[1]s, (%[2]s, %[3]s)")
}

// Store is the inverse of Load.
func Store(base R, vs ...V) {
	transfer(base, vs, "FMOVQ %[2]s, %[1]s", "FSTPQ (%[2]s, %[3]s), %[1]s")
}

func transfer(base R, vs []V, one, two string) {
	offset := 0
	for pair := range slices.Chunk(vs, 2) {
		if len(pair) == 1 {
			Op(one, At(base, offset), pair[0].scalar())
		} else {
			Op(two, At(base, offset), pair[0].scalar(), pair[1].scalar())
		}
		offset += 2 * VectorBytes
	}
}
