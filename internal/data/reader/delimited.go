package reader

import (
	"context"

	"github.com/gaggle/gaggle/internal/data/text"
)

// delimited reads CSV and its relatives.
type delimited struct{ *text.Table }

func openDelimited(ctx context.Context, source Source, hints Hints) (Rows, error) {
	lines, err := text.NewLines(ctx, source.Reader, source.Name, source.MaxBytes)
	if err != nil {
		return nil, err
	}
	if source.Encoding != "" {
		hints.Encoding, hints.Remembered = source.Encoding, false
	}
	table, err := text.NewTable(lines, hints)
	return delimited{table}, err
}

func (d delimited) Layout() Layout {
	return Layout{Name: d.Name, Header: d.Header, Width: d.Width, Padded: d.Padded, FirstRows: d.FirstRows}
}

func (d delimited) Line() int { return d.RowLine }

func (d delimited) Numbers() []float64 {
	if d.Cells != nil {
		return nil
	}
	return d.Values
}

func (d delimited) Number(column int) (float64, bool) {
	if d.Cells == nil {
		return d.Values[column], true
	}
	return d.Table.Numbers.Parse(d.Cells[column])
}

func (d delimited) Text(column int) []byte { return d.Cell(column) }

func (d delimited) StoresNumbers(int) bool { return false }

func (d delimited) DecimalMark() string { return d.Table.Numbers.DecimalMark() }
