package table

import (
	"slices"

	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A Reading is what a schema keeps of how its training file was read, for later files to be read alike.
type Reading struct {
	// Missing is [Rules.Missing].
	Missing []string `json:"missing,omitzero"`
	// Encoding holds for a later file that is not in UTF-8.
	Encoding string `json:"encoding,omitempty"`
	// DecimalMark settles 1.100 and 1,100 in a later file that does not show which mark it uses.
	DecimalMark string `json:"decimal_mark,omitempty"`
}

// hasOwnMarkers reports whether a reader of version 1 would take a missing cell for a value.
func (r Reading) hasOwnMarkers() bool {
	return slices.ContainsFunc(r.Missing, func(marker string) bool { return !text.IsMissing([]byte(marker)) })
}

// markers recognise the cells that stand for no value.
type markers struct {
	// words is nil for the usual ones.
	words []string
	// numbers are those of words that are numbers, which match in any spelling.
	numbers []float64
}

func newMarkers(words []string) markers {
	m := markers{words: words}
	for _, word := range words {
		if value, ok := text.ParseAlone([]byte(word), ""); ok {
			m.numbers = append(m.numbers, value)
		}
	}
	return m
}

func (m *markers) isWord(cell []byte) bool {
	if m.words == nil {
		return text.IsMissing(cell)
	}
	return len(cell) == 0 || slices.ContainsFunc(m.words, func(word string) bool { return word == string(cell) })
}

func (m *markers) isNumber(value float64) bool { return slices.Contains(m.numbers, value) }

// isCell reports whether a cell of the present row is missing.
func (m *markers) isCell(rows reader.Rows, column int) bool {
	if value, ok := rows.Number(column); ok {
		return m.isNumber(value)
	}
	return m.isWord(rows.Text(column))
}

// isBlank reports whether a word is missing in a column of numbers or dates.
func (m *markers) isBlank(cell []byte) bool { return m.isWord(cell) || m.isAmongNumbers(string(cell)) }

// isAmongNumbers reports whether a word stands for no value in a column of numbers. Among words it
// may be a value like any other, as None is for a garage.
func (m *markers) isAmongNumbers(word string) bool {
	switch word {
	case "None", "none", "NONE", "nil", "Null", "NaT", "na", "n.a.", "N.A.", ".", "-", "--", "–", "—":
		return m.words == nil
	}
	return false
}
