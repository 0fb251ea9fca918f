package kernel

import "math"

const (
	// expLimit keeps products of two powers clear of subnormal numbers, which are slow.
	expLimit = 40
	// expRounder, when added, leaves the exponent field of the nearest whole number in the lowest bits.
	expRounder = 0x1.8p23 + 127
)

// Exp replaces each x by e^x, within a few parts in a million. x is first brought within ±40.
func Exp(values []float32) {
	expGo(values[expVector(values):])
}

func expGo(values []float32) {
	const l = math.Ln2
	for i, x := range values {
		t := float32(clamp(x, expLimit) * math.Log2E)
		rounded := t + expRounder
		f := t - (rounded - expRounder)
		power := float32(f*(l*l*l*l*l*l/720)) + l*l*l*l*l/120
		power = float32(f*power) + l*l*l*l/24
		power = float32(f*power) + l*l*l/6
		power = float32(f*power) + l*l/2
		power = float32(f*power) + l
		power = float32(f*power) + 1
		values[i] = power * math.Float32frombits(math.Float32bits(rounded)<<23)
	}
}

// clamp turns NaN into -limit, as the vector instructions do.
func clamp(x, limit float32) float32 {
	if !(x > -limit) {
		return -limit
	}
	if x > limit {
		return limit
	}
	return x
}

// Logistic sets each probability to 1 / (1 + e^-score).
func Logistic(probabilities, scores []float32) {
	n := logisticVector(probabilities[:len(scores)], scores)
	logisticGo(probabilities[n:len(scores)], scores[n:])
}

func logisticGo(probabilities, scores []float32) {
	for i, score := range scores {
		probabilities[i] = -score
	}
	expGo(probabilities)
	for i, power := range probabilities {
		probabilities[i] = 1 / (1 + power)
	}
}

// Log is the natural logarithm of a positive, normal x, within 1e-9. That of package math differs between processors.
func Log(x float64) float64 {
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, exponent = fraction+fraction, exponent-1
	}
	z := (fraction - 1) / (fraction + 1)
	square, series := z*z, 0.0
	for _, term := range [...]float64{2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2} {
		series = float64(series*square) + term
	}
	return float64(z*series) + float64(float64(exponent)*math.Ln2)
}
