// Package exp2 finds the polynomials by which kernels raise 2 to a power.
package exp2

import (
	"math"
	"slices"
)

// Monic divides a polynomial by its leading coefficient, and leaves that out.
// Its first multiply-add becomes an addition.
func Monic(coefficients []float64) (lower []float64) {
	degree := len(coefficients) - 1
	for _, c := range coefficients[:degree] {
		lower = append(lower, c/coefficients[degree])
	}
	return lower
}

// Interpolate returns the coefficients, lowest first, of the polynomial
// that equals 2^x at the Chebyshev points of an interval.
func Interpolate(from, to float64, degree int) []float64 {
	// The Taylor series, far past float64's precision, leaves that polynomial
	// when it is divided by the product of (x − point).
	series := []float64{1}
	for i := 1; i < 24; i++ {
		series = append(series, series[i-1]*math.Ln2/float64(i))
	}
	// The conversions forbid fused multiply-adds, so that every machine generates the same file.
	divisor := []float64{1}
	for i := range degree + 1 {
		angle := math.Pi * (float64(i) + 0.5) / float64(degree+1)
		point := float64(float32((from+to)/2 + (to-from)/2*math.Cos(angle)))
		divisor = slices.Insert(divisor, 0, 0)
		for j := range len(divisor) - 1 {
			divisor[j] -= float64(point * divisor[j+1])
		}
	}
	for top := len(series) - 1; top > degree; top-- {
		factor := series[top]
		for j, d := range divisor {
			series[top-degree-1+j] -= float64(factor * d)
		}
	}
	return series[: degree+1 : degree+1]
}
