// Package explain finds out, from labelled rows, how good a model is and what it relies on.
// It knows no family, and the same rows always give the same findings.
package explain

import (
	"context"
	"fmt"

	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/ml"
)

// An Evaluation gathers predicted rows, in memory that does not grow with them. Its scores and
// classes count every row, and the rest of its findings come from samples.
type Evaluation struct {
	model     predict.Model
	threshold *predict.Threshold

	sums       metric.Sums
	tally      *metric.Tally
	unlabelled int
	// features has rows to predict again with a column changed, and outputs has more rows, for curves.
	features, outputs sample
}

// Evaluated is an [Evaluation] that has all its rows, or one that was [Gathered].
type Evaluated interface {
	Rows() int
	Scores() metric.Scores
	Classes() *metric.Report
	Remarks() predict.Remarks
	Importance(context.Context, *ml.Workers) ([]Importance, error)
	Findings(context.Context, *ml.Workers) (*Findings, error)
}

// NewEvaluation is given the threshold that decides the rows' classes, or nil. Without sampled it
// gives only scores, classes and doubts.
func NewEvaluation(m predict.Model, threshold *predict.Threshold, sampled bool) *Evaluation {
	e := &Evaluation{
		model: m, threshold: threshold,
		sums: metric.ForNumbers(m.Schema.Target.Mean, m.Schema.Target.Scale), tally: metric.NewTally(m.Schema.Labels),
	}
	if sampled {
		e.features.most = min(mostPairs, (8<<20)/m.Schema.Features())
		e.outputs.most = min(200_000, (2<<20)/m.Schema.Outputs())
	}
	return e
}

// Add passes over a bad row, and counts one without a label.
func (e *Evaluation) Add(row predict.Row) error {
	switch {
	case row.Fault != nil:
		return nil
	case !row.Labelled:
		e.unlabelled++
		return nil
	case e.model.IsRegression():
		e.sums.AddNumber(row.Outputs[0], row.Target)
	default:
		e.sums.AddDecision(row.Outputs, row.Class, int(row.Target))
		if err := e.tally.Add(row.Actual, e.model.Schema.Labels[row.Class]); err != nil || row.Target < 0 {
			return err
		}
	}
	e.features.add(row.Features, row.Target)
	e.outputs.add(row.Outputs, row.Target)
	return nil
}

// AddBlock predicts and adds the rows of a block in the model's encoding.
func (e *Evaluation) AddBlock(ctx context.Context, workers *ml.Workers, encoding family.Encoding, block ml.Block) error {
	if err := workers.Acquire(ctx); err != nil {
		return err
	}
	defer workers.Release()
	b := newBatch(e.model)
	for first := 0; first < block.Rows() && ctx.Err() == nil; first += b.size {
		targets := make([]float64, min(b.size, block.Rows()-first))
		for i := range targets {
			targets[i] = encoding.Row(block, first+i, e.model.Schema.Target, b.next()).Target
		}
		for i, outputs := range b.predict() {
			if err := e.Add(e.rowOf(b.row(i), outputs, targets[i])); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// UnknownLabel stands for any label that the model lacks, where the label itself is not at hand.
const UnknownLabel = "(not in training)"

// rowOf has only a stand-in for a label that the model lacks, since a block does not keep it.
func (e *Evaluation) rowOf(features, outputs []float64, target float64) predict.Row {
	row := predict.Row{Features: features, Outputs: outputs, Labelled: true, Target: target}
	row.Class, row.Fault = e.model.Likeliest(outputs)
	switch labels := e.model.Schema.Labels; {
	case e.model.IsRegression():
	case target >= 0 && target < float64(len(labels)):
		row.Actual = labels[int(target)]
	default:
		row.Actual, row.Target = UnknownLabel, -1
	}
	return row
}

// Rows is the number of labelled rows. The methods below need at least one.
func (e *Evaluation) Rows() int { return e.sums.Rows }

// Scores has the threshold's positive class, if there is one.
func (e *Evaluation) Scores() metric.Scores {
	return e.sums.ScoresFor(e.model.Schema.Labels, e.positive())
}

func (e *Evaluation) positive() int {
	if e.threshold != nil {
		return e.threshold.Positive
	}
	return e.sums.Rarer()
}

// Classes has a regression's RMSE as its error, and then no classes.
func (e *Evaluation) Classes() *metric.Report {
	report := e.tally.Report()
	report.Error, report.Rows = e.sums.Score(), e.sums.Rows
	return report
}

// Remarks count the rows that could not be scored as usual, and say what to doubt about the scores.
func (e *Evaluation) Remarks() (remarks predict.Remarks) {
	if e.unlabelled > 0 {
		remarks.Notes = append(remarks.Notes, fmt.Sprintf("rows left out for having no label: %d", e.unlabelled))
	}
	if unknown := e.tally.Unknown(); unknown > 0 {
		remarks.Notes = append(remarks.Notes, fmt.Sprintf("rows counted as wrong for a label that the model does not know: %d", unknown))
	}
	never := e.sums.NeverPredicted(func(class int) string { return text.Quote(e.model.Schema.Labels[class]) })
	for _, doubt := range []string{e.sums.TooFew(), e.sums.NoBetter(), never} {
		if doubt != "" {
			remarks.Warnings = append(remarks.Warnings, doubt)
		}
	}
	return remarks
}
