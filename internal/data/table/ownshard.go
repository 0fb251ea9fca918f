package table

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/text"
)

var splitFileName = text.Pattern(`^(train_letters[0-9]+|validate_letters)\.txt(\.gz)?$`)

// isOwnShard recognises a file that 'gaggle split' wrote from the schema's table, by its name or else
// by its cells. Cells that could also be the table's, with other meanings, are refused.
func (s *Schema) isOwnShard(file reader.Layout) (bool, error) {
	if file.Header != nil || s.Task == Regression || s.Columns[0].Coded || file.Width != s.Features()+1 {
		return false, nil
	}
	named := splitFileName().MatchString(filepath.Base(file.Name))
	if named && s.Sharded {
		return true, nil
	}
	if s.isInShardForm() || !s.couldBeShard(file.FirstRows) {
		return false, nil
	}
	switch either := s.couldBeTable(file.FirstRows, file.Width); {
	case s.Sharded && either:
		return false, fmt.Errorf("%s could be a shard from 'gaggle split' or rows of the table; give a shard under its own name, and rows with a header", file.Name)
	case named && !either && s.Label != "":
		// Another split may have given the same text values other features.
		return false, fmt.Errorf("%s is a shard from 'gaggle split', but the model was not trained on such a folder; give rows in the form of its training data", file.Name)
	}
	return s.Sharded, nil
}

// isInShardForm reports whether the table and its shards have the same columns and labels.
func (s *Schema) isInShardForm() bool {
	return s.LabelPosition == s.Width && len(s.Columns) == s.Width-1 && !slices.ContainsFunc(s.Columns, func(c Column) bool { return FixedFeatures(c) > 0 }) &&
		slices.Equal(s.Labels, s.shardForm().Labels)
}

func (s *Schema) couldBeShard(rows [][]string) bool {
	return all(rows, func(row []string) bool {
		class, err := strconv.Atoi(row[len(row)-1])
		return err == nil && class >= 0 && class < len(s.Labels) && all(row, text.IsNumber)
	})
}

// couldBeTable reports whether rows of only numbers could be the table's, with or without their labels.
func (s *Schema) couldBeTable(rows [][]string, width int) bool {
	if slices.ContainsFunc(s.Columns, func(c Column) bool {
		return c.isText() && !slices.ContainsFunc(c.Values, text.IsNumber) || c.isDate() && !c.DigitDates
	}) {
		return false
	}
	if width != s.Width {
		return width == s.Width-1
	}
	labels := newVocabulary(s.Labels)
	return all(rows, func(row []string) bool {
		value, _ := new(text.Numbers).Parse([]byte(row[min(s.LabelPosition, len(row))-1]))
		_, known := labels.byNumber[value]
		return known
	})
}

// shardForm describes such a file: text is already one-hot, and the label is its class's number.
func (s *Schema) shardForm() *Schema {
	width := s.Features() + 1
	form := &Schema{Version: SchemaVersion, Width: width, LabelPosition: width}
	for _, column := range s.Columns {
		if FixedFeatures(column) == 0 {
			form.Columns = append(form.Columns, Column{Position: len(form.Columns) + 1, Mean: column.Mean, Scale: column.Scale, Fill: column.Fill})
		}
		for _, share := range slices.Concat(column.Shares, make([]float64, len(column.Parts))) {
			form.Columns = append(form.Columns, Column{Position: len(form.Columns) + 1, Scale: 1, Fill: share})
		}
	}
	for class := range s.Labels {
		form.Labels = append(form.Labels, strconv.Itoa(class))
	}
	return form
}
