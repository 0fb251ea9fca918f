package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/data/text"
)

// Sites hold the rows of one table between them.
type Sites interface {
	// IDs names them, in the order that numbers them.
	IDs() []string
	// Ask puts a question to every site, and calls fold in their order. fold returns false for an answer
	// that is malformed. Any error names its site.
	Ask(ctx context.Context, question func(site int) *Question, fold func(site int, answer *Answer) (sound bool)) error
}

// An Agreement is [Table.Split] for a table whose rows are at sites. It makes the same choices, by the same
// functions, from counts and sums. Where every site names every value, the sites' training rows are
// together those that the pooled table gives under [Options.Hashed], with the same features and hashes.
type Agreement struct {
	Schema *Schema
	// Plans has what each site needs to make its rows.
	Plans []Plan
	Notes []string

	asked Sites
	// table has the summary of all sites' rows and the values that they have named, but no cells.
	table *Table
	// least is the fewest rows that a stretch of hashes is looked into for: no site would name fewer.
	least int
	// named has the values of some columns, in the order in which they were first named.
	named map[int][]Value
	// samples stand for the training numbers of some columns.
	samples map[int][]weighted
}

// A siteSummary is one site's part in a [Summary].
type siteSummary struct {
	id string
	Outline
	// fingerprint is that of its [Answer].
	fingerprint uint64
	// quantiles are those of the training numbers in some columns.
	quantiles map[int]siteQuantiles
}

// Agree is given an offer from each site. name stands for the table in messages.
func Agree(ctx context.Context, sites Sites, offers []Offer, name string, rules Rules, options Options) (*Agreement, error) {
	a, lacking, err := newAgreement(sites, offers, name, rules)
	if err = cmp.Or(err, cmp.Or(lacking...)); err != nil {
		return nil, err
	}
	if err := a.summarise(ctx, nil, a.table.worthNaming(options)); err != nil {
		return nil, err
	}
	chosen, fault, err := a.settleTarget(ctx, options)
	if err = cmp.Or(err, fault); err != nil {
		return nil, err
	}
	uses, err := a.chooseUses(ctx, chosen, options.Coded)
	if err = cmp.Or(err, cmp.Or(leaveOutFaulty(uses)...)); err != nil {
		return nil, err
	}
	labels, ofLabel, err := a.label(ctx, chosen, usedColumns(uses, chosen.label), options.Seed)
	if err != nil {
		return nil, err
	}
	if err := a.draw(ctx, options.Holdout, splitStream); err != nil {
		return nil, err
	}
	encoders, fitted, err := a.fit(ctx, uses, options)
	if err != nil {
		return nil, err
	}
	ofTarget, err := a.makeSchema(ctx, chosen, labels, encoders)
	if err != nil {
		return nil, err
	}
	t := a.table
	a.Notes = slices.Concat(t.notes, chosen.notes, ofLabel, ofTarget, t.labelColumnNotes(chosen.label), t.describeColumns(uses), fitted,
		t.unitNotes(), t.formatNotes(a.Schema))
	return a, nil
}

// HoldOut returns an agreement whose validation rows are a share of this one's training rows.
func (a *Agreement) HoldOut(ctx context.Context, share float64, seed uint64) (*Agreement, error) {
	rest := *a
	rest.Plans = slices.Clone(a.Plans)
	return &rest, rest.draw(ctx, share, HoldOutStream+seed<<8)
}

// ask gives each site's question that site's plan.
func (a *Agreement) ask(ctx context.Context, q Question, fold func(site int, answer *Answer) (sound bool)) error {
	return a.asked.Ask(ctx, func(site int) *Question {
		own := q
		own.Plan = a.Plans[site]
		own.Plan.Schema, own.Plan.Codings = nil, nil // No answer depends on them, and they can be large.
		return &own
	}, fold)
}

func (a *Agreement) mend(mends []Mend) {
	for site := range a.Plans {
		a.Plans[site].Mends = slices.Concat(a.Plans[site].Mends, mends)
	}
}

// settleTarget is [Table.settleTarget]. A fault is the table's, and an error that of an exchange.
func (a *Agreement) settleTarget(ctx context.Context, options Options) (chosen choice, fault, err error) {
	t := a.table
	if options.Task, fault = t.taskByType(t.named, options.Task); fault != nil {
		return chosen, fault, nil
	}
	if mends := t.numberLabelMends(options.Task); mends != nil {
		a.mend(mends)
		if err := a.summarise(ctx, nil, t.worthNaming(options)); err != nil {
			return chosen, nil, err
		}
	}
	if t.named >= 0 {
		fault = t.clash(t.named)
	}
	if fault == nil {
		chosen, fault = t.chooseTarget(t.named, options)
	}
	if fault == nil {
		fault = t.clash(chosen.label)
	}
	if fault != nil || chosen.task != Classification || t.Columns[chosen.label].NumberCells == 0 {
		return chosen, fault, nil
	}
	var spellings []Spelling
	err = a.ask(ctx, Question{Spellings: &SpellingsQuestion{chosen.label}}, func(_ int, answer *Answer) bool {
		spellings = append(spellings, answer.Spellings...)
		return all(answer.Spellings, func(s Spelling) bool { return isModest(s.Value) })
	})
	mends, notes := t.classMends(chosen.label, spellings)
	a.mend(mends)
	chosen.notes = append(chosen.notes, notes...)
	return chosen, nil, err
}

