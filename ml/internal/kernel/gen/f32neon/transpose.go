package main

import . "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"

// transpose turns tiles of 4×4 numbers, by interleaving their rows twice.
func transpose() {
	kernel("transpose", "func(dst *float32, dstStride int, src *float32, srcStride, rows, cols int, scale *float32)", func() {
		dst, dstStride, src, srcStride := Int("dst"), f.Bytes("dstStride"), Int("src"), f.Bytes("srcStride")
		Loop(Int("rows"), 4, func() {
			var rows []R
			for range 4 {
				rows = append(rows, Copy(src))
				Op("ADD %v, %v", srcStride, src)
			}
			to, scale := Copy(dst), Int("scale")
			Loop(Int("cols"), 4, func() {
				tile, half, factors := NewVs(4), NewVs(4), NewV()
				for i, row := range rows {
					Load(row, tile[i])
				}
				f.Zip(half[0], half[1], tile[0], tile[2])
				f.Zip(half[2], half[3], tile[1], tile[3])
				f.Zip(tile[0], tile[1], half[0], half[2])
				f.Zip(tile[2], tile[3], half[1], half[3])
				Load(scale, factors)
				for j, column := range tile {
					f.MulLane(column, column, factors, j)
					Store(to, column)
					Op("ADD %v, %v", dstStride, to)
				}
				Advance(VectorBytes, append(rows, scale)...)
			})
			Advance(VectorBytes, dst)
		})
	})
}
