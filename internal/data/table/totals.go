package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A row of totals says so in one of the first totalColumns cells.
const totalColumns = 3

var totalWord = text.Pattern(`(?i)^(.+ )?((sub-?)?total(s|e|es)?|totaal|sum|summe|summa|suma|gesamt|gesamtergebnis|average|mean|итого|合计|合計)( .+|:)?$`)

// isTotalWord is asked of many cells, so it spares most of them the pattern.
func isTotalWord(cell []byte) bool {
	const longest = 40
	if len(cell) < 3 || len(cell) > longest {
		return false
	}
	for _, word := range [...][]byte{cell, cell[bytes.LastIndexByte(cell, ' ')+1:]} {
		if len(word) < 3 {
			continue
		}
		switch start := [3]byte{word[0] | 0x20, word[1] | 0x20, word[2] | 0x20}; string(start[:]) {
		case "tot", "sub", "sum", "ges", "ave", "mea", "\xf0\xb8\xf1", "\xe5\xb0\xa8":
			return totalWord().Match(cell)
		}
	}
	return false
}

// sums add up each column's numbers over some rows.
type sums struct {
	values  []float64
	cells   []int
	columns []ColumnSummary
}

func (t *Table) newSums() sums {
	return sums{make([]float64, t.Width), make([]int, t.Width), t.Columns}
}

func (s sums) add(row []float64) {
	for column, cell := range row {
		if grid.IsNumber(cell) {
			s.values[column], s.cells[column] = s.values[column]+cell, s.cells[column]+1
		}
	}
}

// matches counts the row's numbers other than 0, and those that are the sum or the mean of their column.
// A constant column says nothing either way.
func (s sums) matches(row []float64) (numbers, summed, averaged int) {
	for column, cell := range row {
		span := s.columns[column].Highest - s.columns[column].Lowest
		if !grid.IsNumber(cell) || cell == 0 || span == 0 {
			continue
		}
		// A total is often rounded, or made from cells that were rounded later. But every year, and every
		// latitude in a town, is that near to its column's mean.
		slack := min(1e-3*math.Abs(cell), 1e-2*span)
		if numbers++; s.cells[column] > 1 && math.Abs(cell-s.values[column]) <= slack {
			summed++
		} else if math.Abs(cell-s.values[column]/float64(s.cells[column])) <= slack {
			averaged++
		}
	}
	return numbers, summed, averaged
}

// dropTotals leaves out the rows that sum up others: all the others, or those since the last such
// row. A row must call itself a total and hold one, or be the last and hold nothing but sums.
func (t *Table) dropTotals() {
	const fewestRows = 4
	named, last := slices.Compact(t.totals), t.Rows-1
	if 3*len(named) > t.Rows {
		named = nil // The word is a value like any other.
	}
	if t.Rows < fewestRows || len(named) == 0 && !t.hasExtremes(last) {
		return
	}

	whole, run := t.newSums(), t.newSums()
	var totals []int
	for index, row := range t.cells.All() {
		if _, isNamed := slices.BinarySearch(named, index); isNamed {
			if numbers, summed, _ := run.matches(row); summed > 0 && 2*summed >= numbers {
				totals = append(totals, index)
			}
			run = t.newSums()
			continue
		}
		if index == last {
			if numbers, summed, _ := whole.matches(row); summed > 1 && summed == numbers && 2*numbers >= t.Width-1 && slices.Max(whole.cells) > 4*fewestRows {
				totals = append(totals, index)
				break
			}
		}
		whole.add(row)
		run.add(row)
	}
	row := make([]float64, t.Width)
	for _, index := range named {
		t.cells.Row(index, row)
		if numbers, summed, averaged := whole.matches(row); summed > 0 || 2*averaged > numbers {
			totals = append(totals, index)
		}
	}
	// Rows of a value that happens to be called Total would match only here and there.
	if totals = slices.Compact(slices.Sorted(slices.Values(totals))); len(totals) > 0 && 2*len(totals) >= len(named) {
		t.notes = append(t.notes, fmt.Sprintf("%s: left out this row, as it sums up other rows (%s in all)", t.where(totals[0]), text.Count(len(totals), "such row")))
		t.dropRows(totals)
	}
}

// hasExtremes reports whether a row has the highest number of two columns, as one of totals would.
func (t *Table) hasExtremes(row int) bool {
	extremes := 0
	for column := range t.Columns {
		c := &t.Columns[column]
		if t.cells.Cell(row, column) == c.Highest && c.Numbers[math.Float64bits(c.Highest)] <= 1 {
			extremes++
		}
	}
	return extremes > 1
}

// dropRows is given rising rows.
func (t *Table) dropRows(rows []int) {
	var jumps []place
	kept := 0
	t.cells.Rewrite(func(index int, _ []float64) bool {
		if _, dropped := slices.BinarySearch(rows, index); dropped {
			return false
		}
		if line := t.line(index); kept == 0 || line != jumps[len(jumps)-1].lineOf(kept) {
			jumps = append(jumps, place{kept, line})
		}
		kept++
		return true
	})
	for column := range t.dictionaries {
		d := &t.dictionaries[column]
		d.zeros, d.lateStamps = d.zeros.without(rows), d.lateStamps.without(rows)
	}
	t.jumps = jumps
	t.summarise()
}
