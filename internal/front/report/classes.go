package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/learn/explain"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/predict"
)

// classes is the part of a page that only a classification has.
type classes struct {
	// Positive is "" unless there are two classes.
	Positive string
	Matrix   []matrixRow
	// LeftOff counts the classes that the matrix has no room for.
	LeftOff int
	// Dense asks for small cells, and Turned for upright labels above them.
	Dense, Turned bool

	ROC, PrecisionRecall, Calibration *chart
	// Keys name the curves that have a colour, and Grey says that there are others.
	Keys []key
	Grey bool
	Cuts []cut
}

type matrixRow struct {
	Label, Precision, Recall string
	Rows                     int
	Cells                    []cell
}

// A cell's Shade is from 0 to 4.
type cell struct {
	Count, Shade int
	Right        bool
}

type cut struct {
	explain.Cut
	InUse, Best bool
}

func describeClasses(f *explain.Findings) *classes {
	c := new(classes)
	if labels := f.Model.Schema.Labels; len(labels) == 2 {
		c.Positive = labels[f.Positive]
	}
	c.addMatrix(f.Classes)
	if len(f.Curves) > 0 {
		c.addCurves(f)
	}
	if len(f.Cuts) == 0 {
		return c
	}
	c.Calibration = newChart(square, shares("probability given"), shares("how often it was so"))
	c.Calibration.diagonal()
	c.Calibration.line("line s0", f.Calibration...)
	c.Calibration.dots("dots s0", f.Calibration...)

	inUse := predict.DefaultThreshold
	if f.Threshold != nil {
		inUse = f.Threshold.Least
	}
	best := slices.MaxFunc(f.Cuts, func(a, b explain.Cut) int { return cmp.Compare(a.F1(), b.F1()) })
	for _, found := range f.Cuts {
		c.Cuts = append(c.Cuts, cut{found, found.Threshold == inUse, found == best && best.Hits > 0})
	}
	return c
}

// addMatrix keeps the classes with most mistakes, in their own order.
func (c *classes) addMatrix(report *metric.Report) {
	const most, roomy, short = 30, 6, 2
	mistakes := func(class metric.Class) int { return class.Rows + class.Predicted - 2*class.Correct }
	worst := slices.SortedStableFunc(slices.Values(report.Classes), func(a, b metric.Class) int { return mistakes(b) - mistakes(a) })
	worst = worst[:min(most, len(worst))]
	shown := slices.DeleteFunc(slices.Clone(report.Classes), func(class metric.Class) bool { return !slices.Contains(worst, class) })
	c.LeftOff, c.Dense = len(report.Classes)-len(shown), len(shown) > roomy
	c.Turned = c.Dense && slices.ContainsFunc(shown, func(class metric.Class) bool { return len(class.Label) > short })

	share := func(value *float64) string {
		if value == nil {
			return none
		}
		return percent(*value)
	}
	for _, actual := range shown {
		row := matrixRow{Label: actual.Label, Precision: share(actual.Precision), Recall: share(actual.Recall), Rows: actual.Rows}
		for _, predicted := range shown {
			rows := report.Count(actual.Label, predicted.Label)
			// The root keeps the few rows of a common mistake visible.
			shade := math.Ceil(4 * math.Sqrt(float64(rows)/float64(max(1, actual.Rows))))
			row.Cells = append(row.Cells, cell{rows, int(shade), actual.Label == predicted.Label})
		}
		c.Matrix = append(c.Matrix, row)
	}
}

// addCurves gives colours to the classes that are hardest to tell from the rest.
func (c *classes) addCurves(f *explain.Findings) {
	c.ROC = newChart(square, shares("false alarms among the rest"), shares("recall"))
	c.PrecisionRecall = newChart(square, shares("recall"), shares("precision"))
	c.ROC.diagonal()
	if share := f.Curves[0].Share; c.Positive != "" {
		c.PrecisionRecall.line("guide", explain.Point{Y: share}, explain.Point{X: 1, Y: share})
	}
	hardest := slices.SortedStableFunc(slices.Values(f.Curves), func(a, b explain.Curves) int { return cmp.Compare(a.AUC, b.AUC) })
	if len(hardest) <= colours {
		slices.SortFunc(hardest, func(a, b explain.Curves) int { return a.Class - b.Class })
	}
	for series, curves := range slices.Backward(hardest) {
		class := "faint"
		if series >= colours {
			c.Grey = true
		} else if class = "line " + colour(series); c.Positive == "" {
			c.Keys = slices.Insert(c.Keys, 0, key{colour(series), f.Model.Schema.Labels[curves.Class]})
		}
		c.ROC.line(class, curves.ROC...)
		c.PrecisionRecall.line(class, curves.PrecisionRecall...)
	}
}
