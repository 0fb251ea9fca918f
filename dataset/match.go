package dataset

import (
	"fmt"
	"slices"

	"github.com/gaggle/gaggle/internal/data/text"
)

// expectations lets the text reader tell a header from a row even in a file of one line.
func (s *Schema) expectations() text.Options {
	words := map[string]bool{}
	options := text.Options{Complete: true, IsValue: func(cell string) bool { return words[cell] }}
	values := slices.Clone(s.Labels)
	for _, column := range s.Columns {
		if values = append(values, column.Values...); column.Name != "" {
			options.Names = append(options.Names, column.Name)
		}
	}
	for _, value := range values {
		words[value] = !text.IsNumber(value)
	}
	return options
}

func (s *Scanner) matchByName(schema *Schema) error {
	header := newNameIndex(s.table.Header)
	s.labelAt = header.find(schema.Label)
	used := map[int]bool{}
	var absent []string
	for i := range s.columns {
		c := &s.columns[i]
		if c.at = header.find(c.Name); c.at < 0 || used[c.at] {
			absent = append(absent, c.Name)
		}
		used[c.at] = true
	}
	if len(absent) > 0 {
		return fmt.Errorf("%s lacks %s that the model needs: %s", s.table.Name, text.Count(len(absent), "column"), quoteSome(absent, 10))
	}
	if used[s.labelAt] {
		s.labelAt = -1
	}

	var unused []string
	for column, name := range s.table.Header {
		if used[column] || column == s.labelAt {
			continue
		}
		if twin := s.table.Repeats(column); twin >= 0 && (used[twin] || twin == s.labelAt) {
			return fmt.Errorf("%s has two columns named %s; rename the one that the model should not use", s.table.Name, text.Quote(s.table.Header[twin]))
		}
		unused = append(unused, name)
	}
	if len(unused) > 0 {
		s.notes = append(s.notes, fmt.Sprintf("%s: the model does not use %s", s.table.Name, quoteSome(unused, 5)))
	}
	return nil
}

// matchByPosition takes the training file's columns, or those without the label, or only the features.
func (s *Scanner) matchByPosition(schema *Schema) error {
	index := 0
	if header := s.table.Header; header != nil && header[0] == "Unnamed: 0" {
		index = 1
		s.notes = append(s.notes, s.table.Name+": left out column 1, as it numbers the rows")
	}
	widths := []int{index + len(schema.Columns), index + schema.Width - 1, index + schema.Width}
	fitting := slices.IndexFunc(widths, func(width int) bool { return width >= s.table.Width && width <= max(s.table.Width, s.table.Padded) })
	if fitting < 0 {
		return fmt.Errorf("%s has %s where the model's training data had %d with the label, and there is no header on both to match them by name",
			s.table.Name, text.Count(s.table.Width-index, "column"), schema.Width)
	}
	s.table.Widen(widths[fitting])
	s.labelAt = -1
	reading := "its feature columns"
	for i := range s.columns {
		c := &s.columns[i]
		switch c.at = index + c.Position - 1; s.table.Width - index {
		case schema.Width:
			s.labelAt, reading = index+schema.LabelPosition-1, "all its columns"
		case schema.Width - 1:
			if reading = "its columns without the label"; c.Position > schema.LabelPosition {
				c.at--
			}
		default:
			c.at = index + i
		}
	}
	if schema.Label != "" || s.table.Header != nil || len(schema.Columns) < schema.Width-1 {
		s.notes = append(s.notes, fmt.Sprintf("%s: with no header on both sides to match by name, it is read in the order of the training data: %s", s.table.Name, reading))
	}
	return nil
}
