package main

import (
	"fmt"

	. "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"
)

func gradients() {
	const foldShift = 29
	Function("gradients", "func(sums *uint64, leaves *uint8, predictions, targets *float32, keys *uint32, n int, rounding *float32, classes bool)",
		"equals gradientsGo, for whole vectors. rounding is the first field of a Rounding.", func() {
			mix1, mix2, low16, unit := f.Bits(0x7feb352d), f.Bits(0x2c1b3c6d), f.Bits(0xffff), f.Bits(1)
			ditherUnit, one, zero, rounding := f.Constant(0x1p-16), f.Constant(1), Zeros(1)[0], Int("rounding")
			field := func(i int) V { return f.Broadcast(At(rounding, 4*i)) }
			class, gradientScale, limit, hessianScale, salt, share, heldOut := field(0), field(1), field(2), field(3), field(4), field(5), field(6)
			lowest, classes := NewV(), NewR()
			f.Negate(lowest, limit)
			Op("MOVBU %s, %v", Param("classes"), classes)
			sums, leaves, predictions, targets, keys := Int("sums"), Int("leaves"), Int("predictions"), Int("targets"), Int("keys")

			Loop(Int("n"), lanes, func() {
				key, random, t, sampled, p, truth, gradient, hessian := NewV(), NewV(), NewV(), NewV(), NewV(), NewV(), NewV(), NewV()
				Load(keys, key)
				Bitwise("VEOR", random, key, salt)
				for i, mix := range []V{mix1, mix2} {
					Int32.Mul(random, random, mix)
					Int32.ShiftRight(t, random, 15+i)
					Bitwise("VEOR", random, random, t)
				}
				Int32.Greater(sampled, share, t)
				Int32.ShiftRight(key, key, foldShift)
				Int32.Op("VCMEQ", t, key, heldOut)
				Clear(sampled, sampled, t)

				dither := random
				Bitwise("VAND", dither, random, low16)
				f.FromInteger(dither, dither)
				f.Mul(dither, dither, ditherUnit)

				Load(predictions, p)
				Load(targets, truth)
				Move(hessian, unit)
				Unless(fmt.Sprintf("CBZ %v,", classes), func() {
					f.Equal(truth, truth, class)
					Bitwise("VAND", truth, truth, one)
					f.Sub(hessian, one, p)
					f.Mul(hessian, hessian, p)
					f.Mul(hessian, hessian, hessianScale)
					f.Add(hessian, hessian, dither)
					f.Truncate(hessian, hessian)
				})
				f.Sub(gradient, p, truth)
				f.Mul(gradient, gradient, gradientScale)
				clamp(gradient, lowest, limit)
				f.Add(gradient, gradient, dither)
				f.Floor(gradient, gradient)

				// t becomes all ones for a row that takes no part, which is Nowhere as a byte.
				Bitwise("VORR", t, gradient, hessian)
				Bitwise("VAND", t, t, sampled)
				Int32.Op("VCMEQ", t, t, zero)
				Int16.Op("VUZP1", t, t, t)
				Int8.Op("VUZP1", t, t, t)
				f.StoreOne(t, At(leaves, 0))
				f.Zip(p, truth, hessian, gradient)
				Store(sums, p, truth)
				Advance(VectorBytes, predictions, targets, keys)
				Advance(lanes, leaves)
				Advance(8*lanes, sums)
			})
		})
}
