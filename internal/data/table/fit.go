package table

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A columnEncoder turns the cells of one column into features.
type columnEncoder struct {
	*Column
	// slots has the feature of each text cell, by its bits.
	slots map[uint64]int
}

// fit takes the statistics of the feature columns from the training rows alone.
func (t *Table) fit(kinds []columnKind, training []bool, options Options) (encoders []columnEncoder, notes []string) {
	sums, counts, rows := t.gather(kinds, training)
	var gaps gapCount
	for column, kind := range kinds {
		c := &Column{Position: column + 1, Scale: 1, Coded: options.Coded}
		if t.Header != nil {
			c.Name = t.Header[column]
		}
		encoder := columnEncoder{Column: c}
		switch {
		case kind == leftOut:
			continue
		case kind == numberColumn && c.Coded:
		case kind == numberColumn && options.Standardise:
			c.Fill, c.Mean, c.Scale = sums[column].Mean(), sums[column].Mean(), sums[column].Scale(rows)
		case kind == numberColumn:
			c.Fill = sums[column].Mean()
		case len(counts[column]) == 0:
			notes = append(notes, fmt.Sprintf("%s: left out %s, as it is empty in the training rows", t.Name, t.Column(column)))
			continue
		default:
			encoder.slots = t.fitText(c, counts[column])
			notes = append(notes, t.caseNote(column, c.Values)...)
			if len(counts[column]) > len(c.Values) {
				notes = append(notes, fmt.Sprintf("%s: of the %d values in %s, only the %d commonest are told apart", t.Name, len(counts[column]), t.Column(column), len(c.Values)))
			}
		}
		if missing := t.Columns[column].Missing; !c.Coded && len(c.Values) == 1 && missing > 0 {
			// The mean of a column that is checked or blank is "checked", which would leave nothing to learn from.
			c.Shares[0] = 0
			notes = append(notes, fmt.Sprintf("%s: %s is either %s or missing, which are read as 1 and 0", t.Name, t.Column(column), text.Quote(c.Values[0])))
		} else {
			gaps.add(t.Column(column), missing)
		}
		encoders = append(encoders, encoder)
	}
	if options.Coded {
		slices.SortStableFunc(encoders, func(a, b columnEncoder) int { return cmp.Compare(a.Name, b.Name) })
	}
	return encoders, append(FewNotes(notes), gaps.missingNote(t.Name, options.Coded)...)
}

func (t *Table) gather(kinds []columnKind, training []bool) (sums []Moments, counts []map[uint64]int, rows int) {
	sums, counts = make([]Moments, t.Width), make([]map[uint64]int, t.Width)
	for column, kind := range kinds {
		if kind == textColumn {
			counts[column] = map[uint64]int{}
		}
	}
	for index, row := range t.cells.All() {
		if !training[index] {
			continue
		}
		rows++
		for column, cell := range row {
			if kinds[column] == numberColumn && grid.IsNumber(cell) {
				sums[column].Add(cell)
			} else if bits := math.Float64bits(cell); kinds[column] == textColumn && bits != math.Float64bits(grid.Missing()) {
				counts[column][bits]++
			}
		}
	}
	return sums, counts, rows
}

func (t *Table) fitText(c *Column, counts map[uint64]int) (slots map[uint64]int) {
	column, total := c.Position-1, 0
	for _, count := range counts {
		total += count
	}
	cells := t.sortedCells(column, slices.Collect(maps.Keys(counts)))
	most := maxValues
	if c.Coded {
		most = MaxCategories
	}
	if c.Coded || len(cells) > most {
		slices.SortStableFunc(cells, func(a, b float64) int {
			return cmp.Compare(counts[math.Float64bits(b)], counts[math.Float64bits(a)])
		})
		cells = cells[:min(len(cells), most)]
	}
	slots = map[uint64]int{}
	for slot, cell := range cells {
		bits := math.Float64bits(cell)
		slots[bits] = slot
		if c.Values = append(c.Values, t.spell(column, cell)); !c.Coded {
			c.Shares = append(c.Shares, float64(counts[bits])/float64(total))
		}
	}
	return slots
}

// encode appends the features of a cell.
func (e columnEncoder) encode(features []float64, cell float64) []float64 {
	missing := math.Float64bits(cell) == math.Float64bits(grid.Missing())
	switch {
	case missing:
		return e.appendMissing(features)
	case e.slots == nil:
		return append(features, e.feature(cell))
	}
	slot, seen := e.slots[math.Float64bits(cell)]
	return e.appendValue(features, slot, seen)
}
