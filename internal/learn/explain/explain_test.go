package explain

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/npz"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/ml"
)

// A formula stands in for trained weights, so that the right findings can be worked out by hand.
type formula struct {
	outputs     int
	of          func(features, out []float64)
	predictions atomic.Int64
}

func (*formula) Kind() ml.Kind     { return "formula" }
func (f *formula) Outputs() int    { return f.outputs }
func (*formula) Manifest() any     { return nil }
func (*formula) Store(*npz.Writer) {}

func (f *formula) Predict(features []float64, rows int, out []float64) {
	f.predictions.Add(int64(rows))
	for row := range rows {
		f.of(features[row*len(features)/rows:], out[row*f.outputs:])
	}
}

// evaluate has columns of normal numbers, but the first rises through the rows, as in a sorted file.
func evaluate(t *testing.T, weights *formula, columns, rows int, target func(*rand.Rand, []float64) float64) *Evaluation {
	schema := &table.Schema{Task: table.Regression, Target: table.Target{Scale: 10}}
	if weights.outputs == 2 {
		schema = &table.Schema{Labels: []string{"no", "yes"}}
	}
	for i := range columns {
		schema.Columns = append(schema.Columns, table.Column{Name: fmt.Sprint("c", i), Position: i + 1, Mean: 100, Scale: 5})
	}
	e, random := NewEvaluation(predict.Model{Schema: schema, Weights: weights}, nil, true), rand.New(rand.NewPCG(1, 2))
	features, outputs := make([]float64, columns), make([]float64, weights.outputs)
	for row := range rows {
		for i := range features {
			features[i] = random.NormFloat64()
		}
		features[0] = math.Sqrt(12) * (float64(row)/float64(rows) - 0.5)
		weights.of(features, outputs)
		require.NoError(t, e.Add(e.rowOf(features, outputs, target(random, outputs))))
	}
	return e
}

func exactly(_ *rand.Rand, outputs []float64) float64 { return outputs[0] }

func TestALinearModelHasTheImportanceAndEffectsOfItsSlopes(t *testing.T) {
	weights := &formula{outputs: 1, of: func(x, out []float64) { out[0] = 3*x[0] - 7*x[2] }}
	e := evaluate(t, weights, 3, 12_000, exactly)
	f, err := e.Findings(t.Context(), ml.NewWorkers(3))
	require.NoError(t, err)
	require.Equal(t, mostPairs, f.ShuffledRows)

	// Two draws of deviation 1 differ by √2.
	require.Equal(t, []string{"c2", "c0", "c1"}, []string{f.Importance[0].Column, f.Importance[1].Column, f.Importance[2].Column})
	require.InEpsilon(t, 7*math.Sqrt2, f.Importance[0].Loss, 0.03)
	require.InEpsilon(t, 3*math.Sqrt2, f.Importance[1].Loss, 0.03)
	require.Zero(t, f.Importance[2].Loss)

	require.Len(t, f.Effects, 2)
	first, last := f.Effects[0].Levels[0], f.Effects[0].Levels[mostLevels-1]
	require.InDelta(t, 100-5*2.33, first.Value, 0.5, "the first percentile, in the user's unit")
	require.InEpsilon(t, -7.0/5, (last.Outputs[0]-first.Outputs[0])/(last.Value-first.Value), 1e-9)

	alone, err := e.Importance(t.Context(), ml.NewWorkers(1))
	require.NoError(t, err)
	require.Equal(t, f.Importance, alone)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = e.Findings(ended, ml.NewWorkers(1))
	require.ErrorIs(t, err, context.Canceled)
}

func TestAWideTableKeepsToItsBudgetAndFindsARareColumn(t *testing.T) {
	const columns, budget = 300, 24_000
	weights := &formula{outputs: 1, of: func(x, out []float64) { out[0] = 2*x[17] + x[250] + 30*x[99] }}
	e := evaluate(t, weights, columns, 1000, exactly)
	for i, row := range e.features.rows {
		if row.values[99] = 0; i%100 == 70 {
			row.values[99] = 1
		}
		outputs := []float64{0}
		weights.of(row.values, outputs)
		e.features.rows[i].target = outputs[0]
	}
	ranked, err := e.importance(t.Context(), ml.NewWorkers(2), budget)
	require.NoError(t, err)
	require.Len(t, ranked, columns)
	require.Equal(t, []string{"c99", "c17", "c250"}, []string{ranked[0].Column, ranked[1].Column, ranked[2].Column})
	require.LessOrEqual(t, weights.predictions.Load(), int64(budget+1000))
}

func TestCurvesAndCutsAgreeWithTheScores(t *testing.T) {
	weights := &formula{outputs: 2, of: func(x, out []float64) {
		out[1] = 1 / (1 + math.Exp(1-math.Round(4*x[1])/2)) // Rounding makes ties.
		out[0] = 1 - out[1]
	}}
	f, err := evaluate(t, weights, 2, 5000, func(random *rand.Rand, p []float64) float64 {
		return math.Floor(p[1] + random.Float64())
	}).Findings(t.Context(), ml.NewWorkers(1))
	require.NoError(t, err)

	require.InDelta(t, *f.Scores.Metrics.AUC, f.Curves[0].AUC, 1e-12)
	require.Equal(t, Point{1, 1}, f.Curves[0].ROC[len(f.Curves[0].ROC)-1])
	for _, point := range f.Calibration {
		require.InDelta(t, point.X, point.Y, 0.06)
	}
	// A probability of exactly 0.5 reaches that threshold, while the likeliest class is then the first.
	cut, yes := f.Cuts[6], f.Classes.Classes[1]
	require.Equal(t, 0.6, cut.Threshold)
	require.Equal(t, Cut{0.6, yes.Correct, yes.Predicted - yes.Correct, yes.Rows - yes.Correct, f.Classes.Classes[0].Correct}, cut)
	require.Greater(t, f.Cuts[5].Hits, cut.Hits)
}
