package table

import (
	"bytes"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/text"
)

const (
	// maxWords bounds the words that are told apart in one column. All further ones have it for their code.
	maxWords = 65_000
	// maxVersions bounds the different numbers of a label in which 3.1 and 3.10 are told apart.
	maxVersions = 64
)

// A dictionary has what the grid leaves out of one column's cells.
type dictionary struct {
	// words holds each word at its code, and stamps what it says as a date.
	words  []string
	stamps []text.Stamp
	codes  map[string]int
	// These two say when a cell may be looked up before it is parsed.
	lastWasWord, hasTotalWord bool
	// lateStamps has the dates among the words past maxWords.
	lateStamps byRow[text.Stamp]
	// zeros counts those that a number's value does not need: before a whole number, or, in a
	// column that may be the label, after a fraction.
	zeros byRow[uint8]

	// spellings has the user's own spelling of each number, by its bits, and markers has the first
	// few ways to say "missing", in columns that may be the label.
	spellings map[uint64]string
	markers   []string
	// spelledSmall marks the small whole numbers in spellings, which spares most rows a look-up.
	spelledSmall []bool
}

// byRow has a value for each row, and takes no memory for the zero values at its end.
type byRow[T any] []T

func (b byRow[T]) at(row int) (value T) {
	if row < len(b) {
		return b[row]
	}
	return value
}

// set is called for rising rows.
func (b *byRow[T]) set(row int, value T) { *b = append(append(*b, make([]T, row-len(*b))...), value) }

// without drops rows, which are given in rising order.
func (b byRow[T]) without(rows []int) (kept byRow[T]) {
	for row, value := range b {
		if _, dropped := slices.BinarySearch(rows, row); !dropped {
			kept = append(kept, value)
		}
	}
	return kept
}

// word returns the cell for a word in this row.
func (d *dictionary) word(word []byte, row int) float64 {
	if code, ok := d.codes[string(word)]; ok {
		return grid.Word(code)
	}
	if d.codes == nil {
		d.codes = map[string]int{}
	}
	stamp := text.ParseStamp(word)
	if len(d.words) < maxWords {
		d.words, d.stamps = append(d.words, string(word)), append(d.stamps, stamp)
		d.codes[d.words[len(d.words)-1]] = len(d.words) - 1
		return grid.Word(len(d.words) - 1)
	}
	if len(d.words) == maxWords {
		d.words, d.stamps = append(d.words, string(word)), append(d.stamps, text.Stamp{})
	}
	if !stamp.IsZero() {
		d.lateStamps.set(row, stamp)
	}
	return grid.Word(maxWords)
}

// stamp is what the word with this code says as a date.
func (d *dictionary) stamp(code, row int) text.Stamp {
	if code == maxWords {
		return d.lateStamps.at(row)
	}
	return d.stamps[code]
}

// noteLeadingZeros is given a whole number's cell.
func (d *dictionary) noteLeadingZeros(cell []byte, row int) {
	if text.IsPadded(cell) {
		d.zeros.set(row, uint8(min(len(cell)-max(1, len(bytes.TrimLeft(cell, "0"))), math.MaxUint8)))
	}
}

// noteTrailingZeros is given a fraction's cell.
func (d *dictionary) noteTrailingZeros(cell []byte, row int) {
	if zeros := len(cell) - len(bytes.TrimRight(cell, "0")); zeros > 0 && string(bytes.Trim(cell, "0123456789")) == "." {
		d.zeros.set(row, uint8(min(zeros, math.MaxUint8)))
	}
}

// withZeros spells a row's number with the zeros that it had.
func (d *dictionary) withZeros(value float64, row int) string {
	return Spelling{value, d.zeros.at(row)}.String()
}

func (d *dictionary) noteMarker(cell []byte) {
	const most = 3
	if d.spellings != nil && len(cell) > 0 && len(d.markers) < most && !slices.Contains(d.markers, string(cell)) {
		d.markers = append(d.markers, string(cell))
	}
}
