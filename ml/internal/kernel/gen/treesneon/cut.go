package main

import . "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"

// bestCut tries four cuts at once. Each lane keeps its first best, and the lanes are compared at the end.
func bestCut() {
	Function("bestCut", "func(cells *uint64, n int, start, total uint64, l2 float32, least int32) (merit float32, cut int32)",
		"equals bestCutGo. It reads whole vectors of cells, and ignores those from n on.", func() {
			halves := func(param string) (gradient, hessian V) {
				both := Double.Broadcast(Param(param))
				gradient, hessian = NewV(), NewV()
				Int32.Op("VUZP2", gradient, both, both)
				Int32.Op("VUZP1", hessian, both, both)
				return gradient, hessian
			}
			beforeG, beforeH := halves("start")
			totalG, totalH := halves("total")
			l2, least, four := f.Broadcast(Param("l2")), f.Broadcast(Param("least")), f.Bits(lanes)
			cells, n := Int("cells"), Int("n")
			zero, best, bestCuts := Zeros(1)[0], Zeros(1)[0], Zeros(1)[0]
			end, cuts, g, h, a, b, c, allowed := NewV(), NewV(), NewV(), NewV(), NewV(), NewV(), NewV(), NewV()
			Op("VDUP %v, %s", n, Int32.Of(end))
			Load(Table("firstCuts", []uint64{1 << 32, 3<<32 | 2}), cuts)

			// accumulate turns x into running sums that go on from before, and moves before on.
			accumulate := func(x, before V) {
				for _, bytes := range []int{4, 8} {
					Extract(c, zero, x, VectorBytes-bytes)
					Int32.Op("VADD", x, x, c)
				}
				Int32.Op("VADD", x, x, before)
				Op("VDUP %s, %s", Int32.Lane(x, lanes-1), Int32.Of(before))
			}
			// merit leaves its result in gradient.
			merit := func(gradient, hessian V) {
				Int32.Greater(c, least, hessian)
				Clear(allowed, allowed, c)
				f.FromInteger(gradient, gradient)
				f.FromInteger(hessian, hessian)
				f.Mul(gradient, gradient, gradient)
				f.Add(hessian, hessian, l2)
				f.Div(gradient, gradient, hessian)
			}
			Loop(n, lanes, func() {
				Load(cells, a, b)
				Int32.Op("VUZP2", g, a, b)
				Int32.Op("VUZP1", h, a, b)
				accumulate(g, beforeG)
				accumulate(h, beforeH)
				Int32.Op("VSUB", a, totalG, g)
				Int32.Op("VSUB", b, totalH, h)
				Int32.Greater(allowed, end, cuts)
				merit(g, h)
				merit(a, b)
				f.Add(g, g, a)
				f.Greater(c, g, best)
				Bitwise("VAND", c, c, allowed)
				Insert(best, g, c)
				Insert(bestCuts, cuts, c)
				Int32.Op("VADD", cuts, cuts, four)
				Advance(8*lanes, cells)
			})

			// fold leaves in every lane what pick makes of them all.
			fold := func(x V, pick func(d, n, m V)) {
				for _, bytes := range []int{8, 4} {
					Extract(b, x, x, bytes)
					pick(x, x, b)
				}
			}
			Move(a, best)
			fold(a, f.Max)
			f.Greater(c, a, best)
			Bitwise("VORR", bestCuts, bestCuts, c)
			fold(bestCuts, func(d, n, m V) { Int32.Op("VUMIN", d, n, m) })
			f.StoreOne(a, Result("merit"))
			f.StoreOne(bestCuts, Result("cut"))
		})
}
