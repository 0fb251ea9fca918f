package classic

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic/internal/reference"
	"github.com/gaggle/gaggle/ml/internal/kernel"
)

// A path forces an instruction set and an order of multiplication.
type path struct {
	isa      kernel.ISA
	shortcut bool
}

func paths() (all []path) {
	for _, isa := range kernel.Supported() {
		all = append(all, path{isa, true}, path{isa, false})
	}
	return all
}

func (p path) String() string {
	if p.shortcut {
		return string(p.isa) + "-shortcut"
	}
	return string(p.isa) + "-plain"
}

func eachPath(t *testing.T, test func(*testing.T, path)) {
	for _, p := range paths() {
		t.Run(p.String(), func(t *testing.T) { test(t, p) })
	}
}

func (p path) plan(w Weights, shard *Block) plan {
	forced := planTraining(p.isa, w, shard)
	forced.shortcut = p.shortcut && signsFitFloat32(shard)
	return forced
}

func (p path) run(t tester, workers *ml.Workers, task *Task, shard *Block) []float64 {
	var delta ml.Delta
	require.NoError(t, task.run(t.Context(), workers, shard, p.plan(task.Weights, shard), &delta))
	return delta.F64
}

func (p path) errorRate(t tester, workers *ml.Workers, w Weights, shard *Block) float64 {
	forced := planScoring(p.isa, w, shard)
	forced.shortcut = p.shortcut
	rate, err := errorRate(t.Context(), workers, w, shard, forced)
	require.NoError(t, err)
	return rate
}

// A tester is a testing.TB or a rapid.T.
type tester interface {
	require.TestingT
	Context() context.Context
}

func byReference(task *Task, shard *Block) []float64 {
	dV, dW := reference.Load(shard).Train(task.Weights.V, task.Weights.W, task.Eta, task.Epochs)
	return slices.Concat(dV, dW)
}

type shape struct{ rows, features, hidden, classes int }

// rowsOf makes rows of small integers, which end with a label that they hint at.
func (s shape) rowsOf(random *rand.Rand) [][]float64 {
	rows := make([][]float64, s.rows)
	for i := range rows {
		label := random.IntN(s.classes)
		rows[i] = make([]float64, s.features+1)
		for j := range s.features {
			rows[i][j] = float64(random.IntN(12) - 5 + (label*31+j*j*label)%5)
		}
		rows[i][s.features] = float64(label)
	}
	return rows
}

// problem is a task that learns, at a rate that keeps it stable, and its shard.
func (s shape) problem(epochs int) (*Task, *Block) {
	task := &Task{Weights: InitialWeights(s.features, s.hidden, s.classes), Eta: 0.05 / float64(s.rows), Epochs: epochs}
	return task, shardOf(s.rowsOf(rand.New(rand.NewPCG(1, 2))))
}
