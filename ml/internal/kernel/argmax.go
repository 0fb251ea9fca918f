package kernel

// Argmax gives each row of a panel of scores the first class that has its highest.
func (s *Set) Argmax(best *[PanelRows]int64, scores []float64, classes int) {
	_ = scores[classes*PanelRows-1]
	s.argmax(best[:], scores[:classes*PanelRows])
}

func argmaxGo(classes []int64, scores []float64) {
	for r := range PanelRows {
		best, highest := 0, scores[r]
		for i := r; i < len(scores); i += PanelRows {
			if scores[i] > highest {
				best, highest = i/PanelRows, scores[i]
			}
		}
		classes[r] = int64(best)
	}
}
