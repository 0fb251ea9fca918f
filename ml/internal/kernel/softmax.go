package kernel

import "math"

// SmallScore is a magnitude up to which scores can be raised and summed as they are.
const SmallScore = 900

// Softmax takes a panel of scores in base 2, with one column for each class.
// It replaces each score by 2^(score − the row's highest), times a constant
// from 1 to 2^24 that differs between instruction sets. It gives each row's
// sum of those, and −1/sum as its scale. A NaN or +Inf score makes both NaN.
// If the caller knows that all scores are small, nothing is subtracted.
func (s *Set) Softmax(scores []float64, classes int, small bool, sums, scales *[PanelRows]float64) {
	_ = scores[classes*PanelRows-1]
	s.softmax(scores[:classes*PanelRows], sums[:], scales[:], small)
}

func softmaxGo(scores, sums, scales []float64, small bool) {
	var highest, sum [PanelRows]float64
	if !small {
		highest = [PanelRows]float64(scores)
		for i, score := range scores {
			highest[uint(i)%PanelRows] = max(highest[uint(i)%PanelRows], score)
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
