package mlp

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/ml"
)

// naiveScores is the network in float64, written as its definition reads.
func naiveScores(s shape, weights, x []float64) []float64 {
	for l := range s.layers() {
		in, out := s[l], s[l+1]
		y := slices.Clone(weights[in*out:][:out])
		for j := range y {
			for i := range x {
				y[j] += x[i] * weights[i*out+j]
			}
			if l < s.layers()-1 {
				y[j] = max(0, y[j])
			}
		}
		x, weights = y, weights[(in+1)*out:]
	}
	return x
}

func naiveProbabilities(s shape, weights []float64, features []float32) []float64 {
	x := naiveScores(s, weights, widen(features))
	top, sum := slices.Max(x), 0.0
	for j := range x {
		x[j] = math.Exp(x[j] - top)
		sum += x[j]
	}
	for j := range x {
		x[j] /= sum
	}
	return x
}

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}

// finiteDifferences is the gradient of one row's smoothed cross-entropy.
func finiteDifferences(s shape, weights []float64, features []float32, label int32, smoothing float64) []float64 {
	const h = 1e-6
	lossAt := func(i int, shift float64) float64 {
		defer func(original float64) { weights[i] = original }(weights[i])
		weights[i] += shift
		probabilities := naiveProbabilities(s, weights, features)
		loss := -(1 - smoothing) * math.Log(probabilities[label])
		for _, p := range probabilities {
			loss -= smoothing / float64(len(probabilities)) * math.Log(p)
		}
		return loss
	}
	gradient := make([]float64, len(weights))
	for i := range gradient {
		gradient[i] = (lossAt(i, h) - lossAt(i, -h)) / (2 * h)
	}
	return gradient
}

// naiveStep is the change that one batch of all the rows makes, by finite
// differences. It also counts the rows whose gradient is cut short.
func naiveStep(task *Task, data *Block) (change []float64, limited int) {
	weights, set := widen(task.weights), task.settings
	var shares []float64
	for l, layer := range task.shape.matrices(task.weights) {
		shares = append(shares, slices.Repeat([]float64{float64(task.shape.layerRate(l))}, len(layer.Data))...)
	}
	for _, w := range weights {
		change = append(change, -float64(set.Eta*set.WeightDecay)*w)
	}
	for row := range data.Rows() {
		features, label := data.Row(row)
		gradient, square := finiteDifferences(task.shape, weights, features, label, float64(set.Smoothing)), 0.0
		for i, g := range gradient {
			square += shares[i] * g * g
		}
		scale := min(1, maxGradient/math.Sqrt(square))
		if scale < 1 {
			limited++
		}
		for i, g := range gradient {
			change[i] -= float64(set.Eta) * shares[i] * scale * g / float64(data.Rows())
		}
	}
	return change, limited
}

// steadyTask takes one step at the full rate, from random weights and biases.
func steadyTask(s shape, batch int) *Task {
	weights := normals(rand.New(rand.NewPCG(3, 4)), s.parameters())
	for i := range weights {
		weights[i] *= 0.3
	}
	return &Task{
		settings: settings{Epochs: 1, Batch: uint32(batch), From: 0.3, To: 0.3, Eta: 0.5, Smoothing: 0.1, WeightDecay: 0.01},
		shape:    s,
		weights:  weights,
	}
}

func TestAStepFollowsFiniteDifferences(t *testing.T) {
	for _, c := range []struct {
		shape shape
		rows  int
	}{
		{shape{1, 1, 2}, 1},
		{shape{3, 2}, 5},
		{shape{4, 7, 3}, 33},
		{shape{16, 16, 2}, 3},
		{shape{17, 3, 18}, 4},
		{shape{2, 33, 3, 5, 4}, 6},
		{shape{2, 3, 2}, 300}, // more than one pass holds
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			task, data := steadyTask(c.shape, c.rows), clouds(1, c.rows, c.shape.features(), c.shape.classes())
			want, _ := naiveStep(task, data)
			require.InDeltaSlice(t, want, widen(run(t, task, 1, data, 0).F32), 2e-6)
		})
	}
}

