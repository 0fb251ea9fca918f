package kernel

// Narrow rounds a panel to float32. Each of its columns becomes a row of dst.
func (s *Set) Narrow(dst Matrix[float32], panel []float64, columns int) {
	if columns == 0 {
		return
	}
	dst.holds(columns, PanelRows)
	s.narrow(dst.Data, panel[:columns*PanelRows], dst.Stride)
}

func narrowGo(dst []float32, panel []float64, dstStride int) {
	for i := range len(panel) / PanelRows {
		to := (*[PanelRows]float32)(dst[i*dstStride:])
		for r, v := range (*[PanelRows]float64)(panel[i*PanelRows:]) {
			to[r] = float32(v)
		}
	}
}

// NarrowScaled multiplies each row of src by its scale and rounds it to float32.
// The stride is a whole number of vectors, and dst gets the same.
func (s *Set) NarrowScaled(dst []float32, src Matrix[float64], scales []float64) {
	src.holds(len(scales), src.Stride)
	_ = dst[len(scales)*src.Stride-1]
	s.narrowScaled(dst, src.Data, scales, src.Stride)
}

func narrowScaledGo(dst []float32, src, scales []float64, cols int) {
	for i, scale := range scales {
		to := dst[i*cols:][:cols]
		for j, v := range src[i*cols:][:cols] {
			to[j] = float32(v * scale)
		}
	}
}
