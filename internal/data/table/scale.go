package table

import (
	"fmt"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A bulk is where most of a column's numbers lie, whatever the rest are.
type bulk struct{ low, median, high float64 }

func (b bulk) spread() float64 {
	if b.high > b.low {
		return b.high - b.low
	}
	return 1
}

const spreadsToFence = 10

// fences bound the numbers that are not far from the bulk.
func (b bulk) fences() (low, high float64) {
	reach := float64(spreadsToFence * b.spread())
	return b.low - reach, b.high + reach
}

// bulk is the quartiles, or wider quantiles if those are equal. No number counts for more than a
// twentieth of the cells, so that neither a common sentinel nor a common zero is taken for the bulk.
func (c *ColumnSummary) bulk() bulk {
	var values []float64
	cells := 0
	for bits, count := range c.Numbers {
		values, cells = append(values, math.Float64frombits(bits)), cells+count
	}
	if len(values) == 0 {
		return bulk{}
	}
	slices.Sort(values)
	values = withoutSentinels(values)
	upTo, total := make([]int, len(values)), 0
	for i, value := range values {
		total += min(c.Numbers[math.Float64bits(value)], max(1, cells/20))
		upTo[i] = total
	}
	at := func(rank int) float64 {
		i, _ := slices.BinarySearch(upTo, rank+1)
		return values[i]
	}
	b := bulk{median: at((total - 1) / 2)}
	for rank := total / 4; ; rank /= 2 {
		if b.low, b.high = at(rank), at(total-1-rank); b.low < b.high || rank == 0 {
			return b
		}
	}
}

// withoutSentinels drops an end of the sorted values that lies far beyond all the others. Among
// 0, 1 and 999, quantiles would not.
func withoutSentinels(values []float64) []float64 {
	const far = 50
	for range 2 {
		switch n := len(values); {
		case n < 3:
		case values[n-1]-values[n-2] > far*(values[n-2]-values[0]):
			values = values[:n-1]
		case values[1]-values[0] > far*(values[n-1]-values[1]):
			values = values[1:]
		}
	}
	return values
}

// A tail is what a column has beyond the fences of its training rows.
type tail struct {
	*columnEncoder
	bulk      bulk
	low, high float64
	// trained is about the training rows, and whole about all.
	trained, whole reach
}

// A reach compares some rows' numbers with those of them that are inside the fences.
type reach struct {
	all, inside Moments
	// The least and the greatest number are in these rows.
	least, greatest       float64
	leastRow, greatestRow int
}

func (r *reach) add(row int, value float64, inside bool) {
	if r.all.count == 0 || value < r.least {
		r.least, r.leastRow = value, row
	}
	if r.all.count == 0 || value > r.greatest {
		r.greatest, r.greatestRow = value, row
	}
	if r.all.Add(value); inside {
		r.inside.Add(value)
	}
}

func (r *reach) far() int { return r.all.count - r.inside.count }

func (r *reach) deviation() float64 { return r.all.Scale(r.all.count) }

// hasOutliers reports whether a few far numbers set the deviation.
func (r *reach) hasOutliers() bool {
	if r.far() == 0 || r.inside.count == 0 {
		return false
	}
	swelling := r.deviation() / r.inside.Scale(r.inside.count)
	return r.far() <= max(1, r.all.count/1000) && swelling > 1.5 || r.far() <= r.all.count/200 && swelling > 4
}

// tails measures the columns of numbers that could have one.
func (t *Table) tails(encoders []columnEncoder, uses []use, training []bool) (tails []tail) {
	const sampleRows = 1 << 13
	for i := range encoders {
		column := encoders[i].Position - 1
		if uses[column].kind != numberColumn {
			continue
		}
		if c := &t.Columns[column]; c.Highest-c.Lowest <= spreadsToFence*c.bulk().spread() {
			continue
		}
		sample := newColumnSummary()
		for row := 0; row < t.Rows; row += 1 + t.Columns[column].NumberCells/sampleRows {
			if cell := t.cells.Cell(row, column); training[row] && grid.IsNumber(cell) {
				sample.addNumber(cell, 1)
			}
		}
		far := tail{columnEncoder: &encoders[i], bulk: sample.bulk()}
		if far.low, far.high = far.bulk.fences(); far.bulk.low < far.bulk.high {
			tails = append(tails, far)
		}
	}
	if tails == nil {
		return nil
	}
	for index, row := range t.cells.All() {
		for i := range tails {
			far := &tails[i]
			if cell := row[far.Position-1]; grid.IsNumber(cell) {
				inside := cell >= far.low && cell <= far.high
				if far.whole.add(index, cell, inside); training[index] {
					far.trained.add(index, cell, inside)
				}
			}
		}
	}
	return tails
}

// farCells is what guardScales needs of the rows, wherever they are.
type farCells interface {
	// describe starts a note about a number, which a [reach] has found in this row.
	describe(column, row int, value float64) string
	// squashed gathers the features of the column's training numbers.
	squashed(*columnEncoder) Moments
}

type tableCells struct {
	*Table
	training []bool
}

func (t tableCells) describe(column, row int, value float64) string {
	return fmt.Sprintf("%s, %s: %s", t.where(row), t.Column(column), text.Quote(text.FormatNumber(value)))
}

func (t tableCells) squashed(e *columnEncoder) (features Moments) {
	for row, cell := range t.cells.Column(e.Position - 1) {
		if t.training[row] && grid.IsNumber(cell) {
			features.Add(e.feature(cell))
		}
	}
	return features
}

// guardScales keeps far numbers from setting a column's scale, which would leave all others alike.
// A few are taken as missing, and the column stays one that format 1 can describe. Many are
// sentinels or a heavy tail, and the column is squashed. Only the training rows shape the model.
func (t *Table) guardScales(tails []tail, cells farCells) (notes []string) {
	for _, far := range tails {
		farthest := func(r reach) string {
			value, row := r.greatest, r.greatestRow
			if far.low-r.least > r.greatest-far.high {
				value, row = r.least, r.leastRow
			}
			return cells.describe(far.Position-1, row, value)
		}
		switch trained := far.trained; {
		case trained.hasOutliers():
			far.lowest, far.highest = far.low, far.high
			notes = append(notes, fmt.Sprintf("%s lies far from the rest of the column, and is taken as missing (%s in all)", farthest(far.whole), text.Count(far.whole.far(), "such cell")))
		case trained.far() > max(1, trained.all.count/200) && trained.deviation() > squashAbove*far.bulk.spread():
			far.squash(far.bulk, cells)
			notes = append(notes, fmt.Sprintf("%s and %d more lie far from the rest of the column, so it is put on a logarithmic scale; if they stand for no value, name them with --missing",
				farthest(far.whole), far.whole.far()-1))
		case far.whole.far() > trained.far() && far.whole.far()-trained.far() <= max(1, t.Rows/200) && far.whole.deviation() > 2*trained.deviation():
			// One such cell would swamp the log loss or the RMSE of the validation rows.
			far.lowest, far.highest = min(far.low, trained.least), max(far.high, trained.greatest)
			notes = append(notes, farthest(far.whole)+" lies far from the rest of the column, and is taken as missing")
		}
	}
	return notes
}

// squashAbove is the ratio of a column's deviation to its bulk's spread from which a network cannot tell the bulk's numbers apart.
const squashAbove = 6

func (e *columnEncoder) squash(b bulk, cells farCells) {
	e.Mean, e.Fill, e.Scale, e.Squash = b.median, b.median, b.spread()/2, 1
	// In a skewed column the narrow side has the detail.
	if narrow := min(b.median-b.low, b.high-b.median); narrow > 0 {
		e.Scale = narrow
	}
	squashed := cells.squashed(e)
	e.Squash = max(1, squashed.Scale(max(1, squashed.count))/2)
}

// usualRange gives a coded column its mean and its scale. It takes in every common number, since a
// sentinel that training saw often is no sign of another unit.
func (c *ColumnSummary) usualRange() (middle, scale float64) {
	bulk := c.bulk()
	scale = bulk.spread()
	for bits, cells := range c.Numbers {
		if cells > 1 && 20*cells >= c.NumberCells {
			scale = max(scale, math.Abs(math.Float64frombits(bits)-bulk.median)/2)
		}
	}
	return bulk.median, scale
}
