package table

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/text"
)

// maxDistinct bounds the different numbers that are counted in one column.
const maxDistinct = MaxClasses

// A Summary says what a table's columns hold, without its rows, and what its user has said of them.
type Summary struct {
	reader.Layout
	Rows    int
	Columns []ColumnSummary

	// types has the user's type for each column, or "".
	types      []Type
	markers    markers
	asReleased bool
	// sites is nil unless the rows are at sites.
	sites []siteSummary
}

// A ColumnSummary describes some rows of one column. Those of several shards add up to that of
// all their rows. Only FirstWord and Rising depend on the order of the rows.
type ColumnSummary struct {
	Missing, WordCells, NumberCells int
	// Words counts the cells of each word. Past maxWords it only shows that there are so many.
	Words map[string]int
	// Numbers counts the cells of each number, by its bits. Past maxDistinct it is a fair sample of
	// the numbers: those whose hashes start with Thinning zero bits.
	Numbers  map[uint64]int
	Thinning int
	// FirstWord, on FirstWordLine, is the one to quote if the column should hold none.
	FirstWord     string
	FirstWordLine int

	Lowest, Highest float64
	Fractional      bool
	// Rising says that each row has a number, above that of the row before.
	Rising bool
	// Padded counts the cells such as 007, by their length.
	Padded map[int]int
	Dates  DateCounts
	// Unnamed describes the cells whose values a site keeps to itself. Words and Numbers lack those.
	Unnamed Unnamed
}

// DateCounts count the words that are dates or times.
type DateCounts struct {
	// DayFirst and MonthFirst fit that order. Open ones do not mean the same in both, and Dotted ones are spelled 3.4.2024.
	DayFirst, MonthFirst, Open, Dotted int
}

func (d *DateCounts) add(other DateCounts) {
	*d = DateCounts{d.DayFirst + other.DayFirst, d.MonthFirst + other.MonthFirst, d.Open + other.Open, d.Dotted + other.Dotted}
}

func (d *DateCounts) addStamp(stamp text.Stamp, cells int) {
	count := func(holds bool) int {
		if holds {
			return cells
		}
		return 0
	}
	d.add(DateCounts{count(stamp.Fits(true)), count(stamp.Fits(false)), count(stamp.IsOpen()), count(stamp.IsDotted())})
}

func newColumnSummary() ColumnSummary {
	return ColumnSummary{Words: map[string]int{}, Numbers: map[uint64]int{}, Padded: map[int]int{}, Lowest: math.Inf(1), Highest: math.Inf(-1), Rising: true}
}

// Add takes in the rows that follow those of c.
func (c *ColumnSummary) Add(later ColumnSummary) {
	c.Missing, c.WordCells, c.NumberCells = c.Missing+later.Missing, c.WordCells+later.WordCells, c.NumberCells+later.NumberCells
	addCounts(c.Words, later.Words)
	addCounts(c.Numbers, later.Numbers)
	addCounts(c.Padded, later.Padded)
	c.thin(max(c.Thinning, later.Thinning))
	c.Dates.add(later.Dates)
	c.FirstWord, c.FirstWordLine = cmp.Or(c.FirstWord, later.FirstWord), cmp.Or(c.FirstWordLine, later.FirstWordLine)
	c.Rising = c.Rising && later.Rising && later.Lowest > c.Highest
	c.Lowest, c.Highest, c.Fractional = min(c.Lowest, later.Lowest), max(c.Highest, later.Highest), c.Fractional || later.Fractional
}

func addCounts[K comparable](sum, more map[K]int) {
	for key, count := range more {
		sum[key] += count
	}
}

func (c *ColumnSummary) isSampled(number uint64) bool {
	return c.Thinning == 0 || bits.LeadingZeros64(mix(number)) >= c.Thinning
}

// thin halves the sample of numbers at least so many times in all, and until it fits.
func (c *ColumnSummary) thin(times int) {
	for c.Thinning = times; ; c.Thinning++ {
		if maps.DeleteFunc(c.Numbers, func(number uint64, _ int) bool { return !c.isSampled(number) }); len(c.Numbers) <= maxDistinct {
			return
		}
	}
}

// distinctNumbers is one more than maxDistinct for any more than that.
func (c *ColumnSummary) distinctNumbers() int {
	if c.Thinning > 0 {
		return maxDistinct + 1
	}
	return min(len(c.Numbers)+c.Unnamed.Numbers.Distinct, maxDistinct+1)
}

func (c *ColumnSummary) distinctWords() int { return len(c.Words) + c.Unnamed.Words.Distinct }

