package reader

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/internal/data/text"
)

// A sheet is read as the CSV that it would be saved as, so that titles, headers and numbers that were
// typed as text mean in a workbook exactly what they mean there.

// cellBreak stands for a line break within a cell, so that a row's line is its number in the sheet.
const cellBreak = "\u2028"

func quoteCell(cell string) []byte {
	if cell = string(text.Clean(cell)); cell == "" {
		return nil
	}
	if strings.ContainsAny(cell, "\"\r\n") {
		cell = strings.NewReplacer(`"`, `""`, "\r\n", cellBreak, "\r", cellBreak, "\n", cellBreak).Replace(cell)
	}
	return []byte(`"` + cell + `"`)
}

// sheetLines is a sheet as CSV text.
type sheetLines struct {
	sheet *sheet
	// ahead has the first rows, which show that the table lies from the column first to before end.
	ahead      []sheetRow
	first, end int
	ended      bool
	written    int // the number of the last row
	pending    bytes.Buffer
}

func newSheetLines(s *sheet) (*sheetLines, error) {
	const sample = 1000
	l := &sheetLines{sheet: s}
	for len(l.ahead) < sample {
		row, ok, err := s.next()
		if l.ended = !ok; l.ended {
			return l, err
		}
		if len(l.ahead) == 0 {
			l.first = row.first
		}
		l.ahead, l.first, l.end = append(l.ahead, row), min(l.first, row.first), max(l.end, row.end)
	}
	return l, nil
}

func (l *sheetLines) Read(p []byte) (int, error) {
	err := l.sheet.book.file.guard(func() error {
		for l.pending.Len() < len(p) && (len(l.ahead) > 0 || !l.ended) {
			if err := l.writeRow(); err != nil {
				return err
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return 0, err
	case l.pending.Len() == 0:
		return 0, io.EOF
	}
	return l.pending.Read(p)
}

func (l *sheetLines) writeRow() (err error) {
	var row sheetRow
	if len(l.ahead) > 0 {
		row, l.ahead = l.ahead[0], l.ahead[1:]
	} else {
		var ok bool
		if row, ok, err = l.sheet.next(); !ok {
			l.ended = true
			return err
		}
	}
	if row.first < l.first {
		return refuse("row %d has a cell to the left of the table; move it or remove it", row.number)
	}
	l.pending.WriteString(strings.Repeat("\n", row.number-l.written-1))
	l.pending.WriteString(strings.Repeat(",", row.first-l.first))
	l.pending.Write(row.cells)
	l.pending.WriteString(strings.Repeat(",", max(0, l.end-row.end)))
	l.pending.WriteByte('\n')
	l.written = row.number
	return l.sheet.book.file.spend(0, int64(l.end-l.first))
}

// sheetRows reads the rows of a workbook's sheet.
type sheetRows struct {
	delimited
	sheet                          *sheet
	first, last, empty, firstEmpty int
}

func newSheetRows(ctx context.Context, csv *sheetLines, hints Hints) (Rows, error) {
	lines, err := text.NewLines(ctx, csv, csv.sheet.book.file.name, 0)
	if err != nil {
		return nil, err
	}
	hints.Separator, hints.Encoding, hints.DecimalMark = ',', "", ""
	table, err := text.NewTable(lines, hints)
	return &sheetRows{delimited: delimited{table}, sheet: csv.sheet}, err
}

func (s *sheetRows) Layout() Layout {
	layout := s.delimited.Layout()
	layout.Header = slices.Clone(layout.Header)
	for i, name := range layout.Header {
		layout.Header[i] = strings.ReplaceAll(name, cellBreak, "\n")
	}
	return layout
}

func (s *sheetRows) Next() bool {
	if !s.delimited.Next() {
		return false
	}
	if gap := s.Line() - s.last - 1; gap > 0 && s.last > 0 {
		s.empty, s.firstEmpty = s.empty+gap, cmp.Or(s.firstEmpty, s.last+1)
	}
	s.first, s.last = cmp.Or(s.first, s.Line()), s.Line()
	return true
}

func (s *sheetRows) Text(column int) []byte {
	cell := s.delimited.Text(column)
	if bytes.Contains(cell, []byte(cellBreak)) {
		return bytes.ReplaceAll(cell, []byte(cellBreak), []byte("\n"))
	}
	return cell
}

func (s *sheetRows) Notes() []string {
	notes := slices.Concat(s.sheet.book.notes, s.delimited.Notes())
	if s.empty > 0 {
		notes = append(notes, fmt.Sprintf("%s: skipped %s with no data, from line %d", s.Name, text.Count(s.empty, "row"), s.firstEmpty))
	}
	if s.first > 0 && s.sheet.mergedTo > s.first {
		notes = append(notes, fmt.Sprintf("%s: merged cells such as %s give their value to their first row alone, and are missing in the others; unmerge them and fill each row", s.Name, text.Quote(s.sheet.merged)))
	}
	// XlsxWriter, which pandas uses, saves 0 for each formula.
	if s.sheet.formulas > 1 && !s.sheet.computed {
		notes = append(notes, s.Name+": every formula has the saved value 0; if a program wrote the workbook, open it in a spreadsheet program and save it")
	}
	return notes
}
