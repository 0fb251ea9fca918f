// Package grid holds a table's cells between reading and encoding, compactly and without loss.
//
// Statistics come from the training rows, which are known only once every label
// has been read. Keeping the cells saves reading the file a second and third time.
package grid

import (
	"iter"
	"math"
	"slices"
)

// A cell that holds no number is a NaN, whose payload is 0 for a missing value and
// otherwise one more than the code of a word.
const nanBits = 0x7ff8 << 48

// MaxWords bounds the codes of words.
const MaxWords = 1 << 16

// Missing is the cell without a value.
func Missing() float64 { return math.Float64frombits(nanBits) }

// Word is the cell for the word with this code.
func Word(code int) float64 { return math.Float64frombits(nanBits + uint64(code) + 1) }

// IsNumber reports whether a cell is neither a word nor missing.
func IsNumber(cell float64) bool { return !math.IsNaN(cell) }

// Code returns the code of a cell that is no number, or -1 if it is missing.
func Code(cell float64) int { return int(math.Float64bits(cell)-nanBits) - 1 }

const chunkCells = 1 << 15

// A Grid is rows of equal width.
type Grid struct {
	width, rows int
	chunkRows   int
	chunks      []chunk
	open        []float64 // rows that are in no chunk yet
	scaled      []int32   // room for the next chunk
	scales      []float64 // those of the last chunk, as a first guess for the next
}

// A chunk holds its cells as 32-bit integers with a power of ten for each column, which is
// exact for nearly all numbers that people write down. Failing that, each cell has its own power
// and there are no scales, and failing that too the cells are kept as they are.
type chunk struct {
	scaled []int32
	scales []float64
	exact  []float64
}

// Integers below this stand for cells that are no number.
const leastScaled = math.MinInt32 + MaxWords + 1

// New returns an empty grid.
func New(width int) *Grid {
	g := &Grid{width: width, chunkRows: max(16, chunkCells/width), scales: make([]float64, width)}
	for i := range g.scales {
		g.scales[i] = 1
	}
	return g
}

// Rows is the number of rows.
func (g *Grid) Rows() int { return g.rows }

// Append copies a row.
func (g *Grid) Append(row []float64) {
	g.open = append(g.open, row[:g.width]...)
	if g.rows++; g.rows%g.chunkRows == 0 {
		g.pack()
	}
}

// Complete ends the appending. Only then can the grid be read.
func (g *Grid) Complete() {
	if len(g.open) > 0 {
		g.pack()
	}
	g.open, g.scaled = nil, nil
}

func (g *Grid) pack() {
	c := chunk{}
	if g.scale() || g.findScales() && g.scale() {
		c.scales, c.scaled, g.scaled = slices.Clone(g.scales), g.scaled, nil
	} else if c.scaled = packFloating(g.open); c.scaled == nil {
		c.exact = slices.Clone(g.open)
	}
	g.chunks, g.open = append(g.chunks, c), g.open[:0]
}

// scale reports whether the open rows fit the present scales, and if so leaves them in g.scaled.
func (g *Grid) scale() bool {
	if len(g.scaled) != len(g.open) {
		g.scaled = make([]int32, len(g.open))
	}
	for start := 0; start < len(g.open); start += g.width {
		cells, scaled := g.open[start:][:len(g.scales)], g.scaled[start:][:len(g.scales)]
		for column, scale := range g.scales {
			cell := cells[column]
			if whole, fits := scaledBy(cell, scale); fits {
				scaled[column] = int32(whole)
			} else if IsNumber(cell) {
				return false
			} else {
				scaled[column] = int32(math.MinInt32 + 1 + Code(cell))
			}
		}
	}
	return true
}

func scaledBy(cell, scale float64) (whole float64, fits bool) {
	whole = math.RoundToEven(cell * scale)
	return whole, whole/scale == cell && whole >= leastScaled && whole <= -leastScaled
}

// findScales looks for the power of ten that makes each column of the open rows whole.
func (g *Grid) findScales() bool {
	for column := range g.width {
		for !g.fits(column) {
			if g.scales[column] *= 10; g.scales[column] > 1e12 {
				g.scales[column] = 1
				return false
			}
		}
	}
	return true
}

func (g *Grid) fits(column int) bool {
	scale := g.scales[column]
	for i := column; i < len(g.open); i += g.width {
		if _, fits := scaledBy(g.open[i], scale); !fits && IsNumber(g.open[i]) {
			return false
		}
	}
	return true
}

// Row copies the row with this index.
func (g *Grid) Row(index int, row []float64) {
	c, start := g.locate(index)
	switch row = row[:g.width]; {
	case c.scaled == nil:
		copy(row, c.exact[start:])
	case c.scales == nil:
		for column, packed := range c.scaled[start:][:len(row)] {
			row[column] = unpackFloating(packed)
		}
	default:
		scales := c.scales[:len(row)]
		for column, scaled := range c.scaled[start:][:len(row)] {
			row[column] = unscale(scaled, scales[column])
		}
	}
}

// Gather copies the rows with these indices, one after another.
func (g *Grid) Gather(indices []int32, rows []float64) {
	// Shuffled rows are in no cache. In a loop as short as this one, the processor fetches many at once.
	for i, index := range indices {
		c, start := g.locate(int(index))
		if first, last := i*g.width, (i+1)*g.width-1; c.scaled == nil {
			rows[first], rows[last] = c.exact[start], c.exact[start+g.width-1]
		} else {
			rows[first], rows[last] = float64(c.scaled[start]), float64(c.scaled[start+g.width-1])
		}
	}
	for i, index := range indices {
		g.Row(int(index), rows[i*g.width:])
	}
}

// Cell returns one cell.
func (g *Grid) Cell(index, column int) float64 {
	c, start := g.locate(index)
	return c.cell(start, column)
}

// Rewrite lets change alter each row, and drops those for which it returns false.
func (g *Grid) Rewrite(change func(index int, row []float64) (keep bool)) {
	changed := New(g.width)
	for index, row := range g.All() {
		if change(index, row) {
			changed.Append(row)
		}
		if (index+1)%g.chunkRows == 0 {
			g.chunks[index/g.chunkRows] = chunk{} // so that the table is never in memory twice
		}
	}
	changed.Complete()
	*g = *changed
}

// All yields each row with its index. The row is valid until the next, and may be changed.
func (g *Grid) All() iter.Seq2[int, []float64] {
	return func(yield func(int, []float64) bool) {
		row := make([]float64, g.width)
		for index := range g.rows {
			if g.Row(index, row); !yield(index, row) {
				return
			}
		}
	}
}

// Column yields each cell of a column with the index of its row.
func (g *Grid) Column(column int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for index := range g.rows {
			if c, start := g.locate(index); !yield(index, c.cell(start, column)) {
				return
			}
		}
	}
}

func (g *Grid) locate(index int) (c *chunk, start int) {
	return &g.chunks[index/g.chunkRows], index % g.chunkRows * g.width
}

func (c *chunk) cell(start, column int) float64 {
	if c.scaled == nil {
		return c.exact[start+column]
	}
	if c.scales == nil {
		return unpackFloating(c.scaled[start+column])
	}
	return unscale(c.scaled[start+column], c.scales[column])
}

func unscale(scaled int32, scale float64) float64 {
	if scaled >= leastScaled {
		return float64(scaled) / scale
	}
	return Word(int(scaled) - math.MinInt32 - 1)
}
