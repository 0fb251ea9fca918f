package dataset

import (
	"bytes"
	"context"
	"math"
	"strconv"

	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
)

const notIntegers = "it has cells that are not plain integers"

// shardRows reads the rows of a shard, and finds out whether the file is plain.
type shardRows struct {
	*text.Table
	count int
	err   error
	// notPlain is the first reason why the Python module would misread the file.
	notPlain string
}

func newShardRows(ctx context.Context, source reader.Source) (*shardRows, error) {
	lines, err := text.NewLines(ctx, source.Reader, source.Name, source.MaxBytes)
	if err != nil {
		return nil, err
	}
	file, err := text.NewTable(lines, text.Options{NumbersOnly: true})
	if err != nil {
		return nil, err
	}
	if file.Width == 0 {
		return nil, confine.PathError(lines.Name, ErrNoRows)
	}
	rows := &shardRows{Table: file, notPlain: lines.Wrapping}
	if file.Separator != ',' {
		rows.markNotPlain("its cells are not separated by commas")
	}
	return rows, nil
}

func (s *shardRows) features() int { return s.Width - 1 }

func (s *shardRows) row() (features []float64, label int) {
	return s.Values[:s.Width-1], int(min(max(s.Values[s.Width-1], math.MinInt32), math.MaxInt32))
}

func (s *shardRows) next() bool {
	more := s.Next()
	if more {
		s.count++
	}
	if s.notPlain == "" && s.Line() != s.count {
		s.markNotPlain("it has a header, a comment or a blank line")
	}
	switch {
	case !more && s.Err() == nil && s.count == 0:
		s.err = confine.PathError(s.Name, ErrNoRows)
	case !more:
		s.err = s.Err()
	case s.Width < 2:
		s.err = text.ErrorAt(s.Name, s.RowLine, "%s is one cell, where a row needs features and then a label", text.Quote(string(s.Raw)))
	case s.Cells != nil || !s.Integers:
		if s.notPlain == "" && !isPlainRow(s.Raw) {
			s.markNotPlain(notIntegers)
		}
		s.err = s.checkRow()
	}
	return more && s.err == nil
}

func (s *shardRows) markNotPlain(reason string) {
	if s.notPlain == "" {
		s.notPlain = reason
	}
}

func (s *shardRows) checkRow() error {
	fault := func(column int, cause string) error {
		s.Cut()
		return reader.Layout{Name: s.Name, Header: s.Header}.CellError(s.RowLine, column, string(s.Cells[column]), cause)
	}
	for column, cell := range s.Cells {
		var ok bool
		if s.Values[column], ok = s.Numbers.Parse(cell); ok {
			continue
		}
		if text.IsMissing(cell) {
			return fault(column, "is a missing value, which only a table may have")
		}
		return fault(column, "is not a finite number")
	}
	for column, value := range s.Values {
		if math.Abs(value) > table.MaxMagnitude {
			return fault(column, "is too large to train on")
		}
	}
	if label := s.Values[s.Width-1]; label != math.Trunc(label) {
		return fault(s.Width-1, "is not a whole number, as a shard's label must be")
	}
	return nil
}

// isPlainRow reports whether a line is integers of 64 bits, with commas and any spaces between them.
func isPlainRow(line []byte) bool {
	for cell := range bytes.SplitSeq(line, []byte{','}) {
		if _, err := strconv.ParseInt(string(bytes.Trim(cell, " ")), 10, 64); err != nil {
			return false
		}
	}
	return true
}
