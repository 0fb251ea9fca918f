package explain

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/ml"
)

var errMalformed = errors.New("malformed")

// siteRows has a large site, a smaller one, one with a single row and one with none.
var siteRows = []int{700, 299, 1, 0}

// spreadOut evaluates the same rows once pooled and once at sites. With 1 output the model predicts a number.
func spreadOut(t *testing.T, outputs int) (pooled *Evaluation, sites []*Evaluation) {
	schema := &table.Schema{Task: table.Regression, Target: table.Target{Mean: 1, Scale: 2}}
	if outputs > 1 {
		schema = &table.Schema{Labels: []string{"a", "b", "c"}[:outputs]}
	}
	for i := range 3 {
		schema.Columns = append(schema.Columns, table.Column{Name: fmt.Sprint("c", i), Position: i + 1, Mean: 100, Scale: 5})
	}
	weights := &formula{outputs: outputs, of: func(x, out []float64) {
		if out[0] = 1 + x[0] - 2*x[2]; outputs > 1 {
			out[0] = 1 / (1 + math.Exp(out[0]))
			out[outputs-1] = (1 - out[0]) / (1 + math.Exp(x[0]))
			out[1] = 1 - out[0] - float64(outputs-2)*out[outputs-1]
		}
	}}
	m, random := predict.Model{Schema: schema, Weights: weights}, rand.New(rand.NewPCG(3, 4))
	pooled = NewEvaluation(m, nil, true)
	for _, rows := range siteRows {
		site := NewEvaluation(m, nil, true)
		for range rows {
			features, out := []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}, make([]float64, outputs)
			weights.of(features, out)
			target := out[0] + random.NormFloat64()/2
			if outputs > 1 {
				target = 0
				for draw := random.Float64() - out[0]; draw > 0; draw -= out[int(target)] {
					target++
				}
			}
			require.NoError(t, site.Add(site.rowOf(features, out, target)))
			require.NoError(t, pooled.Add(pooled.rowOf(features, out, target)))
		}
		sites = append(sites, site)
	}
	return pooled, sites
}

