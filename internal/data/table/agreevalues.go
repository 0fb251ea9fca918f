package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/gaggle/gaggle/internal/data/text"
)

// summarise adds up the sites' outlines, and then has the values of some columns named and counted. It
// calls naming once the outlines are in. Any other column stays as it was, unless it is used asNumbers.
func (a *Agreement) summarise(ctx context.Context, asNumbers []int, naming func(column int) bool) error {
	t := a.table
	err := a.ask(ctx, Question{Outline: &OutlineQuestion{asNumbers}}, func(site int, answer *Answer) bool {
		t.sites[site].Outline, t.sites[site].fingerprint = answer.Outline, answer.Fingerprint
		return answer.Outline.isSound(t.Width)
	})
	if err != nil {
		return err
	}
	before := t.Columns
	t.addOutlines()
	var columns []int
	for column := range t.Columns {
		c := &t.Columns[column]
		if named := naming(column); named && c.distinct() <= 2*maxWords {
			columns = append(columns, column)
		} else if before != nil && !named && !slices.Contains(asNumbers, column) {
			*c = before[column]
		}
	}
	if a.named = map[int][]Value{}; columns == nil {
		return nil
	}
	if err := a.nameValues(ctx, columns); err != nil {
		return err
	}
	counts, err := a.countValues(ctx, columns, nil)
	for i, column := range columns {
		c := &t.Columns[column]
		c.Unnamed = counts[i].Rest
		for at, value := range a.named[column] {
			if value.Word != "" {
				c.Words[value.Word] = counts[i].Known[at]
			} else {
				c.Numbers[numberBits(value.Number)] = counts[i].Known[at]
				// Sites keep the ends of a column that is named like ids, but the choice of the task needs them.
				c.Lowest, c.Highest = min(c.Lowest, value.Number), max(c.Highest, value.Number)
			}
		}
	}
	return err
}

func (o *Outline) isSound(width int) bool {
	return len(o.Columns) == width && isRising(1, o.Rows, maxSiteRows) && slices.Contains([]string{"", ".", ","}, o.DecimalMark) &&
		all(o.Columns, func(c ColumnSummary) bool {
			hidden := math.IsInf(c.Lowest, 1) && math.IsInf(c.Highest, -1)
			return areCounts([]int{c.Missing, c.WordCells, c.NumberCells}) && c.Missing+c.WordCells+c.NumberCells == o.Rows &&
				(hidden || isModest(c.Lowest) && isModest(c.Highest)) && len(c.Words)+len(c.Numbers) == 0 && c.Thinning == 0 && c.FirstWord == "" &&
				c.Unnamed.isSound() && c.Unnamed.Words.Cells == c.WordCells && c.Unnamed.Numbers.Cells == c.NumberCells
		})
}

func (t *Table) addOutlines() {
	t.Rows, t.notes, t.Columns = 0, nil, make([]ColumnSummary, t.Width)
	for _, site := range t.sites {
		t.Rows, t.reading.DecimalMark = t.Rows+site.Rows, cmp.Or(t.reading.DecimalMark, site.DecimalMark)
		for _, note := range site.Notes {
			t.notes = append(t.notes, fmt.Sprintf("site %s: %.500s", site.id, text.Printable(note)))
		}
	}
	t.notes = append(FewNotes(t.notes), t.sameRowsNotes()...)
	for column := range t.Columns {
		sum, unnamed := newColumnSummary(), make([]Unnamed, len(t.sites))
		for i, site := range t.sites {
			// Each site may number its rows from 1.
			rising := sum.Rising && site.Columns[column].Rising
			sum.Add(site.Columns[column])
			sum.Rising, unnamed[i] = rising, site.Columns[column].Unnamed
		}
		sum.Unnamed = sumUnnamed(unnamed)
		t.Columns[column] = sum
	}
}

// worthNaming picks the columns whose values bear on the choice of the label and of the types. The
// numbers of a measurement do not, nor do ids and dates, so those are never named.
func (t *Table) worthNaming(options Options) func(column int) bool {
	candidates := t.labelCandidates()
	return func(column int) bool {
		c := &t.Columns[column]
		switch {
		case t.types[column] != "":
			return t.types[column] == Category
		case column != t.named && (t.isID(column, true) || c.holdsDates()):
			return false
		}
		mayBeClasses := slices.Contains(candidates, column) && options.Task != Regression && c.distinctNumbers() <= MaxClasses
		return mayBeClasses || c.WordCells > t.blankCells(c) || len(c.Padded) > 0
	}
}

func (a *Agreement) nameValues(ctx context.Context, columns []int) error {
	t, seen := a.table, make([]map[Value]bool, len(columns))
	for i, column := range columns {
		seen[i] = map[Value]bool{}
		t.dictionaries[column] = dictionary{spellings: map[uint64]string{}, markers: t.dictionaries[column].markers}
	}
	return a.ask(ctx, Question{Values: &ValuesQuestion{Columns: columns}}, func(_ int, answer *Answer) bool {
		if len(answer.Values) != len(columns) {
			return false
		}
		for i, column := range columns {
			for _, named := range answer.Values[i].Named {
				value, d := named.Value, &t.dictionaries[column]
				switch {
				case !isModest(value.Number) || value.Word != "" && value.Number != 0 || !utf8.ValidString(value.Word):
					return false
				case seen[i][value] || len(seen[i]) == maxWords:
					continue
				case value.Word != "":
					d.word([]byte(value.Word), 0)
				default:
					d.spellings[numberBits(value.Number)] = named.Spelling
				}
				seen[i][value], a.named[column] = true, append(a.named[column], value)
			}
		}
		return true
	})
}

// countValues counts the named values of some columns in the kept rows. each may be nil.
func (a *Agreement) countValues(ctx context.Context, columns []int, each func(site int, counts []ValueCounts)) ([]ValueCounts, error) {
	q, totals, rests := &ValuesQuestion{Columns: columns}, make([]ValueCounts, len(columns)), make([][]Unnamed, len(columns))
	for i, column := range columns {
		q.Known, totals[i].Known = append(q.Known, ValueList{a.named[column]}), make([]int, len(a.named[column]))
	}
	err := a.ask(ctx, Question{Values: q}, func(site int, answer *Answer) bool {
		if !slices.EqualFunc(answer.Values, totals, func(own, total ValueCounts) bool {
			return len(own.Known) == len(total.Known) && areCounts(own.Known) && own.Rest.isSound()
		}) {
			return false
		}
		for i, own := range answer.Values {
			for at, count := range own.Known {
				totals[i].Known[at] += count
			}
			rests[i] = append(rests[i], own.Rest)
		}
		if each != nil {
			each(site, answer.Values)
		}
		return true
	})
	for i := range totals {
		totals[i].Rest = sumUnnamed(rests[i])
	}
	return totals, err
}
