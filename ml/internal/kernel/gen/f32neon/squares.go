package main

import . "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"

func columnSquares() {
	kernel("columnSquares", "func(sums, m *float32, stride, rows, cols int)", func() {
		sums, m, stride := Int("sums"), Int("m"), f.Bytes("stride")
		Loop(Int("cols"), lineFloats, func() {
			partials, v := [][]V{Zeros(line), Zeros(line), Zeros(line), Zeros(line)}, NewVs(line)
			row, rowsLeft := Copy(m), Int("rows")
			for _, count := range []int{len(partials), 1} {
				While(rowsLeft, count, func() {
					for _, partial := range partials[:count] {
						Load(row, v...)
						each(func(i int) { f.MulAdd(partial[i], v[i], v[i]) })
						Op("ADD %v, %v", stride, row)
					}
				})
			}
			for _, other := range partials[1:] {
				each(func(i int) { f.Add(partials[0][i], partials[0][i], other[i]) })
			}
			Store(sums, partials[0]...)
			Advance(lineBytes, sums, m)
		})
	})
}
