package main

import . "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"

// transpose turns tiles of 2×2 numbers. The rows that pad the last vector count as zeros.
func transpose(scaled bool) {
	name, signature := "transpose", "func(dst, src []float64, dstStride, srcStride, rows, cols int)"
	if scaled {
		name, signature = "transposeScaled", "func(dst, src, scales, sums []float64, dstStride, srcStride, rows, cols int)"
	}
	kernel(name, signature, func() {
		t := transposer{scaled: scaled, dst: Pointer("dst"), src: Pointer("src"), dstStride: f.Bytes("dstStride"), srcStride: f.Bytes("srcStride")}
		if scaled {
			t.sums = Pointer("sums")
		}
		left := Int("rows")
		for present := lanes; present > 0; present-- {
			While(left, present, func() { t.strip(present) })
		}
	})
}

type transposer struct {
	scaled                               bool
	dst, src, sums, dstStride, srcStride R
}

// strip turns one vector's worth of rows, of which so many are present.
func (t transposer) strip(present int) {
	var rows []R
	for range present {
		rows = append(rows, Copy(t.src))
		Op("ADD %v, %v", t.srcStride, t.src)
	}
	tile, sums, to := Zeros(lanes), Zeros(2), Copy(t.dst)
	moving := rows
	if t.scaled {
		moving = append(moving, Pointer("scales"))
	}
	Loop(Int("cols"), f.Lanes(), func() {
		for i, row := range rows {
			Load(row, tile[i])
		}
		columns, factors := [][]V{NewVs(2), NewVs(2)}, NewV()
		for half := range 2 {
			f.Zip(columns[0][half], columns[1][half], tile[2*half], tile[2*half+1])
		}
		if t.scaled {
			Load(moving[present], factors)
			for j, column := range columns {
				for half, v := range column {
					f.MulLane(v, v, factors, j)
					f.Add(sums[half], sums[half], v)
				}
			}
		}
		for _, column := range columns {
			Store(to, column...)
			Op("ADD %v, %v", t.dstStride, to)
		}
		Advance(VectorBytes, moving...)
	})
	if t.scaled {
		addTo(t.sums, sums)
		Advance(wideBytes, t.sums)
	}
	Advance(wideBytes, t.dst)
}

// addTo adds registers to the memory at an address.
func addTo(at R, vs []V) {
	old := NewVs(len(vs))
	Load(at, old...)
	for i, v := range vs {
		f.Add(old[i], old[i], v)
	}
	Store(at, old...)
}
