package classic

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic/internal/reference"
)

func tinyWeights() Weights {
	return Weights{Features: 0, Hidden: 1, Classes: 1, V: []float64{-1, 0}, W: []float64{5}}
}

func TestLearnerSumsInOrderAndRoundsTwice(t *testing.T) {
	learner := NewLearner(tinyWeights(), 0.5, 3)
	learner.Add(&ml.Delta{F64: []float64{9, 9, 9}}, 1)
	task := learner.Task(ml.Position{}) // drops the unfinished round
	learner.Add(&ml.Delta{F64: []float64{1, 1e16, 3}}, 1)
	learner.Add(&ml.Delta{F64: []float64{1, 1, 3}}, 1000)
	learner.Add(&ml.Delta{F64: []float64{1, -1e16, 0}}, 1)
	require.True(t, learner.EndRound())
	// Fused, 3·(1/3) − 1 would be −2⁻⁵⁴.
	require.Equal(t, []float64{0, 0}, learner.Weights().V)
	require.Equal(t, []float64{7}, learner.Weights().W)
	require.Equal(t, &Task{Weights: tinyWeights(), Eta: 0.5, Epochs: 3}, task)

	learner.Add(&ml.Delta{F64: []float64{0, 0, math.Inf(1)}}, 1)
	require.False(t, learner.EndRound())
}

func TestLearnerResumesOnlyItsOwnShape(t *testing.T) {
	saved, err := NewLearner(tinyWeights(), 0, 0).MarshalBinary()
	require.NoError(t, err)
	learner := NewLearner(InitialWeights(0, 1, 1), 0, 0)
	require.NoError(t, learner.UnmarshalBinary(saved))
	require.Equal(t, tinyWeights(), learner.Weights())
	require.EqualError(t, NewLearner(InitialWeights(2, 3, 4), 0, 0).UnmarshalBinary(saved),
		"the saved model has 0 features, 1 hidden units and 1 classes, but this one has 2 features, 3 hidden units and 4 classes")
}

func TestErrorRateTakesTheFirstOfEqualScores(t *testing.T) {
	w := InitialWeights(2, 3, 4)
	for i := 0; i < len(w.V); i += 4 {
		w.V[i+3] = w.V[i+1]
	}
	w.V[1], w.V[3] = 9, 9
	shard := shardOf([][]float64{{1, 2, 1}, {3, 4, 1}, {5, 6, 1}, {1, 2, 3}, {1, 2, -1}})
	eachPath(t, func(t *testing.T, p path) { require.Equal(t, 0.4, p.errorRate(t, ml.NewWorkers(1), w, shard)) })
}

func TestErrorRateOnManyThreads(t *testing.T) {
	task, shard := shape{20001, 16, 20, 26}.problem(0)
	learner := NewLearner(task.Weights, 0, 0)
	got, err := learner.ErrorRate(t.Context(), ml.NewWorkers(4), shard)
	require.NoError(t, err)
	require.Equal(t, reference.Load(shard).ErrorRate(task.Weights.V, task.Weights.W), got)

	_, err = learner.ErrorRate(&fuse{t.Context(), 5}, ml.NewWorkers(1), shard)
	require.ErrorIs(t, err, context.Canceled)
	_, err = learner.ErrorRate(t.Context(), ml.NewWorkers(1), NewBlockBuilder(16).Block())
	require.EqualError(t, err, "there are no rows to measure the error on")
}

func TestProbabilities(t *testing.T) {
	// 70 equal units, which is more than one batch: H = 1 + 2·3, and the scores are 1000 and 1000 + ln 3.
	w := Weights{Features: 1, Hidden: 70, Classes: 2, V: make([]float64, 71*2), W: make([]float64, 2*70)}
	floats.AddConst(1, w.W[:70])
	floats.AddConst(2, w.W[70:])
	w.V[0], w.V[1] = 1000, 1000
	for j := range 70 {
		w.V[2*j+3] = math.Log(3) / (70 * 7)
	}
	got := make([]float64, 2)
	w.Probabilities([]float64{3}, got)
	require.InDeltaSlice(t, []float64{0.25, 0.75}, got, 1e-11)
}
