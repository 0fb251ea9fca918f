package classic

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/ml"
)

func readVectors[T any](t testing.TB, name string) (vectors T) {
	b, err := os.ReadFile(filepath.Join("..", "..", "testdata", "vectors", name))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(b, &vectors))
	return vectors
}

type matrices struct{ V, W [][]float64 }

func (m matrices) weights() Weights {
	return Weights{Features: len(m.W) - 1, Hidden: len(m.W[0]), Classes: len(m.V[0]), V: slices.Concat(m.V...), W: slices.Concat(m.W...)}
}

type taskVector struct {
	matrices
	Name   string
	Rows   [][]float64
	Eta    float64
	Epochs int
	DV, DW [][]float64
}

type jobVector struct {
	Errors  []float64
	After0  matrices `json:"after_0"`
	After1  matrices `json:"after_1"`
	After25 matrices `json:"after_25"`
}

// shardOf takes rows that end with their label.
func shardOf(rows [][]float64) *Shard {
	features := len(rows[0]) - 1
	builder := NewShardBuilder(features)
	for _, row := range rows {
		builder.Append(row[:features], int(row[features]))
	}
	return builder.Shard()
}

func TestTasksMatchTheVectors(t *testing.T) {
	for _, v := range readVectors[[]taskVector](t, "tasks.json") {
		task := &Task{Weights: v.weights(), Eta: v.Eta, Epochs: v.Epochs}
		var delta ml.Delta
		require.NoError(t, task.Run(t.Context(), ml.NewWorkers(1), shardOf(v.Rows), 0, &delta))
		require.InDeltaSlice(t, slices.Concat(append(v.DV, v.DW...)...), delta.F64, 1e-9, v.Name)
	}
}

func TestInitialWeightsMatchTheVectors(t *testing.T) {
	require.Equal(t, readVectors[jobVector](t, "standard-job.json").After0.weights(), InitialWeights(16, 20, 26))
}
