package kernel

// PairDots gives each pair the dot product of its row in rows and its unit's
// row in units, and adds that to the unit's vector in sums, whose lanes the
// caller adds up. The two matrices
// have the same stride, and cols is a whole number of vectors. pairs comes from
// SelectPairs, and the caller answers for rows having room for the spare row.
func (s *Set) PairDots(dots, sums []float64, pairs []uint32, rows, units Matrix[float64], cols int) {
	if len(pairs) == 0 {
		return
	}
	lastUnit := PairUnit(pairs[len(pairs)-1])
	units.holds(lastUnit+1, cols)
	_, _ = dots[len(pairs)-1], sums[(lastUnit+1)*s.lanes-1]
	s.pairDots(dots, sums, pairs, rows.Data, units.Data, units.Stride, cols)
}

func pairDotsGo(dots, sums []float64, pairs []uint32, rows, units []float64, stride, cols int) {
	for p := 0; p < len(pairs); p += 4 {
		four, unit := (*[4]uint32)(pairs[p:]), PairUnit(pairs[p])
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

func rowOf(rows []float64, pair uint32, stride, cols int) []float64 {
	return rows[int(pair&pairRowMask)*stride:][:cols]
}
