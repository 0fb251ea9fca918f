package kernel

// PairDots gives each pair the dot product of its row in rows and its unit's
// row in units, and adds that to the unit's vector in sums, whose lanes the
// caller adds up. The two matrices have the same stride, and cols is a whole
// number of vectors. The caller answers for rows having room for the spare row.
func (s *Set) PairDots(dots, sums []float64, pairs *Pairs, rows, units Matrix[float64], cols int) {
	if len(pairs.Rows) == 0 {
		return
	}
	units.holds(pairs.unitsUsed(), cols)
	_, _ = dots[len(pairs.Rows)-1], sums[pairs.unitsUsed()*s.lanes-1]
	s.pairDots(dots, sums, pairs.Rows, pairs.Units, rows.Data, units.Data, units.Stride, cols)
}

func pairDotsGo(dots, sums []float64, pairRows []uint8, pairUnits []int32, rows, units []float64, stride, cols int) {
	for p := 0; p < len(pairRows); p += 4 {
		four, unit := (*[4]uint8)(pairRows[p:]), int(pairUnits[p/PairGroup])
		r0, r1 := rowOf(rows, four[0], stride, cols), rowOf(rows, four[1], stride, cols)
		r2, r3 := rowOf(rows, four[2], stride, cols), rowOf(rows, four[3], stride, cols)
		var d0, d1, d2, d3 float64
		for j, w := range units[unit*stride:][:cols] {
			d0, d1, d2, d3 = d0+w*r0[j], d1+w*r1[j], d2+w*r2[j], d3+w*r3[j]
		}
		out := (*[4]float64)(dots[p:])
		out[0], out[1], out[2], out[3] = d0, d1, d2, d3
		sum := (*[goLanes]float64)(sums[unit*goLanes:])
		sum[0], sum[1], sum[2], sum[3] = sum[0]+d0, sum[1]+d1, sum[2]+d2, sum[3]+d3
	}
}

func rowOf(rows []float64, row uint8, stride, cols int) []float64 {
	return rows[int(row)*stride:][:cols]
}
