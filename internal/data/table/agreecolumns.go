package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gaggle/gaggle/internal/data/text"
)

// newAgreement matches the sites' columns by name. They are in the order of the first site's. lacking has
// an error for each column that some site does not offer, and the agreement ignores those columns.
func newAgreement(sites Sites, offers []Offer, name string, rules Rules) (a *Agreement, lacking []error, err error) {
	ids := sites.IDs()
	t := &Table{Summary: Summary{markers: newMarkers(rules.Missing)}, reading: Reading{Missing: rules.Missing}}
	t.reading.Encoding, _ = text.EncodingName(rules.Encoding)
	names, err := allNames(ids, offers)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", name, err)
	}
	if t.Name, t.Width = name, len(names); !offers[0].Headerless {
		t.Header = names
	}
	t.dictionaries, t.twins = make([]dictionary, t.Width), slices.Repeat([]int{-1}, t.Width)
	if t.named, err = t.findColumn(rules.Label); err != nil {
		return nil, nil, err
	}
	if t.types, err = t.columnTypes(rules, t.named); err != nil {
		return nil, nil, err
	}
	a = &Agreement{asked: sites, table: t, least: 2, Plans: make([]Plan, len(ids)), samples: map[int][]weighted{}}
	own := make([][]string, len(ids))
	for site, offer := range offers {
		own[site], a.least = ownNames(names, offer.Names), max(a.least, offer.MinCount)
		t.sites = append(t.sites, siteSummary{id: ids[site]})
	}
	lacking = t.ignoreLacking(own)
	for site := range a.Plans {
		a.Plans[site].Request = Request{Header: t.Header, Names: own[site], Rules: rules, OwnMarkers: rules.Missing != nil}
	}
	return a, lacking, nil
}

// allNames has each column that any site offers.
func allNames(ids []string, offers []Offer) (names []string, err error) {
	first := offers[0]
	for site, offer := range offers {
		switch {
		case offer.Headerless != first.Headerless:
			with, without := ids[0], ids[site]
			if first.Headerless {
				with, without = without, with
			}
			return nil, fmt.Errorf("site %s has a header and site %s has none, so their columns cannot be matched; give each file a header", with, without)
		case offer.Headerless && offer.Width != first.Width:
			return nil, fmt.Errorf("site %s has %s where site %s has %d, and there is no header to match them by", ids[site], text.Count(offer.Width, "column"), ids[0], first.Width)
		}
		matched := indexOf(ownNames(names, offer.Names))
		for _, name := range offer.Names {
			if _, known := matched[name]; !known {
				names = append(names, name)
			}
		}
	}
	if first.Headerless {
		// A withheld column keeps its place, so that the model reads later files of the same form.
		names = make([]string, first.Width)
		for column := range names {
			names[column] = strconv.Itoa(column + 1)
		}
	}
	return names, nil
}

// ownNames finds each of the names among those that a site offers, and gives "" for one that is not there.
func ownNames(names, offered []string) []string {
	own, index, exact, taken := make([]string, len(names)), newNameIndex(offered), indexOf(names), make([]bool, len(offered))
	for column, name := range names {
		place := index.findName(name)
		if place < 0 || taken[place] {
			continue
		}
		if other, isOthers := exact[offered[place]]; !isOthers || other == column {
			own[column], taken[place] = offered[place], true
		}
	}
	return own
}

// ignoreLacking also takes the ignored columns out of each site's names, so that they are never read.
func (t *Table) ignoreLacking(own [][]string) (lacking []error) {
	for column := range t.Width {
		without := t.sitesWhere(func(site int) bool { return own[site][column] == "" })
		switch withheldByAll := len(without) == len(own); {
		case len(without) == 0 || t.types[column] == ignored:
		case column == t.named:
			lacking = append(lacking, fmt.Errorf("%s: %s is the label, and is missing or withheld at %s; every site needs it", t.Name, t.Column(column), text.Sites(without)))
		case !withheldByAll:
			lacking = append(lacking, fmt.Errorf("%s: %s is missing or withheld at %s; add it there, or leave it out with --ignore %s", t.Name, t.Column(column), text.Sites(without), t.labelFlag(column)))
		}
		if len(without) > 0 || t.types[column] == ignored {
			t.types[column] = ignored
			for site := range own {
				own[site][column] = ""
			}
		}
	}
	return lacking
}

func (s *Summary) sitesWhere(holds func(site int) bool) (ids []string) {
	for site := range s.sites {
		if holds(site) {
			ids = append(ids, s.sites[site].id)
		}
	}
	return ids
}

