// Package reader turns a file of any format that gaggle knows into rows of cells. It knows
// nothing of labels or models.
package reader

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/gaggle/gaggle/internal/data/text"
)

// ErrNoRows is the cause when a file is empty.
var ErrNoRows = errors.New("it has no rows")

// A Source is the bytes of a file.
type Source struct {
	io.Reader
	// Name stands for the file in messages.
	Name string
	// MaxBytes bounds its unpacked size; 0 is no bound.
	MaxBytes int64
}

// Hints help a format that does not mark its header to find it.
type Hints = text.Options

// Rows is a cursor over a file's rows. What it returns of a row is valid until Next.
type Rows interface {
	Layout() Layout
	// Widen takes in empty cells that end every row, up to [Layout.Padded], before the first row is read.
	Widen(width int)
	// Repeats returns the earlier column that has this column's name in the file, or -1.
	Repeats(column int) int

	Next() bool
	// Line places the row in the file, for messages.
	Line() int
	// Numbers is the whole row if it is known to hold nothing else, which spares asking for each cell.
	Numbers() []float64
	// Number is a cell's value, if that is a finite number.
	Number(column int) (float64, bool)
	// Text is a cell as it is spelled.
	Text(column int) []byte

	// Err is why Next returned false, or nil at the end of the file.
	Err() error
	// Notes tells what was passed over or guessed so far.
	Notes() []string
}

// Open stops before the first row. This is the one place that chooses a format.
func Open(ctx context.Context, source Source, hints Hints) (Rows, error) {
	rows, err := openDelimited(ctx, source, hints)
	if err != nil {
		return nil, err
	}
	if rows.Layout().Width == 0 {
		return nil, fmt.Errorf("%s: %w", source.Name, ErrNoRows)
	}
	return rows, nil
}

// A Layout describes a file's columns.
type Layout struct {
	Name string
	// Header holds Width distinct names, or is nil.
	Header []string
	// Width is the number of cells in a row. Padded also counts the empty cells that end every row.
	Width, Padded int
	// FirstRows holds the cells of a few rows.
	FirstRows [][]string
}

// Column names a column, counted from 0, for a message.
func (l Layout) Column(column int) string {
	if l.Header == nil {
		return "column " + strconv.Itoa(column+1)
	}
	return fmt.Sprintf("column %d %s", column+1, text.Quote(l.Header[column]))
}

// CellError describes a fault in a cell; cause continues a sentence that starts with its value.
func (l Layout) CellError(line, column int, value, cause string) error {
	return fmt.Errorf("%s, line %d, %s: %s %s", l.Name, line, l.Column(column), text.Quote(value), cause)
}
