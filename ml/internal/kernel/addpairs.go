package kernel

// AddPairs adds each pair's row in rows, times the pair's factor, to its unit's
// row in units. cols is a whole number of vectors. pairs comes from
// SelectPairs, and the caller answers for rows having room for the spare row.
func (s *Set) AddPairs(units Matrix[float64], factors []float64, pairs []uint32, rows Matrix[float64], cols int) {
	if len(pairs) == 0 {
		return
	}
	units.holds(PairUnit(pairs[len(pairs)-1])+1, cols)
	_ = factors[len(pairs)-1]
	s.addPairs(units.Data, factors, pairs, rows.Data, units.Stride, rows.Stride, cols)
}

func addPairsGo(units, factors []float64, pairs []uint32, rows []float64, unitStride, rowStride, cols int) {
	for p := 0; p < len(pairs); p += 4 {
		four, f := (*[4]uint32)(pairs[p:]), (*[4]float64)(factors[p:])
		r0, r1 := rowOf(rows, four[0], rowStride, cols), rowOf(rows, four[1], rowStride, cols)
		r2, r3 := rowOf(rows, four[2], rowStride, cols), rowOf(rows, four[3], rowStride, cols)
		f0, f1, f2, f3 := f[0], f[1], f[2], f[3]
		unit := units[PairUnit(four[0])*unitStride:][:cols]
		for j := range unit {
			unit[j] += f0*r0[j] + f1*r1[j] + f2*r2[j] + f3*r3[j]
		}
	}
}
