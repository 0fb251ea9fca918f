package mlp

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/ml"
)

// clouds scatters rows around one centre for each class. The centres depend on
// the sizes alone, so another seed gives other rows of the same problem.
func clouds(seed uint64, rows, features, classes int) *Block {
	centres := normals(rand.New(rand.NewPCG(0, 0)), classes*features)
	random := rand.New(rand.NewPCG(seed, 1))
	x, labels := normals(random, rows*features), make([]int32, rows)
	for i := range labels {
		labels[i] = int32(i % classes)
		for j := range features {
			x[i*features+j] = centres[i%classes*features+j] + 0.25*x[i*features+j]
		}
	}
	return NewBlock(features, x, labels)
}

func normals(random *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func run(t testing.TB, task ml.Task, threads int, data ml.Block, shard int) *ml.Delta {
	t.Helper()
	var delta ml.Delta
	require.NoError(t, task.Run(t.Context(), ml.NewWorkers(threads), data, shard, &delta))
	return &delta
}

// trainRounds runs the rounds from first up to end.
func trainRounds(t testing.TB, l *Learner, first, end, threads int, shards ...*Block) {
	t.Helper()
	for round := first; round < end; round++ {
		task := l.Task(ml.Position{Round: round, Step: round, Steps: l.recipe.Rounds})
		for i, shard := range shards {
			l.Add(run(t, task, threads, shard, i), shard.Rows())
		}
		require.True(t, l.EndRound())
	}
}

func train(t testing.TB, r Recipe, classes, threads int, shards ...*Block) *Learner {
	t.Helper()
	var rows []int
	for _, shard := range shards {
		rows = append(rows, shard.Rows())
	}
	features := shards[0].Features()
	l := NewLearner(r.WithDefaults(features, classes, rows), features, classes)
	trainRounds(t, l, 0, l.recipe.Rounds, threads, shards...)
	return l
}

func errorRate(t testing.TB, l *Learner, threads int, data *Block) float64 {
	t.Helper()
	rate, err := l.ErrorRate(t.Context(), ml.NewWorkers(threads), data)
	require.NoError(t, err)
	return rate
}

func state(t testing.TB, l *Learner) []byte {
	t.Helper()
	b, err := l.MarshalBinary()
	require.NoError(t, err)
	return b
}
