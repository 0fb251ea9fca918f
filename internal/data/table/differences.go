package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gaggle/gaggle/internal/data/text"
)

// An InspectedSite is one site's part of an [Inspection].
type InspectedSite struct {
	ID   string `json:"id"`
	Rows int    `json:"rows"`
	// Classes counts the rows of each class that any site names.
	Classes []ValueCount `json:"classes,omitzero"`
	// Columns follow those of the inspection.
	Columns []InspectedSiteColumn `json:"columns"`
}

// An InspectedSiteColumn has a median, to within a fifth, if the column holds numbers and the site has ten or more.
type InspectedSiteColumn struct {
	Name    string   `json:"name"`
	Missing float64  `json:"missing"`
	Median  *float64 `json:"median,omitzero"`
}

// InspectSites is [Table.Inspect] for the table that [Agree] would make. Its errors are those of exchanges.
func InspectSites(ctx context.Context, sites Sites, offers []Offer, name string, rules Rules, options Options) (Inspection, error) {
	rules.Inspecting = true
	a, faults, err := newAgreement(sites, offers, name, rules)
	if err == nil {
		err = a.summarise(ctx, nil, a.table.worthNaming(options))
	}
	if err != nil {
		return Inspection{}, err
	}
	t := a.table
	chosen, fault, err := a.settleTarget(ctx, options)
	if err != nil {
		return Inspection{}, err
	} else if fault != nil {
		chosen, faults = choice{label: t.named}, append(faults, fault)
	}
	uses, err := a.chooseUses(ctx, chosen, options.Coded)
	if err != nil {
		return Inspection{}, err
	}
	faults = append(faults, leaveOutFaulty(uses)...)
	encoders, fitted, err := a.fit(ctx, uses, options)
	if err != nil {
		return Inspection{}, err
	}
	classes := make([][]ValueCount, len(t.sites))
	switch chosen.task {
	case Classification:
		_, notes, fault := a.nameClasses(&Labelling{Label: chosen.label})
		if fitted = append(fitted, notes...); fault != nil {
			faults = append(faults, fault)
		}
		classes, err = a.classesBySite(ctx, chosen.label)
	case Regression:
		err = a.sampleNumbers(ctx, []int{chosen.label})
	}
	found := t.inspection(chosen, uses, len(encoders), fitted, faults)
	for site := range t.sites {
		found.Sites = append(found.Sites, t.inspectSite(site, found.Columns, classes[site]))
	}
	found.Differences = slices.Concat([]string{}, classDifferences(found.Sites), FewNotes(t.missingDifferences()), FewNotes(t.unitDifferences()))
	return found, err
}

func (a *Agreement) classesBySite(ctx context.Context, label int) ([][]ValueCount, error) {
	t, classes := a.table, make([][]ValueCount, len(a.Plans))
	_, err := a.countValues(ctx, []int{label}, func(site int, counts []ValueCounts) {
		for at, value := range a.named[label] {
			classes[site] = append(classes[site], ValueCount{t.spell(label, t.cellOf(label, value)), counts[0].Known[at]})
		}
		slices.SortFunc(classes[site], func(a, b ValueCount) int { return strings.Compare(a.Value, b.Value) })
	})
	return classes, err
}

func (t *Table) inspectSite(site int, columns []InspectedColumn, classes []ValueCount) InspectedSite {
	own := &t.sites[site]
	found := InspectedSite{ID: own.id, Rows: own.Rows, Classes: classes}
	for column, whole := range columns {
		c := InspectedSiteColumn{Name: whole.Name}
		if t.types[column] != ignored {
			c.Missing = float64(own.Columns[column].Missing) / float64(own.Rows)
		}
		if q, known := own.quantiles[column]; known && whole.Type == Number {
			c.Median = new(q.median)
		}
		found.Columns = append(found.Columns, c)
	}
	return found
}

// fewestToCompare rows of a site can show a difference that is more than chance.
const fewestToCompare = 10

// differs reports whether a share of a site's rows is far from that of the others' rows, and more so than chance would have it.
func differs(own, ownRows, total, totalRows int) bool {
	const far, deviations = 0.2, 3
	if ownRows < fewestToCompare || totalRows-ownRows < fewestToCompare {
		return false
	}
	share, gap := float64(total)/float64(totalRows), math.Abs(float64(own)/float64(ownRows)-float64(total-own)/float64(totalRows-ownRows))
	return gap >= far && gap >= deviations*math.Sqrt(share*(1-share)*(1/float64(ownRows)+1/float64(totalRows-ownRows)))
}

