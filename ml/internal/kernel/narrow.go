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
