package metric

import (
	"math"
	"slices"
)

// siteDropped leaves log odds six bits beyond their exponent, which hardly changes an AUC.
const siteDropped = 46

// Binned returns the sums as a site sends them, without the odds of any one row.
func (s Sums) Binned() Sums {
	if s.Ranks.Bins != nil && s.Ranks.Dropped < siteDropped {
		s.Ranks.drop(siteDropped - s.Ranks.Dropped)
	}
	return s
}

// Fits reports whether sums that may come from anyone could be those of a job with so many classes,
// or with 0 of a regression in this unit.
func (s Sums) Fits(classes int, unit float64) bool {
	isCount := func(count int) bool { return count >= 0 && count <= s.Rows }
	counts, ranked := slices.Concat([]int{s.Wrong}, s.Actual, s.Predicted), 0
	for _, rows := range s.Ranks.Bins {
		counts, ranked = append(counts, rows[:]...), ranked+rows[0]+rows[1]
	}
	for _, m := range []Misses{s.Model, s.Baseline} {
		if size := math.Abs(m.Signed) + m.Absolute + m.Squares + m.Fourths + s.Loss; !(size < 1e300) || min(m.Absolute, m.Squares, m.Fourths, s.Loss) < 0 {
			return false
		}
	}
	return s.Rows <= math.MaxInt32 && !slices.ContainsFunc(counts, func(count int) bool { return !isCount(count) }) && s.Unit == unit &&
		len(s.Actual) == len(s.Predicted) && (len(s.Actual) == classes || s.Rows == 0 && len(s.Actual) == 0) &&
		s.Ranks.Dropped >= 0 && s.Ranks.Dropped < 64 && len(s.Ranks.Bins) <= maxBins && (classes != 2 || ranked == s.Known())
}

// SiteScores gives one site's sums their place in the scores of all.
func (s Sums) SiteScores(id string, labels []string, positive int) SiteScores {
	site := SiteScores{ID: id, ValidationRows: s.Rows}
	if s.Rows > 0 {
		site.Metrics = s.ScoresFor(labels, positive).Metrics
	}
	return site
}
