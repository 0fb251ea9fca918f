package text

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
)

// A mark is a character that is a decimal mark in some countries and groups thousands in others.
type mark int

const (
	point mark = iota
	comma
)

// Numbers reads the numbers of one file. Only a spelling such as 1,234 or 1.234 has two
// readings; it is settled by what the first rows show, and checked against all the rest.
type Numbers struct {
	commaSeparated bool
	groups         [2]bool   // the reading in force: this mark groups thousands
	decimal        [2]bool   // the mark was seen where it can only be a decimal mark
	doubtful       [2]string // the first cell in which the mark could be either
	remembered     string    // the decimal mark of the training data, or ""
	sawPadded      bool      // a number such as 007 was read
	asReleased     bool
}

// readings says which marks group thousands, by all that was seen so far.
func (n *Numbers) readings() [2]bool {
	if n.remembered != "" && n.decimal == [2]bool{} {
		return [2]bool{point: n.remembered == ",", comma: n.remembered == "."}
	}
	return [2]bool{
		point: n.decimal[comma] && !n.decimal[point],
		comma: !n.decimal[comma] && (n.decimal[point] || n.commaSeparated),
	}
}

// settle fixes the reading of doubtful cells.
func (n *Numbers) settle() { n.groups = n.readings() }

// contradicted returns a cell whose reading the rest of the file has put in doubt.
func (n *Numbers) contradicted() string {
	if n.doubtful[comma] == "" && !n.decimal[comma] && !n.groups[point] {
		return ""
	}
	for m, groups := range n.readings() {
		if n.doubtful[m] != "" && groups != n.groups[m] {
			return n.doubtful[m]
		}
	}
	if n.groups == [2]bool{} && n.decimal == [2]bool{} && n.doubtful[point] != "" {
		return n.doubtful[comma]
	}
	return ""
}

// DecimalMark is "," or "." if some cell was read in a way that another file need not show, and else "".
func (n *Numbers) DecimalMark() string {
	switch {
	case n.doubtful[comma] != "" && n.groups[comma]:
		return "."
	case n.doubtful[comma] != "", n.doubtful[point] != "" && n.groups[point]:
		return ","
	}
	return ""
}

// IsPadded reports whether a number's cell is all digits and has a zero that the value does not need, as a code may.
func IsPadded(cell []byte) bool {
	if len(cell) < 2 || cell[0] != '0' {
		return false
	}
	_, end := digits(cell, 0, 0)
	return end == len(cell)
}

// Parse reads a finite number. Hexadecimal, "Inf" and "NaN" are not numbers.
func (n *Numbers) Parse(cell []byte) (float64, bool) {
	if value, end, _ := n.scan(cell, 0); end == len(cell) {
		return value, true
	}
	return n.parseRare(cell)
}

// ParseAlone reads a number with no file round it to say whether the comma in 1,234 groups thousands.
// decimalMark is what [Numbers.DecimalMark] gave in training.
func ParseAlone(cell []byte, decimalMark string) (float64, bool) {
	n := Numbers{remembered: decimalMark}
	n.settle()
	value, ok := n.Parse(cell)
	return value, ok && (n.doubtful[comma] == "" || decimalMark != "")
}

// IsNumber reports whether a cell is a number in some country's spelling.
func IsNumber(cell string) bool {
	_, ok := new(Numbers).Parse([]byte(cell))
	return ok
}

// Row reads a line of exactly len(values) unquoted numbers, which is nearly every line of
// nearly every file, without cutting it into cells. integers says that none had a fraction
// or an exponent.
func (n *Numbers) Row(line []byte, separator byte, values []float64) (ok, integers bool) {
	integers = true
	column, i := shortIntegers(line, separator, values)
	if column == len(values) {
		return column > 0, integers
	}
	for ; ; column++ {
		for i < len(line) && line[i] == ' ' {
			i++
		}
		value, end, integer := n.scan(line, i)
		if end < 0 {
			return false, false
		}
		values[column], integers = value, integers && integer
		if column == len(values)-1 {
			return len(bytes.TrimLeft(line[end:], " ")) == 0, integers
		}
		if i = afterSeparator(line, end, separator); i < 0 {
			return false, false
		}
	}
}

func afterSeparator(line []byte, i int, separator byte) int {
	for ; i < len(line); i++ {
		if line[i] == separator {
			return i + 1
		}
		if line[i] != ' ' {
			break
		}
	}
	return -1
}

// scan reads the number at b[start:], in the spelling that programs write, and returns
// where it ends, or -1.
func (n *Numbers) scan(b []byte, start int) (value float64, end int, integer bool) {
	i := start
	if i < len(b) && (b[i] == '-' || b[i] == '+') {
		i++
	}
	first := i
	mantissa, i := digits(b, i, 0)
	whole, fraction := i-first, 0
	hasPoint := i < len(b) && b[i] == '.'
	if hasPoint {
		mantissa, i = digits(b, i+1, mantissa)
		fraction = i - first - whole - 1
	} else if whole > 1 && b[first] == '0' {
		n.sawPadded = true
	}
	if whole+fraction == 0 {
		return 0, -1, false
	}
	end = afterExponent(b, i)
	if hasPoint && (end == len(b) || b[end] != '.' && (b[end] != ',' || n.commaSeparated)) {
		if fraction != 3 || end > i || !startsGroups(b[first:first+whole]) {
			n.decimal[point] = true
		} else if n.doubt(point, b[start:end]); n.groups[point] {
			fraction = 0
		}
	}

	if whole+fraction > 18 || end > i {
		value, err := strconv.ParseFloat(string(b[start:end]), 64)
		if err != nil {
			return 0, -1, false
		}
		return withoutNegativeZero(value), end, false
	}
	// Digits that fit in 53 bits and their power of ten are exact, so one division rounds correctly.
	if value = float64(mantissa); fraction > 0 && mantissa < 1<<53 {
		value /= math.Pow10(fraction)
	} else if fraction > 0 {
		value = quotient(uint64(mantissa), uint64(math.Pow10(fraction)))
	}
	if b[start] == '-' {
		value = 0 - value // Unlike -value, this gives no negative zero.
	}
	return value, end, !hasPoint && whole <= 15
}

// quotient is the float64 nearest to a/b, for numbers above 0. It serves the 17 digits that programs
// print, which [strconv.ParseFloat] would have to scan again.
func quotient(a, b uint64) float64 {
	shiftA, shiftB := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	a, b = a<<shiftA, b<<shiftB
	whole, rest := bits.Div64(a>>2, a<<62, b)
	// whole has at least 62 bits, so its last can stand for the rest when it is rounded to 53.
	return math.Ldexp(float64(int64(whole|min(rest, 1))), shiftB-shiftA-62)
}

func withoutNegativeZero(value float64) float64 {
	if value == 0 {
		return 0
	}
	return value
}

func digits(b []byte, i int, value int64) (int64, int) {
	for ; i < len(b) && b[i]-'0' <= 9; i++ {
		value = 10*value + int64(b[i]-'0')
	}
	return value, i
}

func afterExponent(b []byte, i int) int {
	if i+1 >= len(b) || b[i]|0x20 != 'e' {
		return i
	}
	first := i + 1
	if b[first] == '-' || b[first] == '+' {
		first++
	}
	if _, end := digits(b, first, 0); end > first {
		return end
	}
	return i
}

// startsGroups reports whether these digits could stand before a thousands mark.
func startsGroups(whole []byte) bool { return len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0' }

func (n *Numbers) doubt(m mark, cell []byte) {
	if n.doubtful[m] == "" {
		n.doubtful[m] = string(cell)
	}
}
