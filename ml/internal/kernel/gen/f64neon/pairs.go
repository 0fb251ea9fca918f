package main

import (
	"fmt"

	. "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"
)

// eachGroup runs body for every group of pairs, with its unit's number and its rows' addresses in the parameter rows.
func eachGroup(rowStride R, body func(unit R, rows []R)) {
	pairRows, pairUnits, first := Pointer("pairRows"), Pointer("pairUnits"), Pointer("rows")
	Loop(Len("pairRows"), pairGroup, func() {
		var rows []R
		for p := range pairGroup {
			row := NewR()
			Op("MOVBU %s, %v", At(pairRows, p), row)
			Op("MADD %v, %v, %v, %[3]v", rowStride, first, row)
			rows = append(rows, row)
		}
		unit := NewR()
		Op("MOVW %s, %v", At(pairUnits, 0), unit)
		body(unit, rows)
		Advance(pairGroup, pairRows)
		Advance(4, pairUnits)
	})
}

// rowOf returns the address of a row in a matrix parameter.
func rowOf(matrix string, row, stride R) R {
	at := Pointer(matrix)
	Op("MADD %v, %v, %v, %[2]v", stride, at, row)
	return at
}

func pairDots() {
	kernel("pairDots", "func(dots, sums []float64, pairRows []uint8, pairUnits []int32, rows, units []float64, stride, cols int)", func() {
		out, stride := Pointer("dots"), f.Bytes("stride")
		eachGroup(stride, func(unit R, rows []R) {
			products, weights := Zeros(2*pairGroup), rowOf("units", unit, stride)
			Loop(Int("cols"), lanes, func() {
				w, v := NewVs(2), NewVs(2)
				Load(weights, w...)
				for p, row := range rows {
					Load(row, v...)
					f.MulAdd(products[2*p], v[0], w[0])
					f.MulAdd(products[2*p+1], v[1], w[1])
				}
				Advance(wideBytes, append(rows, weights)...)
			})
			// Twice, neighbours are added, which leaves one lane for each pair.
			for range 2 {
				for i := range len(products) / 2 {
					f.AddPairs(products[i], products[2*i], products[2*i+1])
				}
				products = products[:len(products)/2]
			}
			Store(out, products...)
			Advance(8*pairGroup, out)
			f.Add(products[0], products[0], products[2])
			f.Add(products[1], products[1], products[3])
			addTo(rowOf("sums", unit, Copy(fmt.Sprint("$", wideBytes))), products[:2])
		})
	})
}

func addPairs() {
	kernel("addPairs", "func(units, factors []float64, pairRows []uint8, pairUnits []int32, rows []float64, unitStride, rowStride, cols int)", func() {
		factors, unitStride := Pointer("factors"), f.Bytes("unitStride")
		eachGroup(f.Bytes("rowStride"), func(unit R, rows []R) {
			held, to := NewVs(pairGroup/f.Lanes()), rowOf("units", unit, unitStride)
			Load(factors, held...)
			Loop(Int("cols"), lanes, func() {
				sums, v := Zeros(2), NewVs(2)
				for p, row := range rows {
					Load(row, v...)
					f.MulAddLane(sums[0], v[0], held[p/2], p%2)
					f.MulAddLane(sums[1], v[1], held[p/2], p%2)
				}
				// The unit's row comes last: the group before has only just stored it.
				addTo(to, sums)
				Advance(wideBytes, append(rows, to)...)
			})
			Advance(8*pairGroup, factors)
		})
	})
}
