package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func gradients() {
	mix1, mix2, low16 := integers("mix1", 0x7feb352d), integers("mix2", 0x2c1b3c6d), integers("low16", 0xffff)
	ditherUnit, one, unit := floats("ditherUnit", 0x1p-16), floats("one", 1), integers("unit", 1)
	const foldShift, roundDown = operand.U8(29), operand.U8(9)

	avx2.Function("gradients", "func(sums *uint64, leaves *uint8, predictions, targets *float32, keys *uint32, n int, rounding *float32, classes bool)",
		"equals gradientsGo, for whole vectors. rounding is the first field of a Rounding.")
	file, rounding := avx2.File(), vec.Int("rounding")
	field := func(i int) operand.Op { return broadcast(file, vec.At(rounding, 4*i)) }
	class, gradientScale, limit, hessianScale, salt, share, heldOut := field(0), field(1), field(2), field(3), field(4), field(5), field(6)
	lowest, random, t, u, p, gradient, hessian := file.One(), file.One(), file.One(), file.One(), file.One(), file.One(), file.One()
	sampled := file.One()
	avx2.Zero(lowest)
	VSUBPS(limit, lowest, lowest)
	sums, leaves, predictions, targets, keys := vec.Int("sums"), vec.Int("leaves"), vec.Int("predictions"), vec.Int("targets"), vec.Int("keys")

	vec.Loop("rows", vec.Int("n"), lanes, func() {
		VMOVDQU(vec.At(keys, 0), u)
		VPXOR(salt, u, random)
		VPMULLD(mix1, random, random)
		VPSRLD(operand.U8(15), random, t)
		VPXOR(t, random, random)
		VPMULLD(mix2, random, random)
		VPSRLD(operand.U8(16), random, t)
		VPXOR(t, random, random)

		VPCMPGTD(t, share, sampled)
		VPSRLD(foldShift, u, u)
		VPCMPEQD(heldOut, u, u)
		VPANDN(sampled, u, sampled)

		dither := random
		VPAND(low16, random, dither)
		VCVTDQ2PS(dither, dither)
		VMULPS(ditherUnit, dither, dither)

		truth := t
		VMOVUPS(vec.At(predictions, 0), p)
		VMOVUPS(vec.At(targets, 0), truth)
		VMOVDQU(unit, hessian)
		CMPB(vec.Address("classes"), operand.U8(0))
		JE(operand.LabelRef("gradient"))
		VMOVUPS(one, u)
		VCMPPS(equal, class, truth, truth)
		VANDPS(u, truth, truth)
		VSUBPS(p, u, hessian)
		VMULPS(p, hessian, hessian)
		VMULPS(hessianScale, hessian, hessian)
		VADDPS(dither, hessian, hessian)
		VCVTTPS2DQ(hessian, hessian)

		Label("gradient")
		VSUBPS(truth, p, gradient)
		VMULPS(gradientScale, gradient, gradient)
		VMAXPS(lowest, gradient, gradient)
		VMINPS(limit, gradient, gradient)
		VADDPS(dither, gradient, gradient)
		VROUNDPS(roundDown, gradient, gradient)
		VCVTTPS2DQ(gradient, gradient)

		// t becomes all ones for a row that takes no part, which is Nowhere as a byte.
		VPOR(gradient, hessian, t)
		VPAND(sampled, t, t)
		avx2.Zero(u)
		VPCMPEQD(u, t, t)
		VEXTRACTI128(operand.U8(1), t, u.AsX())
		VPACKSSDW(u.AsX(), t.AsX(), t.AsX())
		VPACKSSWB(t.AsX(), t.AsX(), t.AsX())
		VMOVQ(t.AsX(), vec.At(leaves, 0))

		// Unpacking works within each half of a vector.
		VPUNPCKLDQ(gradient, hessian, t)
		VPUNPCKHDQ(gradient, hessian, u)
		VMOVDQU(t.AsX(), vec.At(sums, 0))
		VMOVDQU(u.AsX(), vec.At(sums, 16))
		VEXTRACTI128(operand.U8(1), t, vec.At(sums, 32))
		VEXTRACTI128(operand.U8(1), u, vec.At(sums, 48))
		step(avx2.Bytes, predictions, targets, keys)
		step(lanes, leaves)
		step(8*lanes, sums)
	})
	vec.Return()
}
