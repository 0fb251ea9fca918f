package main

import . "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"

// update changes each register of the parameter dst by the one at the same place in src.
func update(dst, src string, change func(d, s V)) {
	to, from := Pointer(dst), Pointer(src)
	Loop(Len(dst), lanes, func() {
		ds, ss := NewVs(2), NewVs(2)
		Load(to, ds...)
		Load(from, ss...)
		for i := range ds {
			change(ds[i], ss[i])
		}
		Store(to, ds...)
		Advance(wideBytes, to, from)
	})
}

func gate() {
	kernel("gate", "func(values, gates []float64)", func() {
		zero := Zeros(1)[0]
		update("values", "gates", func(value, gate V) {
			f.AtLeast(gate, gate, zero)
			Bitwise("VAND", value, value, gate)
		})
	})
}

func addScaled() {
	kernel("addScaled", "func(dst, src []float64, factor float64)", func() {
		factor := f.Broadcast(Param("factor"))
		update("dst", "src", func(d, s V) { f.MulAdd(d, s, factor) })
	})
}

func narrow() {
	kernel("narrow", "func(dst []float32, panel []float64, dstStride int)", func() {
		dst, panel, stride := Pointer("dst"), Pointer("panel"), Single.Bytes("dstStride")
		Loop(Len("panel"), panelRows, func() {
			wide, narrowed := NewVs(panelRows/f.Lanes()), NewVs(panelRows/Single.Lanes())
			Load(panel, wide...)
			for i, v := range narrowed {
				Narrow(v, wide[2*i], wide[2*i+1])
			}
			Store(dst, narrowed...)
			Advance(8*panelRows, panel)
			Op("ADD %v, %v", stride, dst)
		})
	})
}

func narrowScaled() {
	kernel("narrowScaled", "func(dst []float32, src, scales []float64, cols int)", func() {
		dst, src, scales := Pointer("dst"), Pointer("src"), Pointer("scales")
		Loop(Len("scales"), 1, func() {
			scale, v := f.Broadcast(At(scales, 0)), NewVs(2)
			Loop(Int("cols"), lanes, func() {
				Load(src, v...)
				f.Mul(v[0], v[0], scale)
				f.Mul(v[1], v[1], scale)
				Narrow(v[0], v[0], v[1])
				Store(dst, v[0])
				Advance(wideBytes, src)
				Advance(VectorBytes, dst)
			})
			Advance(8, scales)
		})
	})
}

func weigh() {
	kernel("weigh", "func(sums, m, weights []float64, stride int, keptBits uint64)", func() {
		kept, out, row, stride := f.Broadcast(Param("keptBits")), Pointer("sums"), Pointer("m"), f.Bytes("stride")
		Loop(Len("sums"), 1, func() {
			sums, values, weights := Zeros(2), Copy(row), Pointer("weights")
			Loop(Len("weights"), lanes, func() {
				v, w := NewVs(2), NewVs(2)
				Load(values, v...)
				Load(weights, w...)
				for i, sum := range sums {
					Bitwise("VAND", v[i], v[i], kept)
					f.MulAdd(sum, v[i], w[i])
				}
				Advance(wideBytes, values, weights)
			})
			f.Add(sums[0], sums[0], sums[1])
			f.AddPairs(sums[0], sums[0], sums[0])
			f.StoreOne(sums[0], At(out, 0))
			Advance(8, out)
			Op("ADD %v, %v", stride, row)
		})
	})
}
