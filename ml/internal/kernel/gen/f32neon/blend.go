package main

import . "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"

func blend() {
	kernel("blend", "func(dst, x, y *float32, n int, a, b float32)", func() {
		a, b, xs, ys := f.Broadcast(Param("a")), f.Broadcast(Param("b")), NewVs(line), NewVs(line)
		dst, x, y, left := Int("dst"), Int("x"), Int("y"), Int("n")
		combine := func(i int) {
			f.Mul(xs[i], xs[i], a)
			f.MulAdd(xs[i], ys[i], b)
		}
		While(left, lineFloats, func() {
			Load(x, xs...)
			Load(y, ys...)
			each(combine)
			Store(dst, xs...)
			Advance(lineBytes, dst, x, y)
		})
		While(left, 1, func() {
			f.LoadOne(xs[0], At(x, 0))
			f.LoadOne(ys[0], At(y, 0))
			combine(0)
			f.StoreOne(xs[0], At(dst, 0))
			Advance(int(f), dst, x, y)
		})
	})
}