// distinct counts the different words and numbers, by an estimate where those are too many to count.
func (c *ColumnSummary) distinct() int {
	return c.distinctWords() + min(len(c.Numbers)<<c.Thinning+c.Unnamed.Numbers.Distinct, c.NumberCells)
}

// isUnique reports whether each row has a whole number of its own.
func (c *ColumnSummary) isUnique() bool {
	return c.Missing+c.WordCells == 0 && !c.Fractional && c.Unnamed.Numbers.Distinct == c.Unnamed.Numbers.Cells &&
		all(slices.Collect(maps.Values(c.Numbers)), func(cells int) bool { return cells == 1 })
}

// allWords reports whether each of the column's words has a trait.
func (c *ColumnSummary) allWords(t trait) bool { return c.wordCellsWith(t) == c.WordCells }

func (c *ColumnSummary) wordCellsWith(t trait) int {
	cells := c.Unnamed.Traits[t]
	for word, count := range c.Words {
		if hasTrait[t](word) {
			cells += count
		}
	}
	return cells
}

// blankCells counts the column's words that stand for no value if it holds numbers.
func (s *Summary) blankCells(c *ColumnSummary) int {
	if s.markers.words != nil {
		return 0
	}
	return c.wordCellsWith(blankWord)
}

// someWords quotes a few words for a message.
func (c *ColumnSummary) someWords(most int) string {
	if len(c.Words) == 0 {
		return "a rare word"
	}
	return text.QuoteSome(sortedKeys(c.Words), most)
}

// addNumber takes in so many cells of one number. Rising holds only if they come one at a time and in order.
func (c *ColumnSummary) addNumber(cell float64, cells int) {
	if c.NumberCells += cells; c.isSampled(math.Float64bits(cell)) {
		if c.Numbers[math.Float64bits(cell)] += cells; len(c.Numbers) > maxDistinct {
			c.thin(c.Thinning + 1)
		}
	}
	c.Rising, c.Fractional = c.Rising && cell > c.Highest, c.Fractional || cell != math.Trunc(cell)
	if cell < c.Lowest {
		c.Lowest = cell
	}
	if cell > c.Highest {
		c.Highest = cell
	}
}

// summarise gives each thread a run of rows, and adds up what they find.
func (t *Table) summarise() {
	const fewestRows = 1 << 14 // Fewer do not pay for another set of counts.
	t.Rows = t.cells.Rows()
	runs := make([][]ColumnSummary, min(t.threads, 1+t.Rows/fewestRows))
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
	columns, byCode, row := make([]ColumnSummary, t.Width), make([][]int, t.Width), make([]float64, t.Width)
	for column := range columns {
		columns[column], byCode[column] = newColumnSummary(), make([]int, len(t.dictionaries[column].words))
	}
	// Small whole numbers are counted in an array, which is several times as quick as the maps.
	small := min(1<<10, 1<<20/t.Width)
	bySize := make([]int32, small*t.Width)
	for index := first; index < end; index++ {
		t.cells.Row(index, row)
		for column, cell := range row {
			if n := int(cell); float64(n) == cell && uint(n) < uint(small) && !columns[column].Rising {
				bySize[n*t.Width+column]++
			} else if grid.IsNumber(cell) {
				columns[column].addNumber(cell, 1)
			} else {
				t.addOther(&columns[column], byCode[column], column, index, grid.Code(cell))
			}
		}
	}
	for at, cells := range bySize {
		if cells > 0 {
			columns[at%t.Width].addNumber(float64(at/t.Width), int(cells))
		}
	}
	for column := range columns {
		c, d := &columns[column], &t.dictionaries[column]
		for code, cells := range byCode[column] {
			if cells > 0 {
				c.Words[d.words[code]], c.WordCells = cells, c.WordCells+cells
				c.Dates.addStamp(d.stamps[code], cells)
			}
		}
		for index := first; index < min(end, len(d.zeros)); index++ {
			if cell := t.cells.Cell(index, column); d.zeros[index] > 0 && cell == math.Trunc(cell) {
				c.Padded[len(d.withZeros(cell, index))]++
			}
		}
	}
	return columns
}

// addOther takes in a cell that is no number.
func (t *Table) addOther(c *ColumnSummary, byCode []int, column, row, code int) {
	if c.Rising = false; code < 0 {
		c.Missing++
		return
	}
	d := &t.dictionaries[column]
	if byCode[code]++; c.FirstWord == "" && (t.asReleased || !t.markers.isAmongNumbers(d.words[code])) {
		c.FirstWord, c.FirstWordLine = d.words[code], t.line(row)
	}
	if code == maxWords {
		c.Dates.addStamp(d.lateStamps.at(row), 1)
	}
}