// gather lets spoil change each answer on its way.
func gather(ctx context.Context, sites []*Evaluation, spoil func(*Binned)) (*Findings, error) {
	g, err := Gather(ctx, sites[0].model, nil, []string{"large", "small", "single", "empty"}, func(ctx context.Context, r Request, fold func(int, *Binned) bool) error {
		for i, site := range sites {
			b, err := site.Binned(ctx, ml.NewWorkers(1), r)
			if err != nil {
				return err
			}
			if spoil(b); !fold(i, b) {
				return errMalformed
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return g.Findings(ctx, nil)
}

func TestGatheredFindingsAreThoseOfThePooledRows(t *testing.T) {
	for name, outputs := range map[string]int{"numbers": 1, "two classes": 2, "three classes": 3} {
		t.Run(name, func(t *testing.T) {
			pooled, sites := spreadOut(t, outputs)
			want, err := pooled.Findings(t.Context(), ml.NewWorkers(1))
			require.NoError(t, err)
			got, err := gather(t.Context(), sites, func(*Binned) {})
			require.NoError(t, err)

			assert.True(t, got.Binned)
			assertSameScores(t, want.Scores.Metrics, got.Scores.Metrics)
			assertSameScores(t, want.Scores.Baseline, got.Scores.Baseline)
			for i, site := range got.Scores.Sites[:2] {
				assert.Equal(t, siteRows[i], site.ValidationRows)
				assertSameScores(t, sites[i].sums.ScoresFor(pooled.model.Schema.Labels, want.Positive).Metrics, site.Metrics)
			}
			assert.Equal(t, metric.SiteScores{ID: "empty"}, got.Scores.Sites[3])
			assert.Equal(t, want.Classes.Classes, got.Classes.Classes)
			assert.Equal(t, want.Classes.Confusions, got.Classes.Confusions)
			assert.Equal(t, want.Cuts, got.Cuts, "the thresholds lie on the edges of bins")
			assert.Equal(t, want.ShuffledRows, got.ShuffledRows)
			assertCloseCharts(t, want, got)
			assertCloseColumns(t, pooled, want, got)
		})
	}
}

// assertSameScores allows for the order of additions, and for the bins of the scores that rank rows.
func assertSameScores(t *testing.T, want, got metric.Values) {
	t.Helper()
	for _, m := range metric.Metrics() {
		tolerance := 1e-12
		if m.Name == "auc" || m.Name == "average_precision" {
			tolerance = 1e-3
		}
		if m.Of(want) == nil {
			assert.Nil(t, m.Of(got), m.Name)
		} else if assert.NotNil(t, m.Of(got), m.Name) {
			assert.InDelta(t, *m.Of(want), *m.Of(got), tolerance, m.Name)
		}
	}
}

func assertCloseCharts(t *testing.T, want, got *Findings) {
	t.Helper()
	require.Len(t, got.Curves, len(want.Curves))
	for i, curves := range want.Curves {
		assert.Equal(t, curves.Class, got.Curves[i].Class)
		assert.Equal(t, curves.Share, got.Curves[i].Share)
		assert.InDelta(t, curves.AUC, got.Curves[i].AUC, 1e-3)
	}
	require.Len(t, got.Calibration, len(want.Calibration))
	for i, point := range want.Calibration {
		assert.InDelta(t, point.X, got.Calibration[i].X, 1e-3)
		assert.Equal(t, point.Y, got.Calibration[i].Y)
	}
	require.Len(t, got.Predictions, len(want.Predictions))
	for _, coordinate := range []func(Point) float64{func(p Point) float64 { return p.X }, func(p Point) float64 { return p.Y }} {
		sorted := func(points []Point) (values []float64) {
			for _, point := range points {
				values = append(values, coordinate(point))
			}
			return slices.Sorted(slices.Values(values))
		}
		binned := sorted(got.Predictions)
		for i, exact := range sorted(want.Predictions) {
			widening := math.Hypot(1, want.Model.Schema.Target.Standardised(exact))
			require.InDelta(t, exact, binned[i], 0.51*got.BinWidth*widening)
		}
	}
}

func assertCloseColumns(t *testing.T, pooled *Evaluation, want, got *Findings) {
	t.Helper()
	require.Len(t, got.Importance, 3)
	for i, column := range want.Importance {
		assert.Equal(t, column.Column, got.Importance[i].Column)
		assert.InDelta(t, column.Loss, got.Importance[i].Loss, 0.05*column.Loss, column.Column)
	}
	require.Len(t, got.Effects, 2)
	for i, effect := range got.Effects {
		exact := want.Effects[i]
		require.Equal(t, exact.Column, effect.Column)
		assert.InDelta(t, exact.Levels[0].Value, effect.Levels[0].Value, valueStep(effect.Column))
		assert.InDelta(t, exact.Levels[len(exact.Levels)-1].Value, effect.Levels[len(effect.Levels)-1].Value, valueStep(effect.Column))
		// The levels differ by up to a bin, but the mean prediction at a level is a sum.
		for _, level := range effect.Levels {
			same := Level{features: level.features}
			same.measure(pooled.features.rows, effect.Column.Position-1, newBatch(pooled.model))
			assert.InDeltaSlice(t, same.Outputs, level.Outputs, 1e-9)
		}
	}
}

func TestMalformedBinsAreRefused(t *testing.T) {
	_, sites := spreadOut(t, 2)
	for name, spoil := range map[string]func(*Binned){
		"a loss that is no number":  func(b *Binned) { b.Sums.Loss = math.NaN() },
		"an unknown class":          func(b *Binned) { b.Confusions = append(b.Confusions, Bin{0, 2, 1}) },
		"a column too many":         func(b *Binned) { b.Rises = append(b.Rises, Rise{}) },
		"no claims":                 func(b *Binned) { b.Claims = nil },
		"a bin of fewer than none":  func(b *Binned) { b.Pairs = []Bin{{Rows: -1}} },
		"levels that were not used": func(b *Binned) { b.Outputs = nil },
	} {
		_, err := gather(t.Context(), sites, spoil)
		assert.ErrorIs(t, err, errMalformed, name)
	}
}
