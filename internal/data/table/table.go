// Package table understands a table: the types of its columns, its label, and which rows
// validate. It knows neither file formats nor models.
//
// A [Table] holds typed cells, and its [Summary] says what they are. All choices about columns
// are made from the summary alone. A [Split] then gives the rows as features, and a [Schema]
// that lets a [Scanner] treat new rows in the same way.
package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A Table is rows of typed cells.
type Table struct {
	Summary
	cells        *grid.Grid
	dictionaries []dictionary
	notes        []string
	// named is the label's column if the user named one, or -1.
	named int
}

// A dictionary has the spellings of one column's cells.
type dictionary struct {
	// words holds each word at its code. Those past maxDistinct share the last code.
	words         []string
	codes         map[string]int
	firstWordLine int
	// spellings has the user's own spelling of each number, by its bits, in columns that may be the label.
	spellings map[uint64]string
}

func (d *dictionary) code(word []byte, rows reader.Rows) int {
	if code, ok := d.codes[string(word)]; ok {
		return code
	}
	if d.codes == nil {
		d.codes, d.firstWordLine = map[string]int{}, rows.Line()
	}
	if len(d.words) <= maxDistinct {
		d.words = append(d.words, string(word))
		d.codes[d.words[len(d.words)-1]] = len(d.words) - 1
	}
	return len(d.words) - 1
}

// Read takes in a whole file, and summarises it on so many threads. label is a column's name or
// its position from 1; "" leaves the choice to [Table.Split].
func Read(ctx context.Context, source reader.Source, label string, threads int) (*Table, error) {
	var hints reader.Hints
	if label != "" && !text.IsNumber(label) {
		hints.Names = []string{label}
	}
	rows, err := reader.Open(ctx, source, hints)
	if err != nil {
		return nil, err
	}
	layout := rows.Layout()
	if !rows.Next() {
		return nil, cmp.Or(rows.Err(), fmt.Errorf("%s: %w", source.Name, reader.ErrNoRows))
	}
	if layout.Width < 2 {
		return nil, text.ErrorAt(source.Name, rows.Line(), "%s is one cell, where a row needs features and a label, separated by commas, semicolons or tabs", text.Quote(string(rows.Text(0))))
	}

	t := &Table{Summary: Summary{Layout: layout}, cells: grid.New(layout.Width), dictionaries: make([]dictionary, layout.Width)}
	if t.named, err = t.findColumn(label); err != nil {
		return nil, err
	}
	candidates, row := t.labelCandidates(), make([]float64, t.Width)
	for _, column := range candidates {
		t.dictionaries[column].spellings = map[uint64]string{}
	}
	for more := true; more; more = rows.Next() {
		t.addRow(rows, row, candidates)
	}
	if rows.Err() != nil {
		return nil, rows.Err()
	}
	t.cells.Complete()
	t.notes = rows.Notes()
	t.summarise(threads)
	return t, nil
}

// labelCandidates allows for a first column that is an index, and a last one that is empty.
func (t *Table) labelCandidates() []int {
	switch {
	case t.named >= 0:
		return []int{t.named}
	case t.Header != nil:
		return []int{0, t.Width - 1, 1, t.Width - 2}
	}
	return []int{0, t.Width - 1}
}

// addRow may use the memory of row.
func (t *Table) addRow(rows reader.Rows, row []float64, candidates []int) {
	if numbers := rows.Numbers(); numbers != nil {
		row = numbers
	} else {
		for column := range row {
			row[column] = t.typed(rows, column)
		}
	}
	for column, value := range row {
		if math.Abs(value) > MaxMagnitude {
			// Most likely an id such as 12e345, which then goes the way of any other word.
			row[column] = grid.Word(t.dictionaries[column].code(rows.Text(column), rows))
		}
	}
	for _, column := range candidates {
		spellings, value := t.dictionaries[column].spellings, row[column]
		if len(spellings) > maxDistinct || !grid.IsNumber(value) {
			continue
		}
		if _, seen := spellings[math.Float64bits(value)]; !seen {
			spellings[math.Float64bits(value)] = string(rows.Text(column))
		}
	}
	t.cells.Append(row)
}

func (t *Table) typed(rows reader.Rows, column int) float64 {
	if value, ok := rows.Number(column); ok {
		return value
	}
	if word := rows.Text(column); !text.IsMissing(word) {
		return grid.Word(t.dictionaries[column].code(word, rows))
	}
	return grid.Missing()
}

// spell returns a cell as text. A number keeps a spelling such as 007 or +1, while 3.0 is 3,
// so that a file gives the same labels however a spreadsheet has saved it.
func (t *Table) spell(column int, cell float64) string {
	p := &t.dictionaries[column]
	if !grid.IsNumber(cell) {
		return p.words[grid.Code(cell)]
	}
	if own, ok := p.spellings[math.Float64bits(cell)]; ok && (strings.Trim(own, "+0123456789") == "" || strings.ContainsAny(own, "%$€£¥")) {
		return own
	}
	return text.FormatNumber(cell)
}
