package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
)

// A weighted number stands for so many rows whose numbers are near it.
type weighted struct {
	number float64
	rows   int
}

// fit is [Table.fit].
func (a *Agreement) fit(ctx context.Context, uses []use, options Options) (encoders []columnEncoder, notes []string, err error) {
	t := a.table
	encoders = t.newEncoders(uses, options.Coded)
	columns := map[columnKind][]int{}
	for column, u := range uses {
		columns[u.kind] = append(columns[u.kind], column)
	}
	if err := a.sampleNumbers(ctx, slices.Concat(columns[numberColumn], columns[dateColumn])); err != nil {
		return nil, nil, err
	}
	var scaled []*columnEncoder
	for i := range encoders {
		if !options.Coded && uses[encoders[i].Position-1].kind == numberColumn {
			scaled = append(scaled, &encoders[i])
		}
	}
	if options.Standardise && scaled != nil {
		tails, err := a.tails(ctx, scaled)
		if err != nil {
			return nil, nil, err
		}
		notes = t.guardScales(tails, a)
	}
	found, err := a.gather(ctx, scaled, columns[dateColumn])
	if err == nil && columns[textColumn] != nil {
		found.unnamed, err = a.fillSlots(ctx, encoders, columns[textColumn])
	}
	if err != nil {
		return nil, nil, err
	}
	encoders, notes = t.settle(encoders, uses, found, options, notes)
	return encoders, notes, nil
}

// sampleNumbers finds out about where the training numbers of some columns lie, and lets that stand
// for them in the summary. It looks closer only where many rows are, so a rare number is not found.
func (a *Agreement) sampleNumbers(ctx context.Context, all []int) error {
	const atOnce, sampleRows, stretches = 128, 5000, 64
	const quarterOctave = 1 << 50 // The keys of two numbers that are at most a fifth apart.
	for columns := range slices.Chunk(all, atOnce) {
		c, err := a.newCensus(ctx, Keys{Numbers: columns, Sample: sampleRows}, len(columns))
		if err != nil {
			return err
		}
		_, err = c.narrow(ctx, func(group int, s stretch) bool {
			return s.last-s.first > quarterOctave || s.rows >= max(a.least, c.rows(group)/stretches)
		})
		if err != nil {
			return err
		}
		bounds := make([][]uint64, len(columns))
		for group, column := range columns {
			summary := &a.table.Columns[column]
			summary.Numbers, summary.Unnamed.Numbers = map[uint64]int{}, Variety{}
			for _, s := range c.groups[group] {
				number := min(max(roundestIn(s), summary.Lowest), summary.Highest)
				if !isModest(number) {
					return errContradiction
				}
				a.samples[column], bounds[group] = append(a.samples[column], weighted{number, s.rows}), append(bounds[group], s.first)
				summary.Numbers[math.Float64bits(number)] += s.rows
			}
		}
		if _, err := c.countBelow(ctx, bounds, func(site int, counts [][]int) { a.keepQuantiles(site, columns, counts) }); err != nil {
			return err
		}
	}
	return nil
}

// roundestIn is the end of a stretch that is nearer to 0. A stretch's ends are round in binary, so
// that is the very number for a small whole one.
func roundestIn(s stretch) float64 {
	if s.last < keyOf(0) {
		return numberOf(s.last)
	}
	return numberOf(s.first)
}

// spread returns about so many numbers, in rising order, that lie as a sample's do.
func spread(sample []weighted, count int) (numbers []float64) {
	rows, passed := 0, 0
	for _, w := range sample {
		rows += w.rows
	}
	for _, w := range sample {
		for passed += w.rows; (2*len(numbers)+1)*rows <= 2*passed*count; {
			numbers = append(numbers, w.number)
		}
	}
	return numbers
}

// sum gives the kept rows' reach and that of all rows, for each fence. A reach's rows are numbers of sites.
func (a *Agreement) sum(ctx context.Context, q SumsQuestion) (total RowSums, kept, whole []reach, err error) {
	kept, whole, total.Calendars = make([]reach, len(q.Fences)), make([]reach, len(q.Fences)), make([]Calendar, len(q.Dates))
	err = a.ask(ctx, Question{Sums: &q}, func(site int, answer *Answer) bool {
		own := answer.Sums
		if !own.isSound(q) {
			return false
		}
		for i, fence := range q.Fences {
			kept[i].addSite(site, own.Kept[i], fence.Centre)
			whole[i].addSite(site, own.Whole[i], fence.Centre)
		}
		for i, calendar := range own.Calendars {
			total.Calendars[i].add(calendar)
		}
		total.Rows += own.Rows
		total.Target.add(own.Target)
		return true
	})
	return total, kept, whole, err
}

func (s *RowSums) isSound(q SumsQuestion) bool {
	return len(s.Kept) == len(q.Fences) && len(s.Whole) == len(q.Fences) && len(s.Calendars) == len(q.Dates) &&
		isRising(0, s.Rows, maxSiteRows) && (q.Target == nil || s.Target.Rows == s.Rows) &&
		all(slices.Concat(s.Kept, s.Whole), func(f FenceSums) bool {
			size := math.Abs(f.All.Sum) + math.Abs(f.Inside.Sum) + math.Abs(f.All.Squares) + math.Abs(f.Inside.Squares)
			return isRising(0, f.Inside.Count, f.All.Count, maxSiteRows) && size < 1e250 && isModest(f.Least) && isModest(f.Greatest)
		})
}

