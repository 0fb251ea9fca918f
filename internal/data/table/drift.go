package table

import (
	"bytes"
	"fmt"
	"math"

	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A later file's column is unlike training's if it has too many odd cells: far, missing or unseen
// ones. Too many is both a large share, and more than chance would give in so many rows. The second
// keeps a short file quiet, unless its cells are absurd.

// A limit says how many odd cells are too many.
type limit struct {
	// chance is the greatest share of odd cells that rows like training's can have.
	chance float64
	// share is the least that is worth a warning.
	share float64
}

// isPassed uses Chernoff's bound on the tail of the binomial distribution.
func (l limit) isPassed(odd, cells int) bool {
	const unlikely, slips = 1e-5, 2
	share := float64(odd) / float64(cells)
	if odd == 0 || share < l.share || share <= l.chance || odd <= slips && odd < cells {
		return false
	}
	surprise := float64(odd) * math.Log(share/l.chance)
	if odd < cells {
		surprise += float64(cells-odd) * math.Log((1-share)/(1-l.chance))
	}
	return surprise > -math.Log(unlikely)
}

// A fence counts the numbers that lie outside of low and high.
type fence struct {
	limit
	low, high float64
	outside   int
	// example is the first of them, and line is its row's.
	example string
	line    int
}

func (f *fence) add(value float64, rows reader.Rows, at int) (outside bool) {
	if value >= f.low && value <= f.high {
		return false
	}
	if f.outside++; f.outside == 1 {
		f.example, f.line = string(rows.Text(at)), rows.Line()
	}
	return true
}

// A drift notices numbers and dates that are far from the training data's, as they are in another unit.
type drift struct {
	// ranges bound the numbers, each more widely than the one before.
	ranges []fence
	// sizes bound the sizes of those that are not 0. They see a change of unit that a long tail hides.
	sizes []fence
	// percent is the range that 11% falls in if training had it as a plain 11, and not as 0.11.
	percent fence
	// Outside of absurd, one number decides a network's prediction for its row.
	absurd fence
	// byMean says that only the mean is known, which bounds numbers only while they have its sign.
	byMean bool

	mean             float64
	numbers, nonzero int
}

// newDrift makes what it can of a column without a profile, as a model of the first format has.
func newDrift(c *Column) drift {
	infinity := math.Inf(1)
	d := drift{mean: c.Fill, absurd: fence{low: -infinity, high: infinity}}
	if !c.Coded && c.Squash == 0 && (c.Mean != 0 || c.Scale != 1) {
		d.absurd.low, d.absurd.high = c.Mean-100*c.Scale, c.Mean+100*c.Scale
	}
	mostlySmall := func(usual float64) fence { return fence{limit: limit{0.7, 0.95}, low: usual / 10, high: infinity} }
	switch p := c.Profile; {
	case c.isText(), c.isDate() && (p == nil || p.Lowest == p.Highest):
	case c.isDate():
		// New dates are later as a rule, so it takes another century or a stand-in such as 1970-01-01.
		const tenYears = 3653 * secondsInDay
		margin := max(p.Highest-p.Lowest, tenYears)
		d.ranges = []fence{{limit: limit{0.05, 0.5}, low: p.Lowest - margin, high: p.Highest + margin}}
	case p != nil:
		if span := p.Highest - p.Lowest; span > 0 {
			around := func(spans float64, l limit) fence {
				return fence{limit: l, low: p.Lowest - spans*span, high: p.Highest + spans*span}
			}
			d.ranges = []fence{around(1, limit{0.05, 0.5}), around(5, limit{1e-3, 0.05}), around(100, limit{1e-6, 0.05})}
			d.percent = around(0, limit{1e-3, 0.5})
			// Numbers that were all positive are far at 0, which often stands for none, and below it.
			if nearest := &d.ranges[0]; p.Lowest >= 0 {
				nearest.low = max(nearest.low, min(p.Lowest, math.SmallestNonzeroFloat64))
			}
		}
		if p.Small > 0 {
			const factor = 1.5 // Small enough to tell pounds from kilograms.
			beyond := limit{0.3, 0.8}
			d.sizes = []fence{{limit: beyond, high: factor * p.Large}, {limit: beyond, low: p.Small / factor, high: infinity}}
		}
	case c.Mean == 0 && c.Scale == 1:
		// Markov's inequality leaves a tenth of the numbers above ten times their mean. The limit
		// is laxer, since a few rows may not show that the column has both signs.
		if d.byMean = c.Fill != 0; d.byMean {
			d.ranges = []fence{{limit: limit{0.4, 0.5}, low: -10 * math.Abs(c.Fill), high: 10 * math.Abs(c.Fill)}}
			d.sizes = []fence{mostlySmall(math.Abs(c.Fill))}
		}
	case c.Coded || c.Squash > 0:
		// Mean and Scale describe the middle of the numbers, and their tails may be long.
		d.ranges = []fence{{limit: limit{0.3, 0.8}, low: c.Mean - 10*c.Scale, high: c.Mean + 10*c.Scale}}
	default:
		// These chances are Chebyshev's inequality.
		within := func(deviations, share float64) fence {
			return fence{limit: limit{1 / (deviations * deviations), share}, low: c.Mean - deviations*c.Scale, high: c.Mean + deviations*c.Scale}
		}
		d.ranges = []fence{within(3, 0.5), within(10, 0.05), within(30, 0.05), within(1000, 0.05)}
		d.sizes = []fence{mostlySmall(math.Hypot(c.Mean, c.Scale))}
		d.percent = within(3, 0.5)
		d.percent.chance = 1e-3
	}
	return d
}

func (d *drift) add(value float64, rows reader.Rows, at int) {
	if d.byMean && value*d.mean < 0 {
		d.ranges = nil
	}
	d.numbers++
	d.absurd.add(value, rows, at)
	for i := range d.ranges {
		if !d.ranges[i].add(value, rows, at) {
			break
		}
	}
	if value == 0 {
		return
	}
	d.nonzero++
	for i := range d.sizes {
		d.sizes[i].add(math.Abs(value), rows, at)
	}
	if p := &d.percent; value < p.low && 100*value >= p.low && 100*value <= p.high && bytes.HasSuffix(rows.Text(at), []byte("%")) {
		p.add(value, rows, at)
	}
}

// farExample is a cell that shows the drift, or "" if there is none.
func (d *drift) farExample(missing int) string {
	for _, f := range d.sizes {
		if f.isPassed(f.outside, d.nonzero) {
			return f.example
		}
	}
	for _, f := range d.ranges {
		if f.isPassed(f.outside, d.numbers+missing) {
			return f.example
		}
	}
	if d.percent.isPassed(d.percent.outside, d.numbers) {
		return d.percent.example
	}
	return ""
}

// absurdNote is for a few cells, in a column that is otherwise like training's.
func (c *scannedColumn) absurdNote(file reader.Layout) []string {
	absurd := c.drift.absurd
	if absurd.outside == 0 || c.drift.farExample(c.missing) != "" {
		return nil
	}
	cause := fmt.Sprintf("lies far from the column's training values, so its row's prediction may be wrong (%s in all); if it stands for no value, leave the cell empty", text.Count(absurd.outside, "such cell"))
	return []string{file.CellError(absurd.line, c.at, absurd.example, cause).Error()}
}

// driftWarnings names the columns that are unlike training's.
func (s *Scanner) driftWarnings() (warnings []string) {
	for i := range s.columns {
		c := &s.columns[i]
		if how := c.unlikeTraining(); how != "" {
			warnings = append(warnings, fmt.Sprintf("%s: %s %s", s.layout.Name, s.layout.Column(c.at), how))
		}
	}
	return FewNotes(warnings)
}

// unlikeTraining continues a sentence that starts with the column, or is empty.
func (c *scannedColumn) unlikeTraining() string {
	const doubt = "as the predictions may be wrong"
	mostly := func(usual float64) limit { return limit{min(1, usual+0.1), max(0.5, usual+0.3)} }
	percent := func(share float64) string { return fmt.Sprintf("%.0f%%", math.Floor(100*share+1e-9)) }
	missing, present := percent(float64(c.missing)/float64(c.cells)), c.cells-c.missing
	switch example := c.drift.farExample(c.missing); {
	case example != "" && c.isDate():
		from, to := spellDates(c.Profile.Lowest, c.Profile.Highest)
		return fmt.Sprintf("lies far outside what training saw, with dates such as %s where those were from %s to %s; check their years, %s", text.Quote(example), text.Quote(from), text.Quote(to), doubt)
	case example != "":
		return fmt.Sprintf("lies far outside what training saw, with numbers such as %s where those were %s; check its unit, %s", text.Quote(example), c.usualNumbers(), doubt)
	case mostly(c.rareShare()).isPassed(c.unseen, present):
		return fmt.Sprintf("is mostly values that training never saw (%s, such as %s); check how they are written, %s",
			percent(float64(c.unseen)/float64(present)), text.Quote(c.firstUnseen), doubt)
	case c.Profile != nil && mostly(c.Profile.Missing).isPassed(c.missing, c.cells):
		return fmt.Sprintf("is mostly missing (%s of the rows, against %s in training); check the file, %s", missing, percent(c.Profile.Missing), doubt)
	case c.Profile == nil && !c.isCheckbox() && mostly(0.4).isPassed(c.missing, c.cells):
		return fmt.Sprintf("is mostly missing (%s of the rows); unless it was so in training too, check the file, %s", missing, doubt)
	}
	return ""
}

func (c *Column) rareShare() float64 {
	if c.Profile != nil {
		return c.Profile.Rare
	}
	if len(c.Values) < maxValues || c.Coded {
		return 0
	}
	rare := 1.0
	for _, share := range c.Shares {
		rare -= share
	}
	return rare
}

func (c *Column) usualNumbers() string {
	quote := func(value float64) string { return text.Quote(fmt.Sprintf("%.6g", value)) }
	switch {
	case c.Profile != nil && c.Coded:
		return fmt.Sprintf("around %s, from %s to %s", quote(c.Mean), quote(c.Profile.Lowest), quote(c.Profile.Highest))
	case c.Coded:
		return "around " + quote(c.Mean)
	}
	return "around " + quote(c.Fill)
}
