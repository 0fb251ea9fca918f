package table

import (
	"fmt"
	"slices"

	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/text"
)

// hints let a reader tell a header from a row even in a file of one line.
func (s *Schema) hints() reader.Hints {
	words := map[string]bool{}
	hints := reader.Hints{
		Complete: true, IsValue: func(cell string) bool { return words[cell] },
		Encoding: s.Encoding, Remembered: true, DecimalMark: s.DecimalMark,
	}
	values := slices.Clone(s.Labels)
	for _, column := range s.Columns {
		if values = append(values, column.Values...); column.Name != "" {
			hints.Names = append(hints.Names, column.Name)
		}
	}
	for _, value := range append(values, s.Missing...) {
		words[value] = !text.IsNumber(value)
	}
	return hints
}

func (s *Scanner) matchByName(schema *Schema) error {
	header := newNameIndex(s.layout.Header)
	s.labelAt = header.findName(schema.Label)
	used := map[int]bool{}
	var absent []string
	for i := range s.columns {
		c := &s.columns[i]
		if c.at = header.findName(c.Name); c.at < 0 || used[c.at] {
			absent = append(absent, c.Name)
		}
		used[c.at] = true
	}
	if len(absent) > 0 {
		return fmt.Errorf("%s lacks %s that the model needs: %s", s.layout.Name, text.Count(len(absent), "column"), text.QuoteSome(absent, 10))
	}
	if used[s.labelAt] {
		s.labelAt = -1
	}

	var unused []string
	for column, name := range s.layout.Header {
		if used[column] || column == s.labelAt {
			continue
		}
		if twin := s.rows.Repeats(column); twin >= 0 && (used[twin] || twin == s.labelAt) {
			return fmt.Errorf("%s has two columns named %s; rename the one that the model should not use", s.layout.Name, text.Quote(s.layout.Header[twin]))
		}
		if !slices.Contains(s.kept, column) {
			unused = append(unused, name)
		}
	}
	if len(unused) > 0 {
		s.notes = append(s.notes, fmt.Sprintf("%s: the model does not use %s", s.layout.Name, text.QuoteSome(unused, 5)))
	}
	return nil
}

// matchByPosition takes the training file's columns, or those without the label, or only the features.
func (s *Scanner) matchByPosition(schema *Schema) error {
	index := 0
	if header := s.layout.Header; header != nil && header[0] == "Unnamed: 0" {
		index = 1
		s.notes = append(s.notes, s.layout.Name+": left out column 1, as it numbers the rows")
	}
	widths := []int{index + len(schema.Columns), index + schema.Width - 1, index + schema.Width}
	fitting := slices.IndexFunc(widths, func(width int) bool { return width >= s.layout.Width && width <= max(s.layout.Width, s.layout.Padded) })
	if fitting < 0 {
		return fmt.Errorf("%s has %s where the model's training data had %d with the label, and there is no header on both to match them by name",
			s.layout.Name, text.Count(s.layout.Width-index, "column"), schema.Width)
	}
	var positions []int
	for _, c := range schema.Columns {
		positions = append(positions, c.Position)
	}
	s.rows.Widen(widths[fitting])
	s.layout, s.labelAt = s.rows.Layout(), -1
	reading := "its feature columns"
	slices.Sort(positions)
	for i := range s.columns {
		c := &s.columns[i]
		switch c.at = index + c.Position - 1; s.layout.Width - index {
		case schema.Width:
			s.labelAt, reading = index+schema.LabelPosition-1, "all its columns"
		case schema.Width - 1:
			if reading = "its columns without the label"; c.Position > schema.LabelPosition {
				c.at--
			}
		default:
			rank, _ := slices.BinarySearch(positions, c.Position)
			c.at = index + rank
		}
	}
	if schema.Label != "" || s.layout.Header != nil || len(schema.Columns) < schema.Width-1 {
		s.notes = append(s.notes, fmt.Sprintf("%s: with no header on both sides to match by name, it is read in the order of the training data: %s", s.layout.Name, reading))
	}
	return nil
}
