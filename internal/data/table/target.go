package table

import (
	"fmt"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A Task says whether the label is a class or a number.
type Task string

// The tasks.
const (
	Classification Task = "classification"
	Regression     Task = "regression"
)

// A Row is one row as a family takes it.
type Row struct {
	Features []float64
	// Target is the row's class, or its number in the label's own units. The class -1 stands for a
	// label that training never saw.
	Target float64
	// Hash comes from the seed and the typed values of the label and the columns in use, in order of
	// their names, so equal rows have equal hashes, but see [TellCopiesApart]. Its bits are independent of
	// those that chose the validation rows. It is 0 unless [Options.Hashed] is set, and in a separate validation file.
	Hash uint64
}

// A Target describes the training rows' labels in a regression. It is zero in a classification.
// It does not depend on the order of the rows.
type Target struct {
	Mean float64 `json:"mean"`
	// Scale is the standard deviation.
	Scale   float64 `json:"scale"`
	Lowest  float64 `json:"lowest"`
	Highest float64 `json:"highest"`
}

// IsNumber reports whether the task is a regression.
func (t Target) IsNumber() bool { return t.Scale > 0 }

// Standardised gives the training rows' targets a mean of 0 and a deviation of 1.
func (t Target) Standardised(target float64) float64 { return (target - t.Mean) / t.Scale }

// Restored is the inverse of [Target.Standardised].
func (t Target) Restored(standardised float64) float64 {
	return t.Mean + float64(standardised*t.Scale) // The conversion forbids a fused multiply-add.
}

// Bounded keeps a prediction within the range that training saw.
func (t Target) Bounded(target float64) float64 { return min(max(target, t.Lowest), t.Highest) }

func (t Target) isWhole() bool { return t.IsNumber() && t.Lowest <= t.Highest }

// describeTarget sorts values, which fixes the rounding. It works on shares of their range, so
// that neither huge nor tiny numbers leave float64 when they are squared.
func describeTarget(values []float64) Target {
	slices.Sort(values)
	lowest, highest := values[0], values[len(values)-1]
	if lowest == highest {
		return Target{Mean: lowest, Scale: 1, Lowest: lowest, Highest: highest}
	}
	var shares Moments
	span, median := highest-lowest, values[len(values)/2]
	for _, value := range values {
		shares.Add((value - median) / span)
	}
	return Target{Mean: median + float64(shares.Mean()*span), Scale: shares.Scale(len(values)) * span, Lowest: lowest, Highest: highest}
}

// numbers returns each row's target, which is NaN without a label, and its stratum, which is -1
// then. The strata are runs of similar targets, which stand in for classes when rows are drawn.
func (t *Table) numbers(column int) (targets []float64, strata []int32, notes []string) {
	targets, strata = make([]float64, t.Rows), make([]int32, t.Rows)
	sorted := make([]float64, 0, t.Rows)
	for row, cell := range t.cells.Column(column) {
		if targets[row] = cell; grid.IsNumber(cell) {
			sorted = append(sorted, cell)
		}
	}
	slices.Sort(sorted)
	sound := withoutAbsurd(sorted)
	lowest, highest := sound[0], sound[len(sound)-1]
	if absurd := len(sorted) - len(sound); absurd > 0 {
		example := sorted[len(sorted)-1]
		if example == highest {
			example = sorted[0]
		}
		notes = append(notes, fmt.Sprintf("%s: skipped %s with a label such as %s, far from all the others, which run from %s to %s; correct it if it is a slip",
			t.Name, text.Count(absurd, "row"), text.FormatNumber(example), text.FormatNumber(lowest), text.FormatNumber(highest)))
	}

	if isLopsided(sound) {
		notes = append(notes, fmt.Sprintf("%s: the highest 1%% of the labels hold over 90%% of their variance, so the model and its RMSE will care for little else; to predict small labels as well, train on their logarithms", t.Name))
	}

	const mostStrata, fewestRows = 20, 10
	edges := make([]float64, max(0, min(mostStrata, len(sound)/fewestRows)-1))
	for i := range edges {
		edges[i] = sound[(i+1)*len(sound)/(len(edges)+1)]
	}
	for row, target := range targets {
		strata[row] = -1
		if target >= lowest && target <= highest {
			stratum, _ := slices.BinarySearch(edges, target)
			strata[row] = int32(stratum)
		}
	}
	return targets, strata, notes
}

// withoutAbsurd drops the few sorted values that lie ten times as far from the median as any other,
// since one of them can outweigh all other rows in a squared error. A heavy tail has no such gap.
func withoutAbsurd(sorted []float64) []float64 {
	const gap, fewestRows, rowsForEach = 10, 30, 200
	if len(sorted) < fewestRows {
		return sorted
	}
	median, sound, rest := sorted[len(sorted)/2], sorted, sorted
	reach := func(values []float64) float64 { return max(median-values[0], values[len(values)-1]-median) }
	for range max(1, len(sorted)/rowsForEach) {
		dropped := reach(rest)
		if median-rest[0] == dropped {
			rest = rest[1:]
		} else {
			rest = rest[:len(rest)-1]
		}
		// Where nearly all rows have one value, the few others are what there is to learn.
		if dropped > gap*reach(rest) && spreads(rest, rowsForEach) {
			sound = rest
		}
	}
	return sound
}

// isLopsided reports whether a hundredth of some sorted positive values hold nine tenths of their variance.
func isLopsided(sorted []float64) bool {
	top, highest := len(sorted)/100, sorted[len(sorted)-1]
	if top == 0 || sorted[0] <= 0 {
		return false
	}
	var all Moments
	for _, value := range sorted {
		all.Add(value / highest)
	}
	squares := 0.0
	for _, value := range sorted[len(sorted)-top:] {
		squares += math.Pow((value/highest-all.Mean())/all.Scale(len(sorted)), 2)
	}
	return squares > 0.9*float64(len(sorted))
}

// spreads reports whether sorted values still differ without the one in so many at each end.
func spreads(sorted []float64, oneIn int) bool {
	end := int(math.Ceil(float64(len(sorted)) / float64(oneIn)))
	return sorted[end] < sorted[len(sorted)-1-end]
}