// chooseUses also has the columns mended, and their values named as they then are.
func (a *Agreement) chooseUses(ctx context.Context, chosen choice, coded bool) ([]use, error) {
	t := a.table
	uses := t.chooseUses(chosen.label, coded)
	for column := range uses {
		if clash := t.clash(column); clash != nil && column != chosen.label {
			uses[column] = use{err: clash}
		}
	}
	before := slices.Clone(t.sites)
	a.mend(t.columnMends(uses))
	// The ends of a column of categories or classes would be two of its values, however rare.
	asNumbers := slices.DeleteFunc(usedColumns(uses, chosen.label), func(column int) bool {
		return uses[column].kind == textColumn || column == chosen.label && chosen.task != Regression
	})
	err := a.summarise(ctx, asNumbers, func(column int) bool {
		return uses[column].kind == textColumn || column == chosen.label && chosen.task == Classification
	})
	for column := range uses {
		if err == nil && uses[column].kind == dateColumn {
			uses[column].err = t.checkSiteDates(column, before)
		}
	}
	return uses, err
}

// label tells the sites which rows are used, and how they are hashed. A regression has no labels.
func (a *Agreement) label(ctx context.Context, chosen choice, used []int, seed uint64) (labels, notes []string, err error) {
	l := Labelling{Label: chosen.label, Used: used, Seed: seed}
	if chosen.task == Regression {
		notes, err = a.boundTargets(ctx, &l)
	} else {
		labels, notes, err = a.nameClasses(&l)
	}
	if err != nil {
		return nil, nil, err
	}
	for site := range a.Plans {
		a.Plans[site].Labelling = new(l)
	}
	return labels, notes, a.tellCopiesApart(ctx, l)
}

func (a *Agreement) nameClasses(l *Labelling) (labels, notes []string, err error) {
	t := a.table
	var cells []uint64
	for _, value := range a.named[l.Label] {
		cells = append(cells, math.Float64bits(t.cellOf(l.Label, value)))
	}
	for _, cell := range t.sortedCells(l.Label, cells) {
		l.Classes, labels = append(l.Classes, t.valueOf(l.Label, cell)), append(labels, t.spell(l.Label, cell))
	}
	switch {
	case len(labels) < 2:
		return nil, nil, fmt.Errorf("%s: the sites name fewer than two classes in %s, since each names only those of which it has --min-count rows; start them with a lower one, or choose another --label",
			t.Name, t.Column(l.Label))
	case len(labels) > MaxClasses:
		return nil, nil, fmt.Errorf("%s: %s has more than the limit of %d classes; --label chooses another column", t.Name, t.Column(l.Label), MaxClasses)
	}
	if rows := t.Columns[l.Label].Unnamed.cells(); rows > 0 {
		notes = append(notes, fmt.Sprintf("%s: left out %s whose label no site names, as none has --min-count rows of it", t.Name, text.Count(rows, "row")))
	}
	return labels, append(notes, t.caseNote(l.Label, labels)...), nil
}

func (a *Agreement) boundTargets(ctx context.Context, l *Labelling) (notes []string, err error) {
	c, err := a.newCensus(ctx, Keys{Numbers: []int{l.Label}}, 1)
	if err != nil {
		return nil, err
	}
	numbers, rows := rankedColumn{ctx, c}, c.rows(0)
	if rows == 0 {
		return nil, errContradiction
	}
	first, end, err := withoutAbsurd(numbers, rows)
	if err != nil {
		return nil, err
	}
	ends, err := numbers.at(first, end-1)
	if l.Lowest, l.Highest = ends[0], ends[1]; end-first < rows {
		notes = append(notes, fmt.Sprintf("%s: skipped %s with a label far from all the others; 'gaggle train' on a site's own file shows which",
			a.table.Name, text.Count(rows-(end-first), "row")))
	}
	return notes, err
}

// isModest reports whether a number is one that a table can hold.
func isModest(number float64) bool { return math.Abs(number) <= MaxMagnitude }

// Rows counts those of one site's table, and those of all.
func (a *Agreement) Rows(site int) (own, all int) { return a.table.sites[site].Rows, a.table.Rows }
