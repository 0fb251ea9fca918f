package text

import (
	"bytes"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"
)

const longestSpelling = 64

// parseRare reads what spreadsheets write: decimal commas, thousands marks, a typographic
// minus, an accountant's brackets, and currency and percent signs.
func (n *Numbers) parseRare(cell []byte) (float64, bool) {
	if len(cell) == 0 || len(cell) > longestSpelling || cell[0]|0x20 >= 'a' && cell[0]|0x20 <= 'z' {
		return 0, false
	}
	bare := cell
	if rest := trim(bytes.TrimFunc(cell, isCurrency)); len(rest) < len(cell) && !n.asReleased {
		// Excel's Accounting format writes 0 as $- and a debt as $(979.72).
		switch {
		case string(rest) == "-" || string(rest) == "–":
			return 0, true
		case bytes.HasPrefix(rest, []byte("(")):
			bare = rest
		}
	}
	body, negative, percent := undecorate(bare)
	var buffer [longestSpelling + 8]byte
	spelled, ok := n.unmark(buffer[:0], body, cell)
	if !ok {
		return 0, false
	}
	if percent {
		spelled = append(spelled, "e-2"...)
	}
	value, err := strconv.ParseFloat(string(spelled), 64)
	if negative {
		value = withoutNegativeZero(-value)
	}
	return value, err == nil
}

func isCurrency(r rune) bool { return unicode.Is(unicode.Sc, r) }

func undecorate(cell []byte) (body []byte, negative, percent bool) {
	if len(cell) > 2 && cell[0] == '(' && cell[len(cell)-1] == ')' {
		cell, negative = cell[1:len(cell)-1], true
	}
	signed, priced := negative, false
	for len(cell) > 0 && cell[0]-'0' > 9 {
		r, size := utf8.DecodeRune(cell)
		switch {
		case !signed && (r == '-' || r == '−' || r == '–' || r == '+'):
			signed, negative, cell = true, r != '+', cell[size:]
		case !priced && isCurrency(r):
			priced, cell = true, trim(cell[size:])
		default:
			return cell, negative, false
		}
	}
	if r, size := utf8.DecodeLastRune(cell); !priced && (r == '%' || isCurrency(r)) {
		cell, percent = trim(cell[:len(cell)-size]), r == '%'
	}
	return cell, negative, percent
}

// unmark appends body to spelled without thousands marks and with a point for its decimal mark.
func (n *Numbers) unmark(spelled, body, cell []byte) ([]byte, bool) {
	_, i := digits(body, 0, 0)
	spelled = append(spelled, body[:i]...)
	grouper, groups := rune(0), 0
	canGroup := startsGroups(body[:i])
	for ; canGroup && i < len(body); groups++ {
		r, size := utf8.DecodeRune(body[i:])
		_, end := digits(body, i+size, 0)
		if end != i+size+3 || groups > 0 && r != grouper || !bytes.ContainsRune([]byte(".,'’ \u00a0\u202f\u2009"), r) ||
			groups == 0 && afterExponent(body, end) > end {
			break
		}
		grouper, spelled, i = r, append(spelled, body[end-3:end]...), end
	}

	decimal := rune(0)
	if i < len(body) && (body[i] == '.' || body[i] == ',') && rune(body[i]) != grouper {
		_, end := digits(body, i+1, 0)
		if end == i+1 {
			return nil, false
		}
		decimal, spelled, i = rune(body[i]), append(append(spelled, '.'), body[i+1:end]...), end
	}
	if len(spelled) == 0 || afterExponent(body, i) != len(body) {
		return nil, false
	}

	switch {
	case decimal != 0:
		n.decimal[markOf(decimal)] = true
	case grouper != '.' && grouper != ',':
	case groups > 1:
		n.decimal[point+comma-markOf(grouper)] = true
	default:
		if n.doubt(markOf(grouper), cell); !n.groups[markOf(grouper)] {
			spelled = slices.Insert(spelled, len(spelled)-3, '.')
		}
	}
	return append(spelled, body[i:]...), true
}

func markOf(r rune) mark {
	if r == ',' {
		return comma
	}
	return point
}

// IsInfinite reports whether a cell spells a number that is infinite or too large to hold.
func IsInfinite(cell string) bool {
	value, _ := strconv.ParseFloat(cell, 64)
	return value > 1.7e308 || value < -1.7e308 || cell == "∞" || cell == "-∞"
}

// Whole reads a whole number of at most 32 bits, also when it is spelled 3.0 or 3,00.
func Whole(cell string) (int, bool) {
	value, ok := new(Numbers).Parse([]byte(cell))
	return int(value), ok && value == float64(int32(value))
}
