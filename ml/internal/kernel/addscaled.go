package kernel

// AddScaled adds factor·src to dst, which is a whole number of vectors, and at least one.
func (s *Set) AddScaled(dst []float64, factor float64, src []float64) {
	_ = src[len(dst)-1]
	s.addScaled(dst, src, factor)
}

func addScaledGo(dst, src []float64, factor float64) {
	for i, v := range src[:len(dst)] {
		dst[i] += factor * v
	}
}
