// Package table understands a table: the types of its columns, its label, and which rows
// validate. It knows neither file formats nor models.
//
// A [Table] holds typed cells, and its [Summary] says what they are. The types of the columns
// are chosen from the summary alone. A [Split] then gives the rows as features, and a [Schema]
// that lets a [Scanner] treat new rows in the same way.
package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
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
	// jumps has each row that is not on the line after the row before.
	jumps []place
	// totals are the rows that call themselves one.
	totals []int
	// twins has, for each column, the earlier one with its name in the file, or -1.
	twins   []int
	reading Reading
	notes   []string
	// named is the label's column if the user named one, or -1.
	named   int
	threads int
}

type place struct{ row, line int }

// Read takes in a whole file, and summarises it on so many threads.
func Read(ctx context.Context, source reader.Source, rules Rules, threads int) (*Table, error) {
	hints := reader.Hints{Encoding: rules.Encoding, AsReleased: rules.AsReleased}
	if text.IsNumber(rules.Label) {
		hints.NumberName = rules.Label
	} else if rules.Label != "" {
		hints.Names = []string{rules.Label}
	}
	rows, err := reader.Open(ctx, source, hints)
	if err != nil {
		return nil, err
	}
	layout := rows.Layout()
	if !rows.Next() {
		return nil, cmp.Or(rows.Err(), fmt.Errorf("%s: %w", source.Name, reader.ErrNoRows))
	}
	if layout.Width < 2 && !rules.Inspecting {
		return nil, text.ErrorAt(source.Name, rows.Line(), "%s is one cell, where a row needs features and a label, separated by commas, semicolons or tabs", text.Quote(string(rows.Text(0))))
	}

	t := &Table{
		Summary: Summary{Layout: layout, markers: newMarkers(rules.Missing), asReleased: rules.AsReleased},
		cells:   grid.New(layout.Width), dictionaries: make([]dictionary, layout.Width), threads: threads,
	}
	if t.named, err = t.findColumn(rules.Label); err != nil {
		return nil, err
	}
	if t.types, err = t.columnTypes(rules, t.named); err != nil {
		return nil, err
	}
	for column := range t.Width {
		t.twins = append(t.twins, rows.Repeats(column))
	}
	candidates, row := t.labelCandidates(), make([]float64, t.Width)
	for _, column := range candidates {
		t.dictionaries[column].spellings, t.dictionaries[column].spelledSmall = map[uint64]string{}, make([]bool, 1<<10)
	}
	for more := true; more; more = rows.Next() {
		t.addRow(rows, row, candidates)
	}
	if rows.Err() != nil {
		return nil, rows.Err()
	}
	t.cells.Complete()
	t.notes, t.reading = rows.Notes(), Reading{Missing: rules.Missing}
	t.reading.Encoding, _ = text.EncodingName(rules.Encoding)
	t.summarise()
	if !t.asReleased {
		t.reading.DecimalMark = rows.DecimalMark()
		t.dropTotals()
	}
	return t, nil
}

// labelCandidates allows for a first column that is an index, and a last one that is empty.
func (t *Table) labelCandidates() []int {
	if t.named >= 0 {
		return []int{t.named}
	}
	first, last := t.ends()
	if t.Header == nil || first == last {
		return slices.Compact([]int{first, last})
	}
	return slices.Compact(slices.Sorted(slices.Values([]int{first, last, first + 1, last - 1})))
}

// addRow may use the memory of row.
func (t *Table) addRow(rows reader.Rows, row []float64, candidates []int) {
	if line := rows.Line(); t.Rows == 0 || line != t.jumps[len(t.jumps)-1].lineOf(t.Rows) {
		t.jumps = append(t.jumps, place{t.Rows, line})
	}
	if numbers := rows.Numbers(); numbers == nil {
		for column := range row {
			row[column] = t.typed(rows, column)
		}
	} else if t.markers.numbers == nil {
		row = numbers
	} else {
		copy(row, numbers)
	}
	for column, value := range row {
		if math.Abs(value) > MaxMagnitude {
			// Most likely an id such as 12e345, which then goes the way of any other word.
			row[column] = t.dictionaries[column].word(rows.Text(column), t.Rows)
		}
	}
	for _, marker := range t.markers.numbers {
		for column := slices.Index(row, marker); column >= 0; column = slices.Index(row, marker) {
			row[column] = grid.Missing()
		}
	}
	for _, column := range candidates {
		t.noteSpelling(rows, column, row[column])
	}
	t.cells.Append(row)
	t.Rows++
}

func (t *Table) typed(rows reader.Rows, column int) float64 {
	d := &t.dictionaries[column]
	// In a column of words, nearly every cell is one that has been seen before.
	if d.lastWasWord {
		if code, known := d.codes[string(rows.Text(column))]; known && !d.hasTotalWord {
			return grid.Word(code)
		}
	}
	if value, ok := rows.Number(column); ok {
		if d.lastWasWord = false; value >= 0 && value == math.Trunc(value) && !t.asReleased && !rows.StoresNumbers(column) {
			d.noteLeadingZeros(rows.Text(column), t.Rows)
		}
		return value
	}
	word := rows.Text(column)
	if t.markers.isWord(word) {
		d.noteMarker(word)
		return grid.Missing()
	}
	if column < totalColumns && isTotalWord(word) {
		t.totals, d.hasTotalWord = append(t.totals, t.Rows), true
	}
	d.lastWasWord = true
	return d.word(word, t.Rows)
}

func (t *Table) noteSpelling(rows reader.Rows, column int, value float64) {
	d := &t.dictionaries[column]
	if len(d.spellings) > maxDistinct || !grid.IsNumber(value) {
		return
	}
	if n := int(value); float64(n) == value && uint(n) < uint(len(d.spelledSmall)) {
		if d.spelledSmall[n] {
			return
		}
		d.spelledSmall[n] = true
	}
	if _, seen := d.spellings[math.Float64bits(value)]; !seen {
		d.spellings[math.Float64bits(value)] = string(rows.Text(column))
	}
	if value != math.Trunc(value) && len(d.spellings) <= maxVersions && !t.asReleased && (t.named >= 0 || column == 0 || column == t.Width-1) {
		d.noteTrailingZeros(rows.Text(column), t.Rows)
	}
}

func (p place) lineOf(row int) int { return p.line + row - p.row }

// line is what [reader.Rows.Line] was for a row.
func (t *Table) line(row int) int {
	after, _ := slices.BinarySearchFunc(t.jumps, row+1, func(p place, row int) int { return p.row - row })
	return t.jumps[after-1].lineOf(row)
}

// where starts a note about a row.
func (t *Table) where(row int) string {
	name, line := t.Locate(t.line(row))
	return fmt.Sprintf("%s, line %d", name, line)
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
