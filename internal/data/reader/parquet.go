package reader

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/data/text"
)

// batchCells keeps the rows that are turned from columns at one time in the processor's cache.
const batchCells = 1 << 12

// parquetRows reads a Parquet file, holding one page of each column.
type parquetRows struct {
	file    *packedFile
	layout  Layout
	names   []string // as the file has them
	columns []*parquetColumn
	notes   []string
	// groups are the row groups still to come, and left the rows of the present one that are in no batch yet.
	groups []format.RowGroup
	left   int64

	// batch holds rows that lie within one page of every column. A cell that is no number is NaN.
	batch     []float64
	mixed     []bool // whether a row has such a cell
	row, line int
	cells     []float64 // the present row
	err       error
}

func openParquet(ctx context.Context, source Source, _ Hints) (Rows, error) {
	file, err := openPacked(ctx, source, "Parquet file")
	if err != nil {
		return nil, err
	}
	p := &parquetRows{file: file}
	if err := file.guard(p.readFooter); err != nil {
		return nil, confine.PathError(source.Name, err)
	}
	return p, nil
}

func (p *parquetRows) readFooter() error {
	footer, err := parquet.OpenFile(p.file, p.file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	for _, column := range indexFirst(footer) {
		name := string(text.Clean(column.Name()))
		if !column.Leaf() || column.Repeated() {
			p.notes = append(p.notes, fmt.Sprintf("%s: left out %s, as it is nested", p.file.name, text.Quote(name)))
			continue
		}
		kind, known := cellTypeOf(column.Type())
		if !known {
			p.notes = append(p.notes, fmt.Sprintf("%s: left out %s, as it holds no numbers, text, dates or times", p.file.name, text.Quote(name)))
			continue
		}
		if strings.HasPrefix(name, "__index_level_") {
			name = "" // pandas leaves the same index without a name in CSV.
		}
		p.names, p.columns = append(p.names, name), append(p.columns, &parquetColumn{file: p.file, column: column, kind: kind})
	}
	width := len(p.columns)
	switch {
	case width == 0 && len(p.notes) > 0:
		return refuse("all its columns are nested or binary; save it with one value in each cell")
	case width > text.MaxColumns:
		return refuse("it has more than the limit of %d columns", text.MaxColumns)
	}
	p.layout, p.groups = Layout{Name: p.file.name, Header: text.UniqueNames(p.names), Width: width, Padded: width}, footer.Metadata().RowGroups
	var rows int64
	for _, group := range p.groups {
		if group.NumRows < 0 {
			return errors.New("a row group has a negative size")
		}
		if err := p.file.spend(0, min(group.NumRows, math.MaxInt64/text.MaxColumns)*int64(width)); err != nil {
			return err
		}
		rows += group.NumRows
	}
	// Some writers leave the total at 0.
	if rows < footer.NumRows() {
		return errors.New("its row groups hold too few rows")
	}
	return nil
}

// indexFirst orders the columns as pandas shows them. It stores its index last, where the label is looked for.
func indexFirst(footer *parquet.File) []*parquet.Column {
	var pandas struct {
		Index []string `json:"index_columns"`
	}
	description, _ := footer.Lookup("pandas")
	_ = json.Unmarshal([]byte(description), &pandas) // An index that is no column is described by an object, and other writers say nothing.
	var index, others []*parquet.Column
	for _, column := range footer.Root().Columns() {
		if column.Name() != "" && slices.Contains(pandas.Index, column.Name()) {
			index = append(index, column)
		} else {
			others = append(others, column)
		}
	}
	return append(index, others...)
}

func (p *parquetRows) Next() bool {
	if p.row++; p.row >= len(p.mixed) {
		if p.err == nil {
			p.err = confine.PathError(p.file.name, p.file.guard(p.nextBatch))
		}
		if p.err != nil || len(p.mixed) == 0 {
			p.mixed = nil
			return false
		}
	}
	p.cells = p.batch[p.row*len(p.columns):][:len(p.columns)]
	p.line++
	return true
}

func (p *parquetRows) nextBatch() error {
	for _, c := range p.columns {
		c.at += len(p.mixed)
	}
	p.row, p.mixed = 0, p.mixed[:0]
	for ; p.left == 0; p.groups = p.groups[1:] {
		if len(p.groups) == 0 {
			return nil
		}
		p.left = p.groups[0].NumRows
		for _, c := range p.columns {
			c.startChunk(&p.groups[0])
		}
	}
	width := len(p.columns)
	rows := max(8, batchCells/width)
	for _, c := range p.columns {
		for c.at == len(c.numbers) {
			if err := c.nextPage(); err != nil {
				return err
			}
		}
		rows = min(rows, len(c.numbers)-c.at)
	}
	p.left -= int64(rows)
	p.batch, p.mixed = resize(p.batch, rows*width), resize(p.mixed, rows)
	clear(p.mixed)
	for column, c := range p.columns {
		batch, mixed, isText := p.batch[column:], p.mixed, c.kind.spell == nil
		for row, value := range c.numbers[c.at:][:rows] {
			if batch[row*width] = value; math.IsNaN(value) || isText && text.IsPadded(c.text(row)) {
				mixed[row] = true
			}
		}
	}
	return nil
}

// resize reuses the memory of s, and not its contents.
func resize[T any](s []T, length int) []T { return slices.Grow(s[:0], length)[:length] }

func (p *parquetRows) Layout() Layout { return p.layout }

func (p *parquetRows) Widen(int) {}

func (p *parquetRows) Repeats(column int) int {
	if name := p.names[column]; name != "" && name != p.layout.Header[column] {
		return slices.Index(p.names[:column], name)
	}
	return -1
}

func (p *parquetRows) Line() int { return p.line }

func (p *parquetRows) Numbers() []float64 {
	if p.mixed[p.row] {
		return nil
	}
	return p.cells
}

func (p *parquetRows) Number(column int) (float64, bool) {
	return p.cells[column], !math.IsNaN(p.cells[column])
}

func (p *parquetRows) Text(column int) []byte { return p.columns[column].text(p.row) }

func (p *parquetRows) StoresNumbers(column int) bool { return p.columns[column].kind.spell != nil }

func (p *parquetRows) DecimalMark() string { return "" }

func (p *parquetRows) Err() error { return p.err }

func (p *parquetRows) Notes() []string { return slices.Clone(p.notes) }
