package kernel

// Transpose writes the transpose of src, which is rows × cols, to dst, whose
// rows it fills up to whole vectors with zeros. cols is a whole number of vectors.
func (s *Set) Transpose(dst, src Matrix[float64], rows, cols int) {
	dst.holds(cols, s.Pad(rows))
	src.holds(rows, cols)
	s.transpose(dst.Data, src.Data, dst.Stride, src.Stride, rows, cols)
}

// TransposeScaled is Transpose for a panel of so many columns. It multiplies
// each row by its scale on the way, and adds the rows to sums.
func (s *Set) TransposeScaled(dst Matrix[float64], panel []float64, columns int, scales *[PanelRows]float64, sums []float64) {
	dst.holds(PanelRows, s.Pad(columns))
	_, _ = panel[columns*PanelRows-1], sums[s.Pad(columns)-1]
	s.transposeScaled(dst.Data, panel, scales[:], sums, dst.Stride, PanelRows, columns, PanelRows)
}

func transposeGo(dst, src []float64, dstStride, srcStride, rows, cols int) {
	for i := range rows {
		for j, v := range src[i*srcStride:][:cols] {
			dst[j*dstStride+i] = v
		}
	}
	padGo(dst, dstStride, rows, cols)
}

func transposeScaledGo(dst, src, scales, sums []float64, dstStride, srcStride, rows, cols int) {
	scales = scales[:cols]
	for i := range rows {
		sum := 0.0
		for j, v := range src[i*srcStride:][:cols] {
			v *= scales[j]
			dst[j*dstStride+i] = v
			sum += v
		}
		sums[i] += sum
	}
	padGo(dst, dstStride, rows, cols)
}

func padGo(dst []float64, dstStride, rows, cols int) {
	for i := rows; i%goLanes != 0; i++ {
		for j := range cols {
			dst[j*dstStride+i] = 0
		}
	}
}