func TestAnOutliersGradientIsCutShort(t *testing.T) {
	task, data := steadyTask(shape{3, 8, 3}, 6), clouds(1, 6, 3, 3)
	for row := range 3 {
		copy(data.x[3*row:], []float32{30, -20, 10})
	}
	want, limited := naiveStep(task, data)
	require.Positive(t, limited)
	require.Less(t, limited, data.Rows())
	require.InDeltaSlice(t, want, widen(run(t, task, 1, data, 0).F32), 1e-5)
}

// At a tiny rate the order of the steps is immaterial, so an epoch must add up
// to the whole gradient however the rows fall into batches.
func TestEveryRowCountsOnceAnEpoch(t *testing.T) {
	const rows, batch, epochs = 37, 8, 2
	s, data := shape{3, 5, 2}, clouds(1, rows, 3, 2)
	whole := steadyTask(s, rows)
	want, _ := naiveStep(whole, data)

	task := steadyTask(s, batch)
	task.settings.Epochs, task.settings.Eta = epochs, 2e-4
	got := widen(run(t, task, 1, data, 0).F32)
	for i := range got {
		got[i] *= float64(whole.settings.Eta/task.settings.Eta) * batch / rows / epochs
	}
	require.InDeltaSlice(t, want, got, 5e-4)
}

func TestNoiseHasTheStatedSize(t *testing.T) {
	const rows, features = 64, 100
	trainer, random := borrowTrainer(shape{features, 2}, rows), newStream(1, forTraining, 0, 0, 0)
	zeros := NewBlock(features, make([]float32, features), []int32{0})
	trainer.gather(zeros.rows(), make([]int32, rows), 0.5, &random)
	var sum, squares float64
	for i := range rows {
		for _, v := range widen(trainer.input.Row(i)[:features]) {
			sum, squares = sum+v, squares+v*v
		}
	}
	require.InDelta(t, 0, sum/(rows*features), 0.03)
	require.InDelta(t, 0.5, math.Sqrt(squares/(rows*features)), 0.03)
	require.NotEqual(t, trainer.input.Row(0), trainer.input.Row(1))
}

func TestADivergedTaskLeavesNothingBehind(t *testing.T) {
	s, data := shape{5, 9, 3}, clouds(1, 21, 5, 3)
	task, wild := steadyTask(s, 8), steadyTask(s, 8)
	want := run(t, task, 1, data, 0)
	for i := range wild.weights {
		wild.weights[i] *= 1e30
	}
	for range 5 { // the pool may drop a trainer
		require.False(t, run(t, wild, 1, data, 0).Finite())
		require.Equal(t, want, run(t, task, 1, data, 0))
	}
}

func TestScratchMemoryDoesNotGrowWithTheBatch(t *testing.T) {
	require.Equal(t, 128, borrowTrainer(shape{4, 8, 2}, math.MaxInt32-15).capacity())
	require.Equal(t, 16, passCapacity(shape{1, 1 << 20, 2}))
}

func TestScheduleWarmsHoldsAndCools(t *testing.T) {
	for at, want := range map[float32][2]float32{0: {0.15, 1}, 0.1: {1, 1}, 0.6: {1, 1}, 0.8: {0.5, 0.65}, 1: {0, 0.3}} {
		eta, noise := schedule(at)
		require.InDeltaSlice(t, want[:], []float32{eta, noise}, 1e-6, "at %v", at)
	}
}

func BenchmarkTask(b *testing.B) {
	for _, s := range []shape{{16, 256, 128, 128, 26}, {784, 256, 128, 128, 10}, {4, 128, 64, 64, 3}, {30, 100, 2}} {
		b.Run(fmt.Sprint(s), func(b *testing.B) {
			data, workers := clouds(1, 1500, s.features(), s.classes()), ml.NewWorkers(1)
			task := NewLearner(Recipe{Hidden: s[1:s.layers()], Epochs: 1}, s.features(), s.classes()).Task(ml.Position{Steps: 1})
			delta := task.NewDelta()
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, task.Run(b.Context(), workers, data, 0, delta))
			}
			// The first layer has no backward product.
			products := 3*s.parameters() - s[0]*s[1]
			b.ReportMetric(2*float64(products*data.Rows()*b.N)/float64(b.Elapsed()), "GFLOP/s")
		})
	}
}
