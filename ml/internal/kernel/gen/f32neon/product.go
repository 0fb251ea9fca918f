package main

import . "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"

func tiled(name, parameter string, finish func() func(c R, sums []V)) {
	kernel(name, "func(c *float32, cStride int, a *float32, aStride, aStep int, b *float32, bStride, rows, cols, depth int, "+parameter+")", func() {
		Product{Float: f, A: Int("a"), B: Int("b"), C: Int("c"), ARow: f.Bytes("aStride"), Widths: []int{line}, Finish: finish}.Write()
	})
}

func product() {
	tiled("product", "floor float32", func() func(R, []V) {
		floor, below := f.Broadcast(Param("floor")), NewV()
		return func(_ R, sums []V) {
			// FMAX would turn −0 into 0, which amd64 keeps.
			for _, sum := range sums {
				f.Greater(below, floor, sum)
				Insert(sum, floor, below)
			}
		}
	})
}

func addProduct() {
	tiled("addProduct", "keep float32", func() func(R, []V) {
		keep, old := f.Broadcast(Param("keep")), NewVs(line)
		return func(c R, sums []V) {
			Load(c, old...)
			each(func(i int) { f.MulAdd(sums[i], old[i], keep) })
		}
	})
}

func productGated() {
	tiled("productGated", "gate *float32", func() func(R, []V) {
		zero, open, distance, gate := Zeros(1)[0], NewVs(line), Int("gate"), Int("c")
		Op("SUB %v, %v", gate, distance)
		return func(c R, sums []V) {
			Op("ADD %v, %v, %v", distance, c, gate)
			Load(gate, open...)
			each(func(i int) {
				f.Greater(open[i], open[i], zero)
				Bitwise("VAND", sums[i], sums[i], open[i])
			})
		}
	})
}
