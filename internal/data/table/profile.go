package table

import (
	"fmt"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/data/grid"
)

// A Profile says what a column's training cells were like, so that new cells can be compared with them.
type Profile struct {
	// Missing is a share of the rows.
	Missing float64 `json:"missing,omitzero"`
	// Rare is the share of a text column's cells that can be expected to be none of its values.
	Rare float64 `json:"rare,omitzero"`
	// Lowest and Highest are the ends of a column of numbers, or of dates as seconds since 1970.
	// Small and Large are the quartiles of the numbers' sizes, among those that are not 0.
	Lowest  float64 `json:"lowest,omitzero"`
	Highest float64 `json:"highest,omitzero"`
	Small   float64 `json:"small,omitzero"`
	Large   float64 `json:"large,omitzero"`
}

// Range spells the ends of a column's training numbers or dates, and is "" if they are not known.
func Range(c *Column) string {
	switch p := c.Profile; {
	case p == nil, c.isText(), p.Lowest == 0 && p.Highest == 0:
		return ""
	case c.isDate():
		from, to := spellDates(p.Lowest, p.Highest)
		return from + " to " + to
	default:
		return fmt.Sprintf("%.8g to %.8g", p.Lowest, p.Highest)
	}
}

// addProfiles looks at evenly spaced training rows, which are the same in any order of a hashed table.
func (s *Split) addProfiles(schema *Schema) {
	const fewestRows, mostRows, mostCells = 200, 2000, 1 << 20
	cells := make([]float64, min(len(s.Training), mostRows, max(fewestRows, mostCells/s.table.Width)))
	for i := range s.encoders {
		e := &s.encoders[i]
		for at := range cells {
			cells[at] = s.table.cells.Cell(int(s.Training[at*len(s.Training)/len(cells)]), e.Position-1)
		}
		schema.Columns[i].Profile = e.profile(cells, &s.table.Columns[e.Position-1])
	}
}

func (e *columnEncoder) profile(sample []float64, summary *ColumnSummary) *Profile {
	var sizes []float64
	missing, rare := 0, 0
	for _, cell := range sample {
		switch _, known := e.slots[math.Float64bits(cell)]; {
		case math.Float64bits(cell) == math.Float64bits(grid.Missing()):
			missing++
		case e.isText() && !known:
			rare++
		case cell != 0 && grid.IsNumber(cell):
			sizes = append(sizes, math.Abs(cell))
		}
	}
	p := &Profile{Missing: roundedShare(missing, len(sample))}
	switch {
	case e.isText():
		// New values turn up about as often as those that were seen only once.
		once := countOnes(summary.Words) + countOnes(summary.Numbers)<<summary.Thinning
		p.Rare = max(roundedShare(rare, len(sample)-missing), min(1, roundedShare(once, summary.WordCells+summary.NumberCells)))
	case summary.NumberCells > 0:
		p.Lowest, p.Highest = summary.Lowest, summary.Highest
		if slices.Sort(sizes); len(sizes) > 0 && !e.isDate() {
			p.Small, p.Large = sizes[len(sizes)/4], sizes[len(sizes)*3/4]
		}
	}
	return p
}

func roundedShare(part, whole int) float64 {
	return math.Round(1000*float64(part)/float64(max(whole, 1))) / 1000
}

func countOnes[K comparable](counts map[K]int) (ones int) {
	for _, count := range counts {
		if count == 1 {
			ones++
		}
	}
	return ones
}
