package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

// bestCut tries eight cuts at once. Each lane keeps its first best, and the lanes are compared at the end.
func bestCut() {
	firstCuts := vec.Table[operand.U32]("firstCuts", 0, 1, 2, 3, 4, 5, 6, 7)
	eight := integers("eight", lanes)

	avx2.Function("bestCut", "func(cells *uint64, n int, start, total uint64, l2 float32, least int32) (merit float32, cut int32)",
		"equals bestCutGo. It reads whole vectors of cells, and ignores those from n on.")
	file := avx2.File()
	halves := func(param string) (gradient, hessian reg.VecPhysical) {
		value := Load(Param(param), GP64())
		hessian, gradient = file.One(), file.One()
		VMOVQ(value, hessian.AsX())
		VPSRLQ(operand.U8(32), hessian.AsX(), gradient.AsX())
		VPBROADCASTD(hessian.AsX(), hessian)
		VPBROADCASTD(gradient.AsX(), gradient)
		return gradient, hessian
	}
	spread := func(value reg.Register) reg.VecPhysical {
		r := file.One()
		VMOVD(value, r.AsX())
		VPBROADCASTD(r.AsX(), r)
		return r
	}
	beforeG, beforeH := halves("start")
	totalG, totalH := halves("total")
	cells, n := vec.Int("cells"), vec.Int("n")
	end, least, l2 := spread(n.(reg.GPVirtual).As32()), spread(Load(Param("least"), GP32())), file.One()
	VBROADCASTSS(vec.Address("l2"), l2)
	best, bestCuts, cuts, g, h, a, b, c, barred := file.One(), file.One(), file.One(), file.One(), file.One(), file.One(), file.One(), file.One(), file.One()
	avx2.Zero(best, bestCuts)
	VMOVDQU(firstCuts, cuts)

	// accumulate turns x into running sums that go on from before, and moves before on.
	accumulate := func(x, before reg.VecPhysical) {
		for _, bytes := range []operand.U8{4, 8} {
			VPSLLDQ(bytes, x, a)
			VPADDD(a, x, x)
		}
		VPSHUFD(operand.U8(0xff), x, a)
		VPERM2I128(operand.U8(0x08), a, a, b)
		VPADDD(before, x, x)
		VPADDD(b, x, x)
		VPERM2I128(operand.U8(0x01), a, a, b)
		VPADDD(a, b, b)
		VPADDD(b, before, before)
	}
	// merit leaves its result in gradient.
	merit := func(gradient, hessian reg.VecPhysical) {
		VPCMPGTD(hessian, least, c)
		VPOR(c, barred, barred)
		VCVTDQ2PS(gradient, gradient)
		VCVTDQ2PS(hessian, hessian)
		VMULPS(gradient, gradient, gradient)
		VADDPS(l2, hessian, hessian)
		VDIVPS(hessian, gradient, gradient)
	}
	vec.Loop("cells", n, lanes, func() {
		for i, r := range []reg.VecPhysical{a, b} {
			VMOVDQU(vec.At(cells, 16*i), r.AsX())
			VINSERTI128(operand.U8(1), vec.At(cells, 32+16*i), r, r)
		}
		VSHUFPS(operand.U8(0xdd), b, a, g)
		VSHUFPS(operand.U8(0x88), b, a, h)
		accumulate(g, beforeG)
		accumulate(h, beforeH)
		VPSUBD(g, totalG, a)
		VPSUBD(h, totalH, b)
		avx2.Zero(barred)
		merit(g, h)
		merit(a, b)
		VADDPS(a, g, g)
		VPCMPGTD(cuts, end, c)
		VPANDN(c, barred, c)
		VANDPS(c, g, g)
		VCMPPS(greater, best, g, c)
		VMAXPS(best, g, best)
		VBLENDVPS(c, cuts, bestCuts, bestCuts)
		VPADDD(eight, cuts, cuts)
		step(8*lanes, cells)
	})

	// fold leaves in every lane what pick makes of them all.
	fold := func(x reg.VecPhysical, pick func(...operand.Op)) {
		VPERM2I128(operand.U8(1), x, x, b)
		pick(b, x, x)
		for _, order := range []operand.U8{0x4e, 0xb1} {
			VPSHUFD(order, x, b)
			pick(b, x, x)
		}
	}
	VMOVAPS(best, a)
	fold(a, VMAXPS)
	VCMPPS(greater, best, a, c)
	VPOR(c, bestCuts, bestCuts)
	fold(bestCuts, VPMINUD)
	cut := GP32()
	VMOVD(bestCuts.AsX(), cut)
	VZEROUPPER()
	Store(a.AsX(), Return("merit"))
	Store(cut, Return("cut"))
	RET()
}
