package table

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// tellCopiesApart is [TellCopiesApart].
func (a *Agreement) tellCopiesApart(ctx context.Context, l Labelling) error {
	t := a.table
	features := slices.DeleteFunc(slices.Clone(l.Used), func(column int) bool { return column == l.Label })
	byChance, err := agreeByChance(t.Rows, features, func(columns []int, every, enough int) (int, error) {
		if columns == nil {
			columns = l.Used
		}
		// A wide table may have thousands of constant columns, which are not worth 16 exchanges each.
		if c := &t.Columns[columns[0]]; len(columns) == 1 && every == 1 && (c.Unnamed.cells() == 0 || c.WordCells == 0 && c.Lowest == c.Highest) {
			return c.distinct() + min(c.Missing, 1), nil
		}
		distinct, err := a.countDistinct(ctx, Keys{Hashed: columns, Every: []int{every}}, []int{enough})
		return distinct[0], err
	})
	if err != nil || !byChance {
		return err
	}
	numberings, err := a.numberCopies(ctx, Keys{Hashed: l.Used}, []int{2})
	for site, numbering := range numberings {
		numbering.All = true
		a.Plans[site].Labelling.Copies = numbering
	}
	return err
}

// countDistinct is a [distinctCounter] for each group of keys. Copies that are too few to look into count as different.
func (a *Agreement) countDistinct(ctx context.Context, keys Keys, enough []int) ([]int, error) {
	distinct := make([]int, len(enough))
	c, err := a.newCensus(ctx, keys, len(enough))
	if err == nil {
		_, err = c.narrow(ctx, func(group int, s stretch) bool {
			return s.rows >= a.least && len(c.groups[group])*keys.Every[group] <= enough[group]
		})
	}
	for group, stretches := range c.groups {
		for _, s := range stretches {
			if s.first == s.last {
				s.rows = 1
			}
			distinct[group] += s.rows * keys.Every[group]
		}
	}
	return distinct, err
}

// numberCopies gives each site its place among the copies of every key that has the fewest for its group, or
// more. If those keys are too many to list, each site numbers all its copies in a range of its own. That
// tells them apart as well, though not as the pooled table would.
func (a *Agreement) numberCopies(ctx context.Context, keys Keys, fewest []int) ([]Numbering, error) {
	const mostEntries = 1 << 21
	isCommon := func(group int, s stretch) bool { return s.rows >= max(fewest[group], a.least) }
	c, err := a.newCensus(ctx, keys, len(fewest))
	if err != nil {
		return nil, err
	}
	complete, err := c.narrow(ctx, isCommon)
	if err != nil {
		return nil, err
	}
	bounds, common := make([][]uint64, len(fewest)), 0
	for group, stretches := range c.groups {
		for _, s := range stretches {
			if isCommon(group, s) && s.first < math.MaxUint64 {
				bounds[group], common = append(bounds[group], s.first, s.first+1), common+1
			}
		}
	}
	numberings := make([]Numbering, len(a.Plans))
	if !complete || common*len(numberings) > mostEntries {
		for site := range numberings {
			numberings[site] = Numbering{All: true, Base: uint64(site) << 32}
		}
		return numberings, nil
	}
	next := map[uint64]uint64{}
	_, err = c.countBelow(ctx, bounds, func(site int, counts [][]int) {
		n := &numberings[site]
		for group := range bounds {
			for i := 0; i < len(bounds[group]); i += 2 {
				if key, copies := bounds[group][i], counts[group][i+1]; copies > 0 {
					n.Keys, n.Firsts = append(n.Keys, key), append(n.Firsts, next[key])
					next[key] += uint64(copies)
				}
			}
		}
	})
	return numberings, err
}

// draw is [SplitByHash] on the rows that are kept so far.
func (a *Agreement) draw(ctx context.Context, share float64, stream uint64) error {
	classes := max(1, len(a.Plans[0].Labelling.Classes))
	numberings, cuts := make([]Numbering, len(a.Plans)), make([]uint64, classes)
	if share > 0 {
		var err error
		if numberings, err = a.numberTickets(ctx, Keys{Tickets: &Draw{Stream: stream}}, classes); err != nil {
			return err
		}
	}
	// With cuts of 0 the draw takes no row, but numbers the copies.
	for site := range a.Plans {
		a.Plans[site].Draws = append(slices.Clip(a.Plans[site].Draws), Draw{stream, numberings[site], make([]uint64, classes)})
	}
	if share == 0 {
		return nil
	}
	if err := a.findCuts(ctx, share, cuts); err != nil {
		return err
	}
	for _, plan := range a.Plans {
		plan.Draws[len(plan.Draws)-1].Cuts = cuts
	}
	return nil
}

// numberTickets is [numberCopies] for each class.
func (a *Agreement) numberTickets(ctx context.Context, tickets Keys, classes int) ([]Numbering, error) {
	whole, err := a.newCensus(ctx, tickets, classes)
	if err != nil {
		return nil, err
	}
	sample, few := tickets, make([]int, classes)
	for class := range classes {
		sample.Every, few[class] = append(sample.Every, ticketSample(whole.rows(class))), fewDistinct(whole.rows(class))
	}
	distinct, err := a.countDistinct(ctx, sample, few)
	if err != nil {
		return nil, err
	}
	fewest := make([]int, classes)
	for class := range fewest {
		fewest[class] = fewestNumbered(whole.rows(class), distinct[class])
	}
	return a.numberCopies(ctx, tickets, fewest)
}

// findCuts finds, for each class, the ticket of the plans' last draw that [heldOf] its rows are below.
func (a *Agreement) findCuts(ctx context.Context, share float64, cuts []uint64) error {
	c, err := a.newCensus(ctx, Keys{Drawn: true}, len(cuts))
	if err != nil {
		return err
	}
	below, err := c.countBelow(ctx, slices.Repeat([][]uint64{{shareOfTickets(share)}}, len(cuts)), nil)
	if err != nil {
		return err
	}
	takes, held := make([]int, len(cuts)), 0
	for class := range takes {
		takes[class] = heldOf(c.rows(class), below[class][0], share, held)
		held += takes[class]
	}
	if held == 0 {
		return fmt.Errorf("%s: %w", a.table.Name, errTooFewToHoldOut)
	}
	isUsual := func(class int) bool { return takes[class] == below[class][0] || c.rows(class) == 0 }
	_, err = c.narrow(ctx, func(class int, s stretch) bool {
		return !isUsual(class) && s.holds(takes[class]-1) && s.holds(takes[class])
	})
	for class := range cuts {
		if cuts[class] = shareOfTickets(share); !isUsual(class) {
			cuts[class] = c.holding(class, takes[class]).first
		}
	}
	return err
}
