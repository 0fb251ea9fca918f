package reader

import (
	"math"
	"strconv"
)

// widen returns the number that a float32 is printed as: 1.1, and not 1.100000023841858. That is
// what the same table holds in CSV, and what its owner takes the value to be.
func widen(narrow float32) float64 {
	value := float64(narrow)
	// In this range the products below are exact, and trying each length is five times quicker than printing.
	if size := math.Abs(value); size >= 1e-4 && size < 1e6 {
		scale := 1.0
		for size*scale < 1e5 {
			scale *= 10
		}
		// Two decimals of six digits never share a float32, so this also finds any shorter one.
		for digits := 6; digits <= 9; digits, scale = digits+1, scale*10 {
			if decimal := math.RoundToEven(value*scale) / scale; float32(decimal) == narrow {
				return decimal
			}
		}
	} else if size == 0 {
		return 0
	}
	var buffer [32]byte
	value, _ = strconv.ParseFloat(string(strconv.AppendFloat(buffer[:0], value, 'e', -1, 32)), 64)
	return value
}

// widenHalf is widen for the bits of a 16-bit float.
func widenHalf(bits uint16) float64 {
	exponent, fraction, sign := int(bits>>10&0x1f), float64(bits&0x3ff), 1-2*float64(bits>>15)
	switch {
	case exponent == 0x1f && fraction == 0:
		return math.Inf(int(sign))
	case exponent == 0x1f:
		return math.NaN()
	case exponent > 0:
		fraction += 1 << 10
	}
	step := math.Ldexp(1, max(exponent, 1)-25)
	value := fraction * step
	for digits := 1; ; digits++ {
		decimal, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
		// Below a power of two the steps are half as long.
		if off := decimal - value; off < step/2 && (off > -step/4 || off > -step/2 && bits&0x3ff != 0) {
			return sign * decimal
		}
	}
}
