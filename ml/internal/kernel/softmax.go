package kernel

import "math"

// Softmax takes a panel of scores in base 2, with one column for each class.
// It replaces each score by 2^(score − the row's highest), and gives each row's
// sum of those, and −1/sum as its scale. A NaN or +Inf score makes both NaN.
func (s *Set) Softmax(scores []float64, classes int, sums, scales *[PanelRows]float64) {
	_ = scores[classes*PanelRows-1]
	s.softmax(scores[:classes*PanelRows], sums[:], scales[:])
}

func softmaxGo(scores, sums, scales []float64) {
	highest, sum := [PanelRows]float64(scores), [PanelRows]float64{}
	for rest := scores[PanelRows:]; len(rest) > 0; rest = rest[PanelRows:] {
		for r, score := range (*[PanelRows]float64)(rest) {
			highest[r] = max(highest[r], score)
		}
	}
	for rest := scores; len(rest) > 0; rest = rest[PanelRows:] {
		class := (*[PanelRows]float64)(rest)
		for r := range class {
			power := 0.0
			// t = n + f, where n is whole and |f| ≤ 1/2. NaN goes through.
			if t := class[r] - highest[r]; !(t < -1022) {
				const integers = 0x1.8p52 + 1023 // added to t, leaves n's exponent field in the lowest bits
				shifted := t + integers
				power = exp2NearZero(t-(shifted-integers)) * math.Float64frombits(math.Float64bits(shifted)<<52)
			}
			class[r] = power
			sum[r] += power
		}
	}
	for r, total := range sum {
		sums[r], scales[r] = total, -1/total
	}
}

// exp2NearZero is 2^f for |f| ≤ 1/2, by the [5/5] Padé approximant of e^x at
// x = f·ln 2. Its error is under 1e-15.
func exp2NearZero(f float64) float64 {
	const l = math.Ln2
	square := f * f
	even := 1 + square*(l*l/9+square*(l*l*l*l/1008))
	odd := f * (l/2 + square*(l*l*l/72+square*(l*l*l*l*l/30240)))
	return (even + odd) / (even - odd)
}
