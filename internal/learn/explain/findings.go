package explain

import (
	"context"
	"slices"

	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/ml"
)

// Findings are all that a report shows.
type Findings struct {
	Model predict.Model
	// Threshold is nil if the likeliest class was predicted.
	Threshold *predict.Threshold
	Scores    metric.Scores
	Classes   *metric.Report
	predict.Remarks

	Importance []Importance
	// ShuffledRows is the size of the sample behind Importance.
	ShuffledRows int
	Effects      []Effect

	// Binned says that the rows were at sites, so that the fields below are drawn from counts in bins.
	Binned bool
	// Sampled is the number of rows behind the fields below, if it is not all of them.
	Sampled int
	// Positive is the one of two classes that Curves, Calibration and Cuts are about. With more
	// classes, the commonest each have their Curves, and the other two are about the confidence.
	Positive    int
	Curves      []Curves
	Calibration []Point
	Cuts        []Cut
	// Predictions sets a regression's predicted numbers, as Y, against the actual ones, in random order.
	Predictions []Point
	// BinWidth is that of the narrowest bins behind Predictions, or 0 if they are exact.
	BinWidth float64
}

// Findings takes a few seconds at most, unless the model is huge and has thousands of columns.
func (e *Evaluation) Findings(ctx context.Context, workers *ml.Workers) (f *Findings, err error) {
	f = e.newFindings()
	f.ShuffledRows = len(e.features.rows)
	inASecond := affordable(e.model)
	if f.Importance, err = e.importance(ctx, workers, importanceSeconds*inASecond); err != nil {
		return nil, err
	}
	if f.Effects, err = e.effects(ctx, workers, f.Importance, inASecond); err != nil {
		return nil, err
	}

	rows := e.outputs.rows
	if len(rows) < e.outputs.seen {
		f.Sampled = len(rows)
	}
	switch {
	case len(rows) == 0:
	case e.model.IsRegression():
		for _, row := range rows {
			f.Predictions = append(f.Predictions, Point{row.target, row.values[0]})
		}
	default:
		e.addClaims(f, func(class int) []claim { return claimsFor(rows, class) }, confidences(rows))
	}
	return f, nil
}

func (e *Evaluation) newFindings() *Findings {
	return &Findings{Model: e.model, Threshold: e.threshold, Scores: e.Scores(), Classes: e.Classes(), Remarks: e.Remarks(), Positive: e.positive()}
}

// curvedClasses are those that get curves.
func (e *Evaluation) curvedClasses() []int {
	if e.model.Schema.Outputs() == 2 {
		return []int{e.positive()}
	}
	return e.commonestClasses()
}

// addClaims is given the claims for any of the curved classes, and those for each row's likeliest.
func (e *Evaluation) addClaims(f *Findings, claimsFor func(class int) []claim, confidences []claim) {
	for _, class := range e.curvedClasses() {
		if curves, ok := curvesOf(claimsFor(class), class); ok {
			f.Curves = append(f.Curves, curves)
		}
	}
	if e.model.Schema.Outputs() == 2 {
		f.addCuts(claimsFor(f.Positive), e.thresholds())
	} else {
		f.addCuts(confidences, []float64{0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99})
	}
}

func (f *Findings) addCuts(claims []claim, thresholds []float64) {
	f.Calibration = calibration(claims)
	for _, threshold := range thresholds {
		f.Cuts = append(f.Cuts, cutAt(claims, threshold))
	}
}

// thresholds reach lower for a rare class, and have the one in use.
func (e *Evaluation) thresholds() []float64 {
	thresholds := []float64{0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}
	if 10*e.sums.Actual[e.positive()] < e.sums.Rows {
		thresholds = append(thresholds, 0.01, 0.02)
	}
	if e.threshold != nil {
		thresholds = append(thresholds, e.threshold.Least)
	}
	slices.Sort(thresholds)
	return slices.Compact(thresholds)
}

func (e *Evaluation) commonestClasses() []int {
	const most = 40
	classes := make([]int, len(e.sums.Actual))
	for class := range classes {
		classes[class] = class
	}
	slices.SortStableFunc(classes, func(a, b int) int { return e.sums.Actual[b] - e.sums.Actual[a] })
	return classes[:min(most, len(classes))]
}
