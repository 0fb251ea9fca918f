package kernel

// SubtractTruth follows [Set.Softmax]. It takes each row's sum from the power
// of its label, so that the powers times the scales are the one-hot labels minus
// the probabilities. It returns the product of floor plus each label's
// probability. A row whose label is not among the panel's columns is left out.
func (s *Set) SubtractTruth(powers []float64, labels *[PanelRows]int32, sums, scales *[PanelRows]float64, floor float64) float64 {
	return s.subtractTruth(powers, labels[:], sums[:], scales[:], floor)
}

func subtractTruthGo(powers []float64, labels []int32, sums, scales []float64, floor float64) float64 {
	product := 1.0
	for r, label := range labels {
		if at := uint64(uint32(label))*PanelRows + uint64(r); at < uint64(len(powers)) {
			product *= floor - powers[at]*scales[r]
			powers[at] -= sums[r]
		}
	}
	return product
}
