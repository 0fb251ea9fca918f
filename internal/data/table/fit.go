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
	// A number outside of lowest and highest is taken as missing.
	lowest, highest float64
}

// fit takes the statistics of the feature columns from the training rows alone. It marks as left
// out a column that gives no feature there.
func (t *Table) fit(uses []use, training []bool, options Options) (encoders []columnEncoder, notes []string) {
	encoders = t.newEncoders(uses, options.Coded)
	if options.Standardise && !options.Coded && !t.asReleased {
		notes = t.guardScales(t.tails(encoders, uses, training), tableCells{t, training})
	}
	found := gathered{calendars: map[int]Calendar{}}
	found.sums, found.rows = t.gather(encoders, training, options.Coded)
	for column, u := range uses {
		if u.kind == dateColumn {
			found.calendars[column] = t.calendarOf(column, training)
		}
	}
	return t.settle(encoders, uses, found, options, notes)
}

// gathered is what the training rows hold, by column, beside the counts in the encoders' slots.
type gathered struct {
	rows      int
	sums      []Moments
	calendars map[int]Calendar
	// unnamed counts the text cells that are in no slot.
	unnamed map[int]int
}

func (t *Table) newEncoders(uses []use, coded bool) (encoders []columnEncoder) {
	for column, u := range uses {
		if u.kind == leftOut {
			continue
		}
		e := columnEncoder{Column: &Column{Position: column + 1, Scale: 1, Coded: coded}, lowest: math.Inf(-1), highest: math.Inf(1)}
		if t.Header != nil {
			e.Name = t.Header[column]
		}
		if u.kind == textColumn {
			e.slots = map[uint64]int{}
		}
		encoders = append(encoders, e)
	}
	return encoders
}

// settle ends a fit, and needs no rows. notes are those of the steps before it.
func (t *Table) settle(encoders []columnEncoder, uses []use, found gathered, options Options, notes []string) ([]columnEncoder, []string) {
	var gaps, unnamed gapCount
	encoders = slices.DeleteFunc(encoders, func(e columnEncoder) bool {
		column, why := e.Position-1, ""
		switch u := uses[column]; {
		case u.kind == numberColumn:
			t.fitNumbers(e.Column, &found.sums[column], found.rows, options.Standardise)
		case u.kind == dateColumn:
			if e.Parts, e.DateOrder, e.DigitDates = t.Columns[column].fitDates(found.calendars[column], e.Coded), u.order, u.digits; !e.isDate() {
				why = "its dates do not vary"
			}
		case len(e.slots) == 0 && found.unnamed[column] > 0:
			why = "no site has --min-count rows of any of its values"
		case len(e.slots) == 0:
			why = "it is empty in the training rows"
		default:
			notes = append(notes, t.fitText(e, found.unnamed[column])...)
			unnamed.add(t.Column(column), found.unnamed[column])
		}

		switch missing := t.Columns[column].Missing; {
		case why != "":
			uses[column], notes = use{why: why}, append(notes, fmt.Sprintf("%s: left out %s, as %s", t.Name, t.Column(column), why))
		case !e.Coded && len(e.Values) == 1 && missing > 0:
			// The mean of a column that is checked or blank is "checked", which would leave nothing to learn from.
			e.Shares[0] = 0
			notes = append(notes, fmt.Sprintf("%s: %s is either %s or missing, which are read as 1 and 0", t.Name, t.Column(column), text.Quote(e.Values[0])))
		default:
			gaps.add(t.Column(column), missing)
		}
		return why != ""
	})
	if options.Coded {
		slices.SortStableFunc(encoders, func(a, b columnEncoder) int { return cmp.Compare(a.Name, b.Name) })
	}
	return encoders, slices.Concat(FewNotes(notes), gaps.missingNote(t.Name, options.Coded), unnamed.unnamedNote(t.Name))
}

// gather adds up the numbers of the training rows, and counts the cells of each text column in its slots.
func (t *Table) gather(encoders []columnEncoder, training []bool, coded bool) (sums []Moments, rows int) {
	sums = make([]Moments, t.Width)
	if coded && !slices.ContainsFunc(encoders, func(e columnEncoder) bool { return e.slots != nil }) {
		return sums, 0
	}
	for index, row := range t.cells.All() {
		if !training[index] {
			continue
		}
		rows++
		for i := range encoders {
			e := &encoders[i]
			cell := row[e.Position-1]
			if e.slots == nil && cell >= e.lowest && cell <= e.highest {
				sums[e.Position-1].Add(cell)
			} else if bits := math.Float64bits(cell); e.slots != nil && bits != math.Float64bits(grid.Missing()) {
				e.slots[bits]++
			}
		}
	}
	return sums, rows
}

func (t *Table) fitNumbers(c *Column, sum *Moments, rows int, standardise bool) {
	switch {
	case c.Coded:
		c.Mean, c.Scale = t.Columns[c.Position-1].usualRange()
	case c.Squash > 0:
	case standardise:
		c.Fill, c.Mean, c.Scale = sum.Mean(), sum.Mean(), sum.Scale(rows)
	default:
		c.Fill = sum.Mean()
	}
}

// formatNotes say what keeps a model of a released family from format 1.
func (t *Table) formatNotes(schema *Schema) []string {
	const rest = "so the model gets format 2, which older releases and the NumPy function for format 1 cannot read"
	switch i := slices.IndexFunc(schema.Columns, func(c Column) bool { return c.isExtended() }); {
	case i >= 0 && schema.Columns[i].Coded:
	case i >= 0:
		return []string{fmt.Sprintf("%s: %s needs more than a mean and a scale, %s", t.Name, t.Column(schema.Columns[i].Position-1), rest)}
	case schema.hasOwnMarkers():
		return []string{fmt.Sprintf("%s: the markers of --missing are kept for new rows, %s", t.Name, rest)}
	}
	return nil
}

// fitText replaces the counts in the encoder's slots.
func (t *Table) fitText(e columnEncoder, unnamed int) (notes []string) {
	c, column, counts, total := e.Column, e.Position-1, maps.Clone(e.slots), unnamed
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
	clear(e.slots)
	for slot, cell := range cells {
		bits := math.Float64bits(cell)
		e.slots[bits] = slot
		if c.Values = append(c.Values, t.spell(column, cell)); !c.Coded {
			c.Shares = append(c.Shares, float64(counts[bits])/float64(total))
		}
	}
	if notes = t.caseNote(column, c.Values); len(counts) > most {
		notes = append(notes, fmt.Sprintf("%s: of the %d values in %s, only the %d commonest are told apart", t.Name, len(counts), t.Column(column), most))
	}
	return notes
}

// encodeRow appends the features of a row.
func encodeRow(features []float64, encoders []columnEncoder, cells []float64) []float64 {
	for i := range encoders {
		e := &encoders[i]
		// Most cells are plain numbers, which are not worth a call.
		if cell := cells[e.Position-1]; e.slots == nil && cell >= e.lowest && cell <= e.highest && !e.isExtended() {
			features = append(features, (cell-e.Mean)/e.Scale)
		} else {
			features = e.encode(features, cell)
		}
	}
	return features
}

// encode appends the features of a cell.
func (e *columnEncoder) encode(features []float64, cell float64) []float64 {
	missing := math.Float64bits(cell) == math.Float64bits(grid.Missing())
	switch {
	case missing, cell < e.lowest, cell > e.highest:
		return e.appendMissing(features)
	case e.isDate():
		return e.appendDate(features, cell)
	case e.slots == nil:
		return append(features, e.feature(cell))
	}
	slot, seen := e.slots[math.Float64bits(cell)]
	return e.appendValue(features, slot, seen)
}
