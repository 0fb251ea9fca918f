package table

import (
	"fmt"
	"slices"

	"github.com/gaggle/gaggle/internal/data/text"
)

// Encode fills features, of length [Schema.Features], from one cell for each of the
// schema's Columns. Missing cells and unseen values are treated as a [Scanner] treats them.
func (s *Schema) Encode(cells []string, features []float64) error {
	if len(cells) != len(s.Columns) {
		return fmt.Errorf("the row has %s where the model takes %d", text.Count(len(cells), "cell"), len(s.Columns))
	}
	if len(features) != s.Features() {
		return fmt.Errorf("there is room for %d features where the row gives %d", len(features), s.Features())
	}
	features = features[:0]
	markers := newMarkers(s.Missing)
	for i := range s.Columns {
		c, cell := &s.Columns[i], text.Clean(cells[i])
		value, isNumber := text.ParseAlone(cell, s.DecimalMark)
		switch {
		case markers.isWord(cell), isNumber && markers.isNumber(value), !c.isText() && markers.isBlank(cell):
			features = c.appendMissing(features)
		case c.isText():
			slot := slices.Index(c.Values, string(cell))
			seen := slot >= 0
			if !seen && isNumber {
				slot, seen = newVocabulary(c.Values).byNumber[value]
			} else if !seen {
				slot = newNameIndex(c.Values).find(string(cell))
				seen = slot >= 0
			}
			features = c.appendValue(features, slot, seen)
		case c.isDate():
			seconds, open := c.readDate(cell)
			if open {
				return fmt.Errorf("%s: %s %s", c.describe(i), text.Quote(cells[i]), openDate)
			}
			features = c.appendDate(features, seconds)
		case !isNumber:
			return fmt.Errorf("%s: %s is not a finite number with one reading", c.describe(i), text.Quote(cells[i]))
		case c.isTooFar(c.feature(value)):
			return fmt.Errorf("%s: %s is too far from the column's training values", c.describe(i), text.Quote(cells[i]))
		default:
			features = append(features, c.feature(value))
		}
	}
	return nil
}

// describe names the column whose cell has this index in a row.
func (c *Column) describe(cell int) string {
	if c.Name == "" {
		return fmt.Sprintf("cell %d", cell+1)
	}
	return "column " + text.Quote(c.Name)
}
