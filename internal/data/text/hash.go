package text

import (
	"bytes"
	"errors"
	"slices"
	"strings"
)

// A line that starts with "# " is a comment, NumPy's header, or a row or a header whose first cell starts so.

// A comment is such a line above the table.
type comment struct {
	line int
	text []byte
}

// keepComment bounds the memory of a file that is all comments.
func keepComment(comments []comment, next comment) []comment {
	const most, longest = 1000, 1 << 12
	if n := len(comments); n == most || n > 0 && len(comments[n-1].text) > longest {
		comments = comments[:n-1]
	}
	return append(comments, comment{next.line, bytes.Clone(next.text)})
}

// hashLines tell the rows among such lines from the comments.
type hashLines struct {
	// numeric marks the columns of numbers. It is nil if all such lines are comments.
	numeric []bool
	// waiting are rows that were passed as comments before the table's width was known.
	waiting         []comment
	rows, firstLine int
	// usual says that most rows start with #, as order numbers and colours do.
	usual bool
}

// expectHashRows is given the comments above the table. In a table that starts with a column of
// numbers, "# 3,4,a" is a row that somebody has commented out.
func (t *Table) expectHashRows(above []comment) {
	body := make([]record, len(t.FirstRows))
	marked := 0
	for i, cells := range t.FirstRows {
		if body[i].cells = cells; len(cells) >= t.Width && strings.HasPrefix(cells[0], "#") {
			marked++
		}
	}
	t.hashes.usual = 2*marked > len(body)
	if t.options.NumbersOnly || t.options.AsReleased || t.Width < 2 || isNumberColumn(body, 0) {
		return
	}
	for column := range t.Width {
		t.hashes.numeric = append(t.hashes.numeric, isNumberColumn(body, column))
	}
	if t.Header == nil && len(t.head.titles) == 0 && slices.Contains(t.hashes.numeric, true) {
		t.hashes.waiting = slices.DeleteFunc(above, func(c comment) bool { return !t.isHashRow(c.text) })
	}
}

// startsRow is for a line such as "#17,a,b", which has no space after its #.
func (t *Table) startsRow(line []byte) bool {
	switch cells, err := Split(t.splitter.cells[:0], line, t.Separator); {
	case len(cells) >= t.Width && filled(cells) <= t.Width:
		return true
	case errors.Is(err, errOpenQuote):
		return !t.options.AsReleased // Its other cells follow a line break within a cell.
	default:
		// To pass over a damaged row would shift the predictions for all that follow it.
		return t.hashes.usual && t.options.Complete && len(cells) > 1
	}
}

// isHashRow reports whether a line has a row's cells, with no word where the rows have numbers.
func (t *Table) isHashRow(line []byte) bool {
	if t.hashes.numeric == nil {
		return false
	}
	cells, err := Split(nil, line, t.Separator)
	if err != nil || len(cells) < t.Width || filled(cells) > t.Width || filled(cells) < 2 {
		return false
	}
	for column, numeric := range t.hashes.numeric {
		if numeric && !IsMissing(cells[column]) && !IsNumber(string(cells[column])) {
			return false
		}
	}
	// Among rows of only words, a header that is repeated as a comment would pass too.
	return t.Header == nil || string(cells[1]) != t.Header[1]
}

// startsName reports whether the # before a header belongs to its first name. NumPy, which puts
// it there as a mark, writes features that are numbers.
func startsName(first string, body []record) bool {
	if strings.HasPrefix(Fold(first), "of ") {
		return true
	}
	for column := 1; len(body) > 0 && column < len(body[0].cells)-1; column++ {
		if words, numbers := countKinds(columnOf(body, column)); words > numbers {
			return true
		}
	}
	return false
}