func (r *reach) addSite(site int, sums FenceSums, centre float64) {
	if sums.All.Count == 0 {
		return
	}
	if r.all.count == 0 || sums.Least < r.least {
		r.least, r.leastRow = sums.Least, site
	}
	if r.all.count == 0 || sums.Greatest > r.greatest {
		r.greatest, r.greatestRow = sums.Greatest, site
	}
	add := func(m Moments, s PowerSums) Moments {
		return Moments{m.count + s.Count, centre, m.sum + s.Sum, m.squares + s.Squares}
	}
	r.all, r.inside = add(r.all, sums.All), add(r.inside, sums.Inside)
}

// tails is [Table.tails].
func (a *Agreement) tails(ctx context.Context, encoders []*columnEncoder) (tails []tail, err error) {
	var q SumsQuestion
	for _, e := range encoders {
		c := &a.table.Columns[e.Position-1]
		far := tail{columnEncoder: e, bulk: c.bulk()}
		if far.low, far.high = far.bulk.fences(); far.bulk.low < far.bulk.high && c.Highest-c.Lowest > spreadsToFence*far.bulk.spread() {
			tails, q.Fences = append(tails, far), append(q.Fences, Fence{e.Position - 1, far.low, far.high, far.bulk.median})
		}
	}
	_, kept, whole, err := a.sum(ctx, q)
	for i := range tails {
		tails[i].trained, tails[i].whole = kept[i], whole[i]
	}
	return tails, err
}

func (a *Agreement) describe(column, site int, _ float64) string {
	t := a.table
	return fmt.Sprintf("%s, site %s, %s: a number", t.Name, t.sites[site].id, t.Column(column))
}

func (a *Agreement) squashed(e *columnEncoder) (features Moments) {
	for _, number := range spread(a.samples[e.Position-1], 10_000) {
		features.Add(e.feature(number))
	}
	return features
}

func (a *Agreement) gather(ctx context.Context, scaled []*columnEncoder, dates []int) (gathered, error) {
	q := SumsQuestion{Dates: dates}
	for _, e := range scaled {
		q.Fences = append(q.Fences, Fence{e.Position - 1, e.lowest, e.highest, a.table.Columns[e.Position-1].bulk().median})
	}
	total, kept, _, err := a.sum(ctx, q)
	found := gathered{rows: total.Rows, sums: make([]Moments, a.table.Width), calendars: map[int]Calendar{}}
	for i, fence := range q.Fences {
		found.sums[fence.Column] = kept[i].inside
	}
	for i, column := range dates {
		found.calendars[column] = total.Calendars[i]
	}
	return found, err
}

// fillSlots counts the named values of the training rows in their encoders, and returns each column's other cells.
func (a *Agreement) fillSlots(ctx context.Context, encoders []columnEncoder, columns []int) (unnamed map[int]int, err error) {
	counts, err := a.countValues(ctx, columns, nil)
	unnamed = map[int]int{}
	for _, e := range encoders {
		i, isText := slices.BinarySearch(columns, e.Position-1)
		if !isText {
			continue
		}
		unnamed[columns[i]] = counts[i].Rest.cells()
		for at, value := range a.named[columns[i]] {
			if rows := counts[i].Known[at]; rows > 0 {
				e.slots[numberBits(a.table.cellOf(columns[i], value))] = rows
			}
		}
	}
	return unnamed, err
}

// makeSchema finishes the plans.
func (a *Agreement) makeSchema(ctx context.Context, chosen choice, labels []string, encoders []columnEncoder) (notes []string, err error) {
	t := a.table
	a.Schema = t.newSchema(chosen.label, labels, encoders)
	if chosen.task == Regression {
		a.Schema.Task, a.Schema.Labels = Regression, []string{}
		if a.Schema.Target, notes, err = a.describeTarget(ctx, chosen.label); err != nil {
			return nil, err
		}
	}
	a.Schema.Version = a.Schema.neededVersion()
	codings := make([]Coding, len(encoders))
	for i, e := range encoders {
		codings[i] = Coding{make([]Value, len(e.Values)), e.lowest, e.highest}
		for bits, slot := range e.slots {
			codings[i].Values[slot] = t.valueOf(e.Position-1, math.Float64frombits(bits))
		}
		if a.Schema.Version > SchemaVersion {
			a.Schema.Columns[i].Profile = a.profile(&e)
		}
	}
	for site := range a.Plans {
		a.Plans[site].Schema, a.Plans[site].Codings = a.Schema, codings
	}
	return notes, nil
}

func (a *Agreement) describeTarget(ctx context.Context, label int) (target Target, notes []string, err error) {
	_, kept, _, err := a.sum(ctx, SumsQuestion{Fences: []Fence{{Column: label}}})
	if err != nil {
		return target, nil, err
	}
	total, _, _, err := a.sum(ctx, SumsQuestion{Target: &Fence{Column: label, Low: kept[0].least, High: kept[0].greatest}})
	if err != nil || total.Rows == 0 {
		return target, nil, cmp.Or(err, errContradiction)
	}
	if target = total.Target.describe(kept[0].least, kept[0].greatest); !target.isWhole() {
		return target, nil, errContradiction
	}
	if err = a.sampleNumbers(ctx, []int{label}); err == nil && isLopsided(spread(a.samples[label], min(total.Rows, 10_000))) {
		notes = []string{a.table.Name + lopsidedNote}
	}
	return target, notes, err
}

func (a *Agreement) profile(e *columnEncoder) *Profile {
	c := &a.table.Columns[e.Position-1]
	p := e.profile(spread(a.samples[e.Position-1], 1000), c)
	if p.Missing = roundedShare(c.Missing, a.table.Rows); e.isText() {
		p.Rare = max(p.Rare, roundedShare(c.Unnamed.cells(), c.WordCells+c.NumberCells))
	}
	return p
}
