package mlp

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/ml"
)

// waves has a target that no line fits, with a deviation of about 1.
func waves(seed uint64, rows int) *Block {
	x, targets := normals(rand.New(rand.NewPCG(seed, 2)), 3*rows), make([]float32, rows)
	for i := range targets {
		targets[i] = float32(math.Sin(2*float64(x[3*i]))) + 0.7*x[3*i+1]*x[3*i+2]
	}
	return NewRegressionBlock(3, x, targets)
}

func TestARegressionLearnsWithItsDefaults(t *testing.T) {
	if testing.Short() {
		t.Skip("trains a whole model")
	}
	l := NewRegressionLearner(Recipe{Ensemble: 2}.WithRegressionDefaults(3, []int{500, 500}), 3)
	trainRounds(t, l, 0, l.recipe.Rounds, 2, waves(1, 500), waves(2, 500))
	unseen := waves(3, 300)
	rmse := errorRate(t, l, 2, unseen)
	require.Less(t, rmse, 0.25)

	values, squares := make([]float32, unseen.Rows()), 0.0
	NewPredictor(l.Networks()).Values(unseen.x, unseen.Rows(), values)
	for i, target := range unseen.Targets() {
		squares += math.Pow(float64(values[i]-target), 2)
	}
	require.InDelta(t, rmse, math.Sqrt(squares/300), 1e-6)
}

func TestALinearRegressionStepsDownItsGradient(t *testing.T) {
	task := &Task{
		settings: settings{Epochs: 1, Batch: 1, From: 0.3, To: 0.3, Eta: 0.1},
		loss:     squaredError, shape: shape{1, 1}, weights: []float32{2, 1},
	}
	// The output is 2·0.5 + 1, which is 3 above the target, and the first layer has twice the rate.
	change := run(t, task, 1, NewRegressionBlock(1, []float32{0.5}, []float32{-1}), 0).F32
	require.InDeltaSlice(t, []float32{-0.3, -0.6}, change, 1e-6)
}

func TestTheFormsOfARegressionHaveTheirOwnVersion(t *testing.T) {
	data, l := waves(1, 5), NewRegressionLearner(Recipe{Hidden: []int{4}}, 3)
	task := l.Task(ml.Position{Steps: 1}).(*Task)
	for _, form := range [][]byte{encodeExamples(t, data), encodeTask(t, task), state(t, l)} {
		require.EqualValues(t, 2, form[0])
	}
	read, err := readExamples(encodeExamples(t, data))
	require.NoError(t, err)
	require.Equal(t, data, read)
	decoded, err := DecodeTask(encodeTask(t, task))
	require.NoError(t, err)
	require.Equal(t, task, decoded)
	require.NoError(t, l.UnmarshalBinary(state(t, l)))

	_, err = readExamples(patched(encodeExamples(t, data), 16+4*15, nanBits))
	require.ErrorContains(t, err, "not finite")
	require.ErrorContains(t, NewLearner(Recipe{Hidden: []int{4}}, 3, 1).UnmarshalBinary(state(t, l)), "for a classification")
	err = task.Run(t.Context(), ml.NewWorkers(1), clouds(1, 5, 3, 1), 0, new(ml.Delta))
	require.ErrorContains(t, err, "the rows are for a classification, and the model is for a regression")
}
