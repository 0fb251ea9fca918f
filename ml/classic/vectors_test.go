package classic

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/internal/kernel"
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
func shardOf(rows [][]float64) *Block {
	features := len(rows[0]) - 1
	builder := NewBlockBuilder(features)
	for _, row := range rows {
		builder.Append(row[:features], int(row[features]))
	}
	return builder.Block()
}

// letters returns the standard job's shards and its validation rows.
func letters(t testing.TB) (shards []*Block, validation *Block) {
	b, err := os.ReadFile(filepath.Join("..", "..", "dataset", "letters", "letters.csv"))
	require.NoError(t, err)
	var rows [][]float64
	for line := range strings.FieldsSeq(string(b)) {
		var row []float64
		for cell := range strings.SplitSeq(line, ",") {
			v, err := strconv.ParseFloat(cell, 64)
			require.NoError(t, err)
			row = append(row, v)
		}
		rows = append(rows, row)
	}
	for part := range slices.Chunk(rows[:16500], 1500) {
		shards = append(shards, shardOf(part))
	}
	return shards, shardOf(rows[16500:])
}

func TestTasksMatchTheVectors(t *testing.T) {
	eachPath(t, func(t *testing.T, p path) {
		for _, v := range readVectors[[]taskVector](t, "tasks.json") {
			task := &Task{Weights: v.weights(), Eta: v.Eta, Epochs: v.Epochs}
			got := p.run(t, ml.NewWorkers(1), task, shardOf(v.Rows))
			require.InDeltaSlice(t, slices.Concat(append(v.DV, v.DW...)...), got, 1e-12, v.Name)
		}
	})
}

func TestReferenceMatchesTheVectors(t *testing.T) {
	for _, v := range readVectors[[]taskVector](t, "tasks.json") {
		got := byReference(&Task{Weights: v.weights(), Eta: v.Eta, Epochs: v.Epochs}, shardOf(v.Rows))
		require.InDeltaSlice(t, slices.Concat(append(v.DV, v.DW...)...), got, 1e-12, v.Name)
	}
}

func TestStandardJobMatchesTheVectors(t *testing.T) {
	want := readVectors[jobVector](t, "standard-job.json")
	shards, validation := letters(t)
	require.Equal(t, want.After0.weights(), InitialWeights(16, 20, 26))

	eachPath(t, func(t *testing.T, p path) {
		rounds := 25
		// The whole job takes too long on the slowest paths.
		if testing.Short() || !p.shortcut && p.isa == kernel.Go || raceDetector && (p != path{kernel.Chosen(), true} || p.isa == kernel.Go) {
			rounds = 1
		}
		if (raceDetector || testing.Short()) && p.isa == kernel.Go && p.isa != kernel.Chosen() {
			rounds = 0
		}
		workers, learner := ml.NewWorkers(1), NewLearner(InitialWeights(16, 20, 26), 0.0001, 15)
		for round := 0; ; round++ {
			w := learner.Weights()
			require.Equal(t, want.Errors[round], p.errorRate(t, workers, w, validation), "after round %d", round)
			if after, ok := map[int]matrices{1: want.After1, 25: want.After25}[round]; ok {
				require.InDeltaSlice(t, after.weights().V, w.V, 1e-9)
				require.InDeltaSlice(t, after.weights().W, w.W, 1e-9)
			}
			if round == rounds {
				break
			}
			task := learner.Task(ml.Position{Round: round}).(*Task)
			for _, shard := range shards {
				learner.Add(&ml.Delta{F64: p.run(t, workers, task, shard)}, shard.Rows())
			}
			require.True(t, learner.EndRound())
		}
	})
}
