package table

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gaggle/gaggle/internal/data/text"
)

// GiveAway describes the first column that alone all but tells the targets of a sample of encoded
// rows, or returns "". Such a column is often made from the label, and new rows will lack it.
//
// It sorts the rows by each column and compares neighbours. By chance they differ as much as any two rows do.
func (s *Schema) GiveAway(sample []Row) string {
	const fewestRows, leftOver = 30, 0.03
	if len(sample) < fewestRows {
		return ""
	}
	rows := slices.Clone(sample)
	differ, chance, changes := s.comparison(rows)
	// Rows that tie in a column must not be left in the order of their targets.
	Shuffle(rand.New(rand.NewPCG(0, 0)), rows)

	type cell struct{ value, target float64 }
	cells, at := make([]cell, len(rows)), 0
	for i := range s.Columns {
		width := s.Columns[i].features()
		for r, row := range rows {
			cells[r] = cell{oneValue(row.Features[at:][:width]), row.Target}
		}
		at += width
		slices.SortStableFunc(cells, func(a, b cell) int { return cmp.Compare(a.value, b.value) })
		ordered, pairs, sum := !s.Columns[i].isText(), 0.0, 0.0
		for r := 1; r < len(cells); r++ {
			if ordered || cmp.Compare(cells[r].value, cells[r-1].value) == 0 {
				pairs, sum = pairs+1, sum+differ(cells[r].target, cells[r-1].target)
			}
		}
		if ordered {
			sum -= changes
		}
		if 2*pairs >= float64(len(cells)) && chance*pairs >= fewestRows/3+2*changes && sum <= leftOver*chance*pairs {
			if name := s.Columns[i].Name; name != "" {
				return "column " + text.Quote(name)
			}
			return fmt.Sprintf("column %d", s.Columns[i].Position)
		}
	}
	return ""
}

// comparison says how far two targets differ, what that comes to by chance, and how much of it
// the best order of the rows leaves. It replaces a regression's targets by their ranks, which a
// long tail cannot sway.
func (s *Schema) comparison(rows []Row) (differ func(a, b float64) float64, chance, changes float64) {
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Compare(a.Target, b.Target) })
	var ranks Moments
	chance, changes = 1, -1
	for first, end := 0, 0; first < len(rows); first = end {
		for end < len(rows) && rows[end].Target == rows[first].Target {
			end++
		}
		share := float64(end-first) / float64(len(rows))
		chance, changes = chance-share*share, changes+1
		for r := first; r < end; r++ {
			rows[r].Target = float64(first+end) / 2
			ranks.Add(rows[r].Target)
		}
	}
	if s.Task == Regression && changes > 0 {
		variance := math.Pow(ranks.Scale(len(rows)), 2)
		return func(a, b float64) float64 { return (a - b) * (a - b) / (2 * variance) }, 1, 0
	}
	return func(a, b float64) float64 { return min(1, 2*math.Abs(a-b)) }, chance, changes
}

// oneValue stands for a column's features: a number is itself, and a category its place among the others.
func oneValue(features []float64) (value float64) {
	for i, feature := range features {
		value += float64(i+1) * feature
	}
	return value
}
