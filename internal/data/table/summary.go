package table

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/reader"
)

// maxDistinct bounds the different values that are counted in one column.
const maxDistinct = MaxClasses

// A Summary says what a table's columns hold, without its rows.
type Summary struct {
	reader.Layout
	Rows    int
	Columns []ColumnSummary
}

// A ColumnSummary describes some rows of one column. Those of several shards add up to
// that of all their rows.
type ColumnSummary struct {
	Missing, WordCells, NumberCells int
	// Words and Numbers count the cells of each value, numbers by their bits, which also gives
	// their ranks. Past maxDistinct values they only show that there are so many.
	Words   map[string]int
	Numbers map[uint64]int
	// FirstWord, on FirstWordLine, is the one to quote if the column should hold none.
	FirstWord     string
	FirstWordLine int

	Lowest, Highest float64
	Fractional      bool
	// Rising says that each row has a number, above that of the row before.
	Rising bool
}

func newColumnSummary() ColumnSummary {
	return ColumnSummary{Words: map[string]int{}, Numbers: map[uint64]int{}, Lowest: math.Inf(1), Highest: math.Inf(-1), Rising: true}
}

// Add takes in the rows that follow those of c.
func (c *ColumnSummary) Add(later ColumnSummary) {
	c.Missing, c.WordCells, c.NumberCells = c.Missing+later.Missing, c.WordCells+later.WordCells, c.NumberCells+later.NumberCells
	for word, count := range later.Words {
		c.Words[word] += count
	}
	for bits, count := range later.Numbers {
		c.Numbers[bits] += count
	}
	c.FirstWord, c.FirstWordLine = cmp.Or(c.FirstWord, later.FirstWord), cmp.Or(c.FirstWordLine, later.FirstWordLine)
	c.Rising = c.Rising && later.Rising && later.Lowest > c.Highest
	c.Lowest, c.Highest, c.Fractional = min(c.Lowest, later.Lowest), max(c.Highest, later.Highest), c.Fractional || later.Fractional
}

func (c *ColumnSummary) distinctNumbers() int { return min(len(c.Numbers), maxDistinct+1) }

// allWords reports whether something holds for each of the column's words.
func (c *ColumnSummary) allWords(holds func(string) bool) bool {
	return all(slices.Collect(maps.Keys(c.Words)), holds)
}

func (c *ColumnSummary) addCell(cell float64, spelled *dictionary) {
	if grid.IsNumber(cell) {
		if c.NumberCells++; len(c.Numbers) <= maxDistinct {
			c.Numbers[math.Float64bits(cell)]++
		}
		c.Rising, c.Fractional = c.Rising && cell > c.Highest, c.Fractional || cell != math.Trunc(cell)
		c.Lowest, c.Highest = min(c.Lowest, cell), max(c.Highest, cell)
		return
	}
	c.Rising = false
	if code := grid.Code(cell); code >= 0 {
		c.WordCells, c.FirstWord, c.FirstWordLine = c.WordCells+1, spelled.words[0], spelled.firstWordLine
		c.Words[spelled.words[code]]++
	} else {
		c.Missing++
	}
}

// summarise gives each thread a run of rows, and adds up what they find.
func (t *Table) summarise(threads int) {
	const fewestRows = 1 << 14 // Fewer do not pay for another set of counts.
	t.Rows = t.cells.Rows()
	runs := make([][]ColumnSummary, min(threads, 1+t.Rows/fewestRows))
	var group sync.WaitGroup
	for i := range runs {
		group.Go(func() { runs[i] = t.summariseRows(i*t.Rows/len(runs), (i+1)*t.Rows/len(runs)) })
	}
	group.Wait()
	t.Columns = runs[0]
	for _, run := range runs[1:] {
		for column := range run {
			t.Columns[column].Add(run[column])
		}
	}
}

func (t *Table) summariseRows(first, end int) []ColumnSummary {
	columns, row := make([]ColumnSummary, t.Width), make([]float64, t.Width)
	for column := range columns {
		columns[column] = newColumnSummary()
	}
	for index := first; index < end; index++ {
		t.cells.Row(index, row)
		for column, cell := range row {
			columns[column].addCell(cell, &t.dictionaries[column])
		}
	}
	return columns
}
