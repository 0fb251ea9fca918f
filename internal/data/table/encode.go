package table

import (
	"fmt"
	"math"
	"slices"
	"sync"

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
	encoder := NewRowEncoder(s)
	features = features[:0]
	for column, cell := range cells {
		var err error
		if features, _, err = encoder.Append(features, column, cell); err != nil {
			return err
		}
	}
	return nil
}

// A RowEncoder encodes cells that come without a file round them. It is safe for concurrent use.
type RowEncoder struct {
	schema  *Schema
	markers markers
	// vocabularies are made when a cell is first spelled unlike any of its column's values.
	vocabularies []lazyVocabulary
}

type lazyVocabulary struct {
	once sync.Once
	vocabulary
}

// NewRowEncoder is cheap, and the encoder gets quicker with use.
func NewRowEncoder(s *Schema) *RowEncoder {
	return &RowEncoder{schema: s, markers: newMarkers(s.Missing), vocabularies: make([]lazyVocabulary, len(s.Columns))}
}

// Append adds the features of a cell of the schema's column with this index. unseen says that the
// cell was a value that the model does not know, or no date where it should be one.
func (e *RowEncoder) Append(features []float64, column int, spelled string) (_ []float64, unseen bool, err error) {
	c, cell := &e.schema.Columns[column], text.Clean(spelled)
	value, isNumber := text.ParseAlone(cell, e.schema.DecimalMark)
	var cause string
	switch {
	case e.markers.isWord(cell), isNumber && e.markers.isNumber(value), !c.isText() && !isNumber && e.markers.isBlank(cell):
		return c.appendMissing(features), false, nil
	case c.isText():
		slot := slices.Index(c.Values, string(cell))
		seen := slot >= 0
		if !seen && isNumber {
			slot, seen = e.vocabulary(column).byNumber[value]
		} else if !seen {
			slot = e.vocabulary(column).words.find(string(cell))
			seen = slot >= 0
		}
		return c.appendValue(features, slot, seen), !seen, nil
	case c.isDate():
		seconds, open := c.readDate(cell)
		if !open {
			return c.appendDate(features, seconds), math.IsNaN(seconds), nil
		}
		cause = openDate
	case !isNumber:
		cause = "is not a finite number with one reading"
	case c.isTooFar(c.feature(value)):
		cause = "is too far from the column's training values"
	default:
		return append(features, c.feature(value)), false, nil
	}
	return features, false, fmt.Errorf("%s: %s %s", c.describe(column), text.Quote(spelled), cause)
}

func (e *RowEncoder) vocabulary(column int) *vocabulary {
	v := &e.vocabularies[column]
	v.once.Do(func() { v.vocabulary = newVocabulary(e.schema.Columns[column].Values) })
	return &v.vocabulary
}

// FindNames gives the place among names of each of the schema's columns, as it would be found in a
// file's header, or -1.
func FindNames(s *Schema, names []string) []int {
	header, places, used := newNameIndex(names), make([]int, len(s.Columns)), make([]bool, len(names))
	for i := range s.Columns {
		if places[i] = header.findName(s.Columns[i].Name); places[i] >= 0 && used[places[i]] {
			places[i] = -1
		} else if places[i] >= 0 {
			used[places[i]] = true
		}
	}
	return places
}

// describe names the column whose cell has this index in a row.
func (c *Column) describe(cell int) string {
	if c.Name == "" {
		return fmt.Sprintf("cell %d", cell+1)
	}
	return "column " + text.Quote(c.Name)
}
