// Package reader turns a file of any format that gaggle knows into rows of cells. It knows
// nothing of labels or models.
package reader

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/data/text"
)

// ErrNoRows is the cause when a file is empty.
var ErrNoRows = errors.New("it has no rows")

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
	// Line places the row, for messages: see [Layout.Locate]. In Parquet it counts the rows.
	Line() int
	// Numbers is the whole row if it is known to hold nothing else, nor a code such as 007, which spares asking for each cell.
	Numbers() []float64
	// Number is a cell's value, if that is a finite number.
	Number(column int) (float64, bool)
	// Text is a cell as it is spelled. A typed date or time is in ISO 8601, a boolean is true or false, and a null is empty.
	Text(column int) []byte

	// StoresNumbers says that a column's numbers have no spelling of their own, so that Text tells nothing more.
	StoresNumbers(column int) bool

	// DecimalMark is what [text.Numbers.DecimalMark] gives for the rows so far.
	DecimalMark() string
	// Err is why Next returned false, or nil at the end of the file.
	Err() error
	// Notes tells what was passed over or guessed so far.
	Notes() []string
}

// Open stops before the first row. This is the one place that chooses a format.
func Open(ctx context.Context, source Source, hints Hints) (Rows, error) {
	// Uploads and pipes have no extension, so the first bytes decide.
	head, err := source.peek(5)
	if err != nil {
		return nil, confine.PathError(source.Name, err)
	}
	open := openDelimited
	switch {
	case head == "PAR1\x15":
		open = openParquet
	case strings.HasPrefix(head, "PK\x03\x04"):
		open = openWorkbook
	case strings.HasPrefix(head, "\xd0\xcf\x11\xe0"):
		return nil, fmt.Errorf("%s: it is an Excel workbook in the old xls format or with a password; save it as xlsx, without one, or as CSV", source.Name)
	}
	rows, err := open(ctx, source, hints)
	if err != nil {
		return nil, err
	}
	if rows.Layout().Width == 0 {
		return nil, fmt.Errorf("%s: %w", source.Name, ErrNoRows)
	}
	if _, isSheet := rows.(*sheetRows); source.Sheet != "" && !isSheet {
		rows = noted{rows, source.Name + ": it is no workbook, so --sheet does not apply to it"}
	}
	if source.Further > 0 {
		rows = join(ctx, source, hints, rows)
	}
	return source.selectFrom(rows)
}

// noted adds a note to those of a file.
type noted struct {
	Rows
	note string
}

func (n noted) Notes() []string { return append(n.Rows.Notes(), n.note) }

// A Layout describes a file's columns.
type Layout struct {
	Name string
	// Header holds Width distinct names, or is nil.
	Header []string
	// Width is the number of cells in a row. Padded also counts the empty cells that end every row.
	Width, Padded int
	// FirstRows holds the cells of a few rows.
	FirstRows [][]string

	// files is set for a table of several files.
	files *[]joinedFile
}

// Locate turns a [Rows.Line] into a file and a line of that file.
func (l Layout) Locate(line int) (name string, lineInFile int) {
	if l.files != nil {
		for _, file := range slices.Backward(*l.files) {
			if line > file.linesBefore {
				return file.name, line - file.linesBefore
			}
		}
	}
	return l.Name, line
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
	name, line := l.Locate(line)
	return fmt.Errorf("%s, line %d, %s: %s %s", name, line, l.Column(column), text.Quote(value), cause)
}