func compareShares(own, ownRows, total, totalRows int) string {
	return fmt.Sprintf("%.0f%% of the rows, against %.0f%% at the other sites", 100*float64(own)/float64(ownRows), 100*float64(total-own)/float64(totalRows-ownRows))
}

// classDifferences names, for each site, the class of which it has the greatest surplus.
func classDifferences(sites []InspectedSite) (differences []string) {
	totals, rows := make([]int, len(sites[0].Classes)), 0
	for _, site := range sites {
		for class, counted := range site.Classes {
			totals[class] += counted.Count
		}
		rows += site.Rows
	}
	for _, site := range sites {
		most, surplus := -1, 0.0
		for class, counted := range site.Classes {
			if more := float64(counted.Count)/float64(site.Rows) - float64(totals[class])/float64(rows); more > surplus {
				most, surplus = class, more
			}
		}
		if most >= 0 && differs(site.Classes[most].Count, site.Rows, totals[most], rows) {
			differences = append(differences, fmt.Sprintf("at site %s, the class %s has %s", site.ID, text.Quote(site.Classes[most].Value), compareShares(site.Classes[most].Count, site.Rows, totals[most], rows)))
		}
	}
	return FewNotes(differences)
}

func (t *Table) missingDifferences() (differences []string) {
	for column, whole := range t.Columns {
		for _, site := range t.sites {
			if own := site.Columns[column].Missing; own*t.Rows > whole.Missing*site.Rows && differs(own, site.Rows, whole.Missing, t.Rows) {
				differences = append(differences, fmt.Sprintf("at site %s, %s is missing in %s", site.id, t.Column(column), compareShares(own, site.Rows, whole.Missing, t.Rows)))
			}
		}
	}
	return differences
}

// siteQuantiles have a tenth of a site's numbers below low, and a tenth above high.
type siteQuantiles struct{ low, median, high float64 }

// keepQuantiles is given a site's counts at the start of each of the samples' numbers.
func (a *Agreement) keepQuantiles(site int, columns []int, counts [][]int) {
	own := &a.table.sites[site]
	if own.quantiles == nil {
		own.quantiles = map[int]siteQuantiles{}
	}
	for group, column := range columns {
		sample, rows := slices.Clone(a.samples[column]), 0
		for i := range sample {
			sample[i].rows, rows = counts[group][i+1], rows+counts[group][i+1]
		}
		if rows >= max(fewestToCompare, a.least) {
			fifths := spread(sample, 5)
			own.quantiles[column] = siteQuantiles{fifths[0], fifths[2], fifths[4]}
		}
	}
}

// unitDifferences compares each site's numbers with those of the site that has the most.
func (t *Table) unitDifferences() (differences []string) {
	const factor, fewestValues = 1.8, 4 // That tells pounds from kilograms, and passes over flags.
	for column := range t.Columns {
		usual := slices.MaxFunc(t.sites, func(a, b siteSummary) int { return a.Columns[column].NumberCells - b.Columns[column].NumberCells })
		most, known := usual.quantiles[column]
		if !known || len(t.Columns[column].Numbers) < fewestValues {
			continue
		}
		var first siteQuantiles
		apart := t.sitesWhere(func(site int) bool {
			own, known := t.sites[site].quantiles[column]
			small, large := min(math.Abs(own.median), math.Abs(most.median)), max(math.Abs(own.median), math.Abs(most.median))
			isApart := known && (own.high < most.low || own.low > most.high) && large >= factor*small
			if isApart {
				first = cmp.Or(first, own)
			}
			return isApart
		})
		if apart != nil {
			differences = append(differences, fmt.Sprintf("at %s, %s is around %s, against %s at site %s; it may be in other units there",
				text.Sites(apart), t.Column(column), roughly(first.median), roughly(most.median), usual.id))
		}
	}
	return differences
}

// roughly keeps two digits.
func roughly(number float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'g', 12, 64)
}

// sameRowsNotes find one file that is offered under two ids.
func (t *Table) sameRowsNotes() (notes []string) {
	holders := map[uint64][]string{}
	for _, site := range t.sites {
		holders[site.fingerprint] = append(holders[site.fingerprint], site.id)
	}
	for _, site := range t.sites {
		if ids := holders[site.fingerprint]; len(ids) > 1 && ids[0] == site.id {
			notes = append(notes, fmt.Sprintf("%s: %s have the same rows, which count once for each; if they offer one file, name only one of them in --sites", t.Name, text.Sites(ids)))
		}
	}
	return FewNotes(notes)
}

// unitNotes are for training, where other units would do harm unseen.
func (t *Table) unitNotes() []string {
	notes := t.unitDifferences()
	for i := range notes {
		notes[i] = t.Name + ": " + notes[i]
	}
	return FewNotes(notes)
}
