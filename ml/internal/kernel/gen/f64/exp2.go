package main

import (
	"math"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/exp2"
	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

// A raise emits code that replaces each t in registers by 2^t, to a relative
// 3e-14, times a constant that softmax cannot notice.
//
// Either |t| is small enough for 2^t to be a normal number, or t is at
// most 0 or NaN. It may overwrite the vector in memory that goes with each register.
type raise func(ts []reg.VecPhysical, spare []Mem, small bool)

// newExp2 loads the constants for so many vectors at a time.
func newExp2(w vec.Width, file *vec.File, vectors int) raise {
	if w.Wide() {
		return exp2ByTable(file, vectors)
	}
	return exp2ByExponent(w, file, vectors)
}

// exp2ByTable splits t into ⌊t⌋ + i/16 + r, with 0 ≤ r < 1/16. VSCALEF takes
// the first part, a table the second and a short polynomial the third.
func exp2ByTable(file *vec.File, vectors int) raise {
	const (
		sixteenths = 0x1.8p48     // added to t, leaves i in the lowest four bits
		remainder  = 4<<4 | 8 | 1 // VREDUCE: four fraction bits, quietly, rounding down
	)
	var powers []float64
	for i := range 16 {
		powers = append(powers, math.Exp2(float64(i)/16))
	}
	table := vec.Table("exp2Powers", bitsOf(powers)...)
	constants := vec.Table("exp2Short", bitsOf(append(exp2.Monic(exp2.Interpolate(0, 1.0/16, 5)), sixteenths))...)
	low, high, held := file.One(), file.One(), file.Take(6)
	VMOVUPD(table, low)
	VMOVUPD(table.Offset(64), high)
	for i, r := range held {
		VBROADCASTSD(constants.Offset(8*i), r)
	}
	coefficients, shifter := held[:5], held[5]
	rs, ps, is := file.Take(vectors), file.Take(vectors), file.Take(vectors)

	return func(ts []reg.VecPhysical, _ []Mem, _ bool) {
		for v, t := range ts {
			VREDUCEPD(U8(remainder), t, rs[v])
			VADDPD_RD_SAE(shifter, t, is[v])
			VPERMI2PD(high, low, is[v])
			VADDPD(coefficients[4], rs[v], ps[v])
		}
		for _, coefficient := range slices.Backward(coefficients[:4]) {
			for v := range ts {
				VFMADD213PD(coefficient, rs[v], ps[v])
			}
		}
		for v, t := range ts {
			VSCALEFPD(t, is[v], is[v])
			VMULPD(is[v], ps[v], t)
		}
	}
}

// exp2ByExponent splits t into n + r, with |r| ≤ 1/2. It shifts n into an
// exponent field, and gives r to a long polynomial.
func exp2ByExponent(w vec.Width, file *vec.File, vectors int) raise {
	const (
		degree   = 9
		lowest   = -1023           // an exponent field of zero, so the result is 0
		integers = 0x1.8p52 + 1023 // added to t, leaves n's exponent field in the lowest bits
	)
	constants := vec.Table("exp2Long"+w.Name, bitsOf(append(exp2.Monic(exp2.Interpolate(-0.5, 0.5, degree)), lowest, integers))...)
	constant, ps := file.One(), file.Take(vectors)
	load := func(i int) { VBROADCASTSD(constants.Offset(8*i), constant) }

	return func(ts []reg.VecPhysical, spare []Mem, small bool) {
		if !small {
			load(degree)
			for _, t := range ts {
				VMAXPD(t, constant, t) // in this order, a NaN in t wins
			}
		}
		load(degree + 1)
		for v, t := range ts {
			shifted, n := ps[v], ps[(v+1)%vectors]
			VADDPD(constant, t, shifted)
			VPSLLQ(U8(52), shifted, n)
			VMOVUPD(n, spare[v])
			VSUBPD(constant, shifted, n)
			VSUBPD(n, t, t)
		}
		load(degree - 1)
		for v, t := range ts {
			VADDPD(constant, t, ps[v])
		}
		for i := degree - 2; i >= 0; i-- {
			load(i)
			for v, t := range ts {
				VFMADD213PD(constant, t, ps[v])
			}
		}
		for v, t := range ts {
			VMULPD(spare[v], ps[v], t)
		}
	}
}

func bitsOf(values []float64) (bits []U64) {
	for _, v := range values {
		bits = append(bits, U64(math.Float64bits(v)))
	}
	return bits
}
