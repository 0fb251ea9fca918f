package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/internal/data/text"
)

const (
	// maxValues bounds the features that one text column gives.
	maxValues = 256
	// MaxCategories bounds the codes of a coded column. Rarer values count as missing.
	MaxCategories = 4096
	// fewValues is the most that still looks like a list of choices in a small table.
	fewValues = 20
)

type columnKind int

const (
	leftOut columnKind = iota
	numberColumn
	textColumn
)

// kindOf says how a column that is not the label is used, and why if it is left out.
func (s *Summary) kindOf(column int) (kind columnKind, why string, err error) {
	c := &s.Columns[column]
	numbers, cells := c.NumberCells, c.NumberCells+c.WordCells
	switch {
	case s.isIndex(column):
		return leftOut, "it numbers the rows", nil
	case cells == 0:
		return leftOut, "it is empty", nil
	case c.WordCells == 0:
		return numberColumn, "", nil
	}

	distinct := len(c.Words)
	if numbers > 0 {
		distinct += c.distinctNumbers()
		// Words and numbers do mix in choices such as 2, 3, "4+", and in codes.
		rare := c.WordCells == 1 || 20*c.WordCells <= cells
		choices := !c.Fractional && c.distinctNumbers() <= fewValues && 2*c.distinctNumbers() <= numbers
		codes := !c.Fractional && (len(c.Words) > fewValues/2 || len(c.Words) > 2 && 4*distinct > 3*cells && c.allWords(hasDigit))
		if numbers >= c.WordCells && (rare || !choices && !codes) || c.allWords(isInfiniteWord) {
			return leftOut, "", s.strayWord(column)
		}
	}
	switch {
	case distinct == cells && cells > 2:
		return leftOut, "it is different text in every row", nil
	case distinct > fewValues && c.allWords(dateOrTime().MatchString):
		return leftOut, "it holds dates or times; turn them into numbers if they matter", nil
	case distinct > maxDistinct || distinct > fewValues && 2*distinct > cells:
		return leftOut, "it is text with too many different values", nil
	}
	return textColumn, "", nil
}

// dateOrTime matches 2024-03-01, 1.3.24, 1 Mar 2024, March 1, 2024 and 12:30, and a time after a date.
var dateOrTime = text.Pattern(`^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}|\d\d?\.?[- ]\pL{3,}\.?[- ](\d\d){1,2}|\pL{3,}\.? \d\d?, \d{4}|\d\d?:\d\d(:\d\d)?)($|[T ,])`)

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

func hasDigit(word string) bool { return strings.ContainsAny(word, "0123456789") }

func isInfiniteWord(word string) bool { return text.IsInfinite(word) || text.IsNumber(word) }

func (s *Summary) strayWord(column int) error {
	c := &s.Columns[column]
	cause := "is not a number, as the rest of the column is; correct it or leave the cell empty"
	if isInfiniteWord(c.FirstWord) {
		cause = "is infinite or too large to train on; correct it or leave the cell empty"
	}
	return s.CellError(c.FirstWordLine, column, c.FirstWord, cause)
}

func (s *Summary) isUnnamed(column int) bool {
	return s.Header == nil || strings.HasPrefix(s.Header[column], "Unnamed: ")
}

var idName = text.Pattern(`^(?i:#|nr?\.?|no\.?|row|index|idx|id|.*[ _.-](id|index|no|number))$|[a-z](Id|ID|Number)$`)

// isIndex recognises pandas' index and a numeric id. In a file that is sorted by label,
// either would give the label away.
func (s *Summary) isIndex(column int) bool {
	if s.Header == nil {
		return false
	}
	if strings.HasPrefix(s.Header[column], "Unnamed: 0") {
		return true
	}
	if !idName().MatchString(s.Header[column]) || s.Columns[column].NumberCells < s.Rows {
		return false
	}
	c := &s.Columns[column]
	return !c.Fractional && s.Rows > 2 && (c.Rising || c.distinctNumbers() == s.Rows && s.Rows > fewValues && strings.HasSuffix(text.Fold(s.Header[column]), "id"))
}

func (s *Summary) countsRows(column int) bool {
	c := &s.Columns[column]
	return s.Rows > fewValues && c.Rising && !c.Fractional && c.Highest-c.Lowest == float64(s.Rows-1)
}

// describeColumns chooses the feature columns, with a note for each that is left out.
func (s *Summary) describeColumns(label int) (kinds []columnKind, notes []string, err error) {
	kinds = make([]columnKind, s.Width)
	for column := range kinds {
		if column == label {
			continue
		}
		var why string
		if kinds[column], why, err = s.kindOf(column); err != nil {
			return nil, nil, err
		}
		if why != "" {
			notes = append(notes, fmt.Sprintf("%s: left out %s, as %s", s.Name, s.Column(column), why))
		} else if column == 0 && s.Header == nil && s.countsRows(column) {
			notes = append(notes, fmt.Sprintf("%s: column 1 counts the rows and is trained on; if it is an id, remove it or add a header that names it id", s.Name))
		} else if kinds[column] == textColumn && s.Columns[column].NumberCells > 0 {
			notes = append(notes, fmt.Sprintf("%s: %s has words such as %s among its numbers, so all of it is read as text",
				s.Name, s.Column(column), text.Quote(s.Columns[column].FirstWord)))
		}
	}
	return kinds, FewNotes(notes), nil
}
