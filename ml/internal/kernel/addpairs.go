package kernel

// AddPairs adds each pair's row in rows, times the pair's factor, to its unit's
// row in units. cols is a whole number of vectors. pairs comes from
// SelectPairs, and the caller answers for rows having room for the spare row.
func (s *Set) AddPairs(units Matrix[float64], factors []float64, pairs *Pairs, rows Matrix[float64], cols int) {
	if len(pairs.Rows) == 0 {
		return
	}
	units.holds(pairs.unitsUsed(), cols)
	_ = factors[len(pairs.Rows)-1]
	s.addPairs(units.Data, factors, pairs.Rows, pairs.Units, rows.Data, units.Stride, rows.Stride, cols)
}

func addPairsGo(units, factors []float64, pairRows []uint8, pairUnits []int32, rows []float64, unitStride, rowStride, cols int) {
	for p := 0; p < len(pairRows); p += 4 {
		four, f := (*[4]uint8)(pairRows[p:]), (*[4]float64)(factors[p:])
		r0, r1 := rowOf(rows, four[0], rowStride, cols), rowOf(rows, four[1], rowStride, cols)
		r2, r3 := rowOf(rows, four[2], rowStride, cols), rowOf(rows, four[3], rowStride, cols)
		f0, f1, f2, f3 := f[0], f[1], f[2], f[3]
		unit := units[int(pairUnits[p/PairGroup])*unitStride:][:cols]
		for j := range unit {
			unit[j] += f0*r0[j] + f1*r1[j] + f2*r2[j] + f3*r3[j]
		}
	}
}
