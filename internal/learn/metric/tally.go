// Package metric turns predictions and targets into scores, by way of sums that add up across shards. It knows no models.
package metric

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

const (
	// maxConfusions is how many confusions a report lists.
	maxConfusions = 10
	// maxUnknownLabels bounds the memory spent on labels that the model cannot predict.
	maxUnknownLabels = 100_000
)

type pair struct{ actual, predicted string }

// A Tally collects rows one at a time. Its memory grows with the classes, not the rows.
type Tally struct {
	labels []string
	counts map[pair]int
}

// NewTally reports the classes in the order of labels, and after them any others that it meets.
func NewTally(labels []string) *Tally {
	return &Tally{labels: labels, counts: map[pair]int{}}
}

// Add counts one row.
func (t *Tally) Add(actual, predicted string) error { return t.AddRows(actual, predicted, 1) }

// Each calls visit for every pair of labels that has rows, in any order.
func (t *Tally) Each(visit func(actual, predicted string, rows int)) {
	for cell, rows := range t.counts {
		visit(cell.actual, cell.predicted, rows)
	}
}

// AddRows counts so many rows.
func (t *Tally) AddRows(actual, predicted string, rows int) error {
	t.counts[pair{actual, predicted}] += rows
	if len(t.counts) > len(t.labels)*len(t.labels)+maxUnknownLabels {
		return fmt.Errorf("the rows have thousands of labels that the model does not know, such as %.40q; check the label column", actual)
	}
	return nil
}

// Unknown is the number of rows whose actual label is none of the tally's.
func (t *Tally) Unknown() (rows int) {
	known := slices.Sorted(slices.Values(t.labels))
	for cell, count := range t.counts {
		if _, found := slices.BinarySearch(known, cell.actual); !found {
			rows += count
		}
	}
	return rows
}

// A Report sums up a tally.
type Report struct {
	// Error is the share of rows that were predicted wrongly.
	Error      float64     `json:"error"`
	Rows       int         `json:"rows"`
	Classes    []Class     `json:"classes"`
	Confusions []Confusion `json:"confusions"`

	counts map[pair]int
}

// Class is the result for one label. Precision is nil for a class that was never
// predicted, and Recall for one that has no rows.
type Class struct {
	Label     string   `json:"label"`
	Rows      int      `json:"rows"`
	Predicted int      `json:"predicted"`
	Correct   int      `json:"correct"`
	Precision *float64 `json:"precision"`
	Recall    *float64 `json:"recall"`
}

// Confusion says how many rows of one class were taken for another.
type Confusion struct {
	Actual    string `json:"actual"`
	Predicted string `json:"predicted"`
	Count     int    `json:"count"`
}

// Count is the number of rows of the class actual that were taken for predicted.
func (r *Report) Count(actual, predicted string) int { return r.counts[pair{actual, predicted}] }

// Report leaves out classes that neither occurred nor were predicted.
func (t *Tally) Report() *Report {
	report := &Report{counts: t.counts, Classes: []Class{}, Confusions: []Confusion{}}
	classes, wrong := map[string]*Class{}, 0
	class := func(label string) *Class {
		if classes[label] == nil {
			classes[label] = &Class{Label: label}
		}
		return classes[label]
	}
	for cell, count := range t.counts {
		report.Rows += count
		class(cell.actual).Rows += count
		class(cell.predicted).Predicted += count
		if cell.actual == cell.predicted {
			class(cell.actual).Correct = count
		} else {
			wrong += count
			report.Confusions = append(report.Confusions, Confusion{cell.actual, cell.predicted, count})
		}
	}
	report.Error = float64(wrong) / float64(max(report.Rows, 1))

	for _, label := range slices.Concat(t.labels, slices.Sorted(maps.Keys(classes))) {
		if c := classes[label]; c != nil {
			c.Precision, c.Recall = share(c.Correct, c.Predicted), share(c.Correct, c.Rows)
			report.Classes = append(report.Classes, *c)
			delete(classes, label)
		}
	}
	slices.SortFunc(report.Confusions, func(a, b Confusion) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Actual, b.Actual), cmp.Compare(a.Predicted, b.Predicted))
	})
	report.Confusions = report.Confusions[:min(maxConfusions, len(report.Confusions))]
	return report
}

func share(part, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}
