package text

import (
	"math"
	"strconv"
)

// FormatNumber is the shortest spelling that reads back as the same value. A whole number has no point.
func FormatNumber(value float64) string { return string(AppendNumber(nil, value)) }

// IsInteger reports whether a value is written without a point or an exponent.
func IsInteger(value float64) bool { return math.Abs(value) < 1e18 && value == math.Trunc(value) }

// AppendNumber appends what [FormatNumber] returns.
func AppendNumber(b []byte, value float64) []byte {
	if IsInteger(value) {
		return strconv.AppendInt(b, int64(value), 10)
	}
	return strconv.AppendFloat(b, value, 'g', -1, 64)
}
