package report

import (
	"cmp"

	"github.com/gaggle/gaggle/internal/learn/explain"
	"github.com/gaggle/gaggle/internal/learn/metric"
)

// sites is the table of each site's part in a job or an evaluation.
type sites struct {
	Titles []string
	Lines  []siteLine
	// Measured says that the sites have scores, and Gaps that one lacks a score that another has.
	Measured, Gaps bool
}

type siteLine struct {
	ID    string
	Cells []string
}

// describeSites is nil unless the rows were at sites.
func describeSites(f *explain.Findings) *sites {
	if len(f.Scores.Sites) == 0 {
		return nil
	}
	s := new(sites)
	for _, site := range f.Scores.Sites {
		s.Lines, s.Measured = append(s.Lines, siteLine{ID: site.ID}), s.Measured || site.Metrics != metric.Values{}
	}
	for _, column := range f.Scores.SiteColumns(func(m metric.Metric, score float64) string { return formatOf(m)(score) }, count) {
		s.Titles = append(s.Titles, heading(column.Title))
		for i, cell := range column.Cells {
			s.Lines[i].Cells, s.Gaps = append(s.Lines[i].Cells, cmp.Or(cell, none)), s.Gaps || cell == ""
		}
	}
	return s
}