// contents says what a column holds, if that is one kind of thing. It is "" for an empty column.
func (s *Summary) contents(c *ColumnSummary) (kind string, mixed bool) {
	switch words := c.WordCells - s.blankCells(c); {
	case c.holdsDates():
		return "dates", false
	case words > 0:
		return "words", c.NumberCells+c.Dates.DayFirst+c.Dates.MonthFirst > 0
	case c.NumberCells > 0:
		return "numbers", false
	}
	return "", false
}

// clash finds a column that is 0 and 1 at one site and M and F at another. Pooled, those would pass
// for four categories. If any site has both kinds, the column is mixed on purpose, or has slips.
func (s *Summary) clash(column int) error {
	if err := s.dateOrderClash(column); err != nil {
		return err
	}
	holders := map[string][]string{}
	for _, site := range s.sites {
		kind, mixed := s.contents(&site.Columns[column])
		if mixed {
			return nil
		} else if kind != "" {
			holders[kind] = append(holders[kind], site.id)
		}
	}
	if len(holders) < 2 || s.types[column] != "" {
		return nil
	}
	var each []string
	for _, kind := range sortedKeys(holders) {
		each = append(each, kind+" at "+text.Sites(holders[kind]))
	}
	return fmt.Errorf("%s: %s holds %s; write it alike at all sites, leave it out with --ignore, or give %s if all are values of one kind",
		s.Name, s.Column(column), strings.Join(each, " but "), s.typeFlag(column, Category))
}

// dateOrderClash finds sites that write the day first beside others that write the month first. Read in
// one order, the dates that fit both would change their meaning unseen.
func (s *Summary) dateOrderClash(column int) error {
	favouring := func(sign int) []string {
		return s.sitesWhere(func(site int) bool {
			c := &s.sites[site].Columns[column]
			return c.holdsDates() && cmp.Compare(c.Dates.DayFirst, c.Dates.MonthFirst) == sign
		})
	}
	dayFirst, monthFirst := favouring(1), favouring(-1)
	if given := s.types[column]; dayFirst == nil || monthFirst == nil || given != "" && given != Date {
		return nil
	}
	return fmt.Errorf("%s: the dates in %s have the day first at %s but the month first at %s; write them as 2024-12-31, or leave the column out with --ignore %s",
		s.Name, s.Column(column), text.Sites(dayFirst), text.Sites(monthFirst), s.labelFlag(column))
}

func (s *Summary) strayWordAtSites(column int) error {
	has := func(least func(*ColumnSummary) int) []string {
		return s.sitesWhere(func(site int) bool { c := &s.sites[site].Columns[column]; return c.WordCells > least(c) })
	}
	holders := has(s.blankCells)
	if holders == nil {
		holders = has(func(*ColumnSummary) int { return 0 })
	}
	return fmt.Errorf("%s: %s has words among its numbers at %s; 'gaggle inspect' on the file there shows the first; correct them, or else name them with --missing or give %s",
		s.Name, s.Column(column), text.Sites(holders), s.typeFlag(column, Category))
}

// checkSiteDates compares a column with what it was before its dates were read. A site whose dates are in
// another order than --type gives loses most of its cells.
func (t *Table) checkSiteDates(column int, before []siteSummary) error {
	var total strayCells
	unfit := t.sitesWhere(func(site int) bool {
		c := &before[site].Columns[column]
		own := strayCells{among: c.NumberCells + c.WordCells - t.blankCells(c)}
		own.count = own.among - t.sites[site].Columns[column].NumberCells
		total.count, total.among = total.count+own.count, total.among+own.among
		return own.areMany()
	})
	switch {
	case unfit != nil:
		return fmt.Errorf("%s: many cells of %s at %s are not dates in the form of the others; write them as 2024-12-31, or name them with --missing", t.Name, t.Column(column), text.Sites(unfit))
	case total.count > 0:
		t.notes = append(t.notes, fmt.Sprintf("%s: in %s, %s that could not be read as dates counted as missing", t.Name, t.Column(column), text.Count(total.count, "cell")))
	}
	return nil
}

// comparedPairs is twice the pairs of rows in which a repeated number would have been noticed.
func (s *Summary) comparedPairs() (pairs float64) {
	if s.sites == nil {
		return float64(s.Rows) * float64(s.Rows)
	}
	for _, site := range s.sites {
		pairs += float64(float64(site.Rows) * float64(site.Rows))
	}
	return pairs
}
