package grid

import "math"

// A floating cell has its digits above its lowest 4 bits, and in those the power of ten that they
// are divided by. That suits numbers written to so many significant digits, as programs write them.
const (
	powerBits = 4
	// noNumber is the power of a cell whose digits are a code.
	noNumber  = 1<<powerBits - 1
	maxDigits = 1<<(31-powerBits) - 1
)

var powersOfTen = [noNumber]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14}

// packFloating returns nil unless every cell fits exactly.
func packFloating(cells []float64) []int32 {
	var packed []int32
	for _, cell := range cells {
		digits, power := float64(Code(cell)), noNumber
		if IsNumber(cell) {
			for power = 0; power+1 < noNumber && math.Abs(cell)*powersOfTen[power+1] <= maxDigits; {
				power++
			}
			if digits = math.RoundToEven(cell * powersOfTen[power]); digits/powersOfTen[power] != cell || math.Abs(digits) > maxDigits {
				return nil
			}
		}
		if packed == nil {
			packed = make([]int32, 0, len(cells))
		}
		packed = append(packed, int32(digits)<<powerBits|int32(power))
	}
	return packed
}

func unpackFloating(packed int32) float64 {
	if power := packed & noNumber; power != noNumber {
		return float64(packed>>powerBits) / powersOfTen[power]
	}
	return Word(int(packed >> powerBits))
}
