package mlp

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/ml"
)

func uniformDelta(l *Learner, v float32) *ml.Delta {
	return &ml.Delta{F32: slices.Repeat([]float32{v}, len(l.weights))}
}

func TestRoundsAverageByRowsWithNesterovMomentum(t *testing.T) {
	l := NewLearner(Recipe{Hidden: []int{5}, Momentum: new(0.5)}, 3, 2)
	clear(l.weights)
	task := l.Task(ml.Position{})
	l.Add(uniformDelta(l, 100), 7) // an unfinished round

	for _, want := range []float32{3, 6.5} { // 2 + 2/2, then 2 + 3/2 more
		l.Task(ml.Position{})
		l.Add(uniformDelta(l, 1), 30)
		l.Add(uniformDelta(l, 5), 10)
		require.True(t, l.EndRound())
		require.InDeltaSlice(t, uniformDelta(l, want).F32, l.weights, 1e-6)
	}
	require.Equal(t, uniformDelta(l, 0).F32, task.(*Task).weights, "a task keeps its own weights")
}

func TestEndRoundReportsDivergence(t *testing.T) {
	for _, v := range []float32{float32(math.NaN()), float32(math.Inf(-1)), math.MaxFloat32} {
		l := NewLearner(Recipe{Hidden: []int{2}}, 2, 2)
		delta := uniformDelta(l, 0)
		delta.F32[3] = v
		l.Add(delta, 2)
		require.False(t, l.EndRound())
	}
}

func TestFadingNumbersNeverBecomeSubnormal(t *testing.T) {
	l := NewLearner(Recipe{Hidden: []int{2}, Momentum: new(0.5)}, 2, 2)
	setOnes(l.velocity)
	for range 140 {
		l.Add(uniformDelta(l, 0), 1)
		require.True(t, l.EndRound())
		require.False(t, l.velocity[0] != 0 && l.velocity[0] < 1e-30)
	}
}

func TestTheModelIsTheSameWhateverTheThreadsOrRestarts(t *testing.T) {
	recipe := Recipe{Hidden: []int{10, 7}, Rounds: 4, Epochs: 1, Ensemble: 3, Seed: 5}
	shards := []*Block{clouds(1, 70, 5, 3), clouds(2, 33, 5, 3)}
	want := train(t, recipe, 3, 1, shards...)
	for _, threads := range []int{2, 5} {
		require.Equal(t, state(t, want), state(t, train(t, recipe, 3, threads, shards...)))
	}

	before, after := NewLearner(want.recipe, 5, 3), NewLearner(want.recipe, 5, 3)
	trainRounds(t, before, 0, 2, 1, shards...)
	require.NoError(t, after.UnmarshalBinary(state(t, before)))
	trainRounds(t, after, 2, 4, 1, shards...)
	require.Equal(t, state(t, want), state(t, after))

	recipe.Ensemble = 1
	require.Equal(t, want.Networks()[:1], train(t, recipe, 3, 1, shards...).Networks(), "members train apart")
	require.NotEqual(t, want.Networks()[0], want.Networks()[1])
}

func TestErrorRateCountsWhatThePredictorGetsWrong(t *testing.T) {
	const rows, classes = 300, 4
	l, data := NewLearner(Recipe{Hidden: []int{9}, Ensemble: 2}, 3, classes), clouds(1, rows, 3, classes)
	out := make([]float32, rows*classes)
	NewPredictor(l.Networks()).Probabilities(data.x, rows, out)
	for i := range rows {
		row := out[i*classes:][:classes]
		data.labels[i] = int32(slices.Index(row, slices.Max(row)))
	}
	require.Zero(t, errorRate(t, l, 1, data))

	data.labels[0], data.labels[128], data.labels[rows-1] = -1, classes, (data.labels[rows-1]+1)%classes
	for _, threads := range []int{1, 4} {
		require.Equal(t, 0.01, errorRate(t, l, threads, data))
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := l.ErrorRate(ctx, ml.NewWorkers(1), data)
	require.ErrorIs(t, err, context.Canceled)
	_, err = l.ErrorRate(t.Context(), ml.NewWorkers(1), NewBlock(3, nil, nil))
	require.ErrorContains(t, err, "no rows")
	_, err = l.ErrorRate(t.Context(), ml.NewWorkers(1), clouds(1, 2, 4, 2))
	require.ErrorContains(t, err, "4 features")
}

// BenchmarkRound times the part of a round of 11 shards that is not parallel.
func BenchmarkRound(b *testing.B) {
	l := NewLearner(Recipe{Hidden: []int{256, 128, 128}}, 16, 26)
	delta := uniformDelta(l, 1e-6)
	var encoded []byte
	for b.Loop() {
		encoded, _ = l.Task(ml.Position{Steps: 1}).AppendBinary(encoded[:0])
		_, err := DecodeTask(encoded)
		require.NoError(b, err)
		for range 11 {
			l.Add(delta, 1500)
		}
		l.EndRound()
	}
}
