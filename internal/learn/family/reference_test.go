package family_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
	"github.com/gaggle/gaggle/ml/mlp"
)

const features, classes, rows = 6, 4, 300

func blocks(seed uint64) (*classic.Block, *mlp.Block) {
	random, builder := rand.New(rand.NewPCG(seed, 0)), classic.NewBlockBuilder(features)
	var x []float32
	var labels []int32
	for range rows {
		row, class := make([]float64, features), random.IntN(classes)
		for i := range row {
			row[i] = float64(random.IntN(8) + class*(i%3))
			x = append(x, float32(row[i]-5)/3)
		}
		builder.Append(row, class)
		labels = append(labels, int32(class))
	}
	return builder.Block(), mlp.NewBlock(features, x, labels)
}

func recompute(t *testing.T, task ml.Task, block ml.Block) *family.Reference {
	reference, err := family.Recompute(t.Context(), family.NewDeltaTask(task), ml.NewWorkers(1), block, 0)
	require.NoError(t, err)
	return reference
}

func agrees(t *testing.T, reference *family.Reference, answer family.Answer) bool {
	agree, err := reference.Agree(reference.Answer, answer)
	require.NoError(t, err)
	return agree
}

func scaled(answer family.Answer, by float64) *ml.Delta {
	delta := &ml.Delta{F64: slices.Clone(answer.(*ml.Delta).F64), F32: slices.Clone(answer.(*ml.Delta).F32)}
	for i := range delta.F64 {
		delta.F64[i] *= by
	}
	for i := range delta.F32 {
		delta.F32[i] *= float32(by)
	}
	return delta
}

func TestAClassicAnswerMayDifferOnlyByRounding(t *testing.T) {
	block, _ := blocks(1)
	other, _ := blocks(2)
	task := &classic.Task{Weights: classic.InitialWeights(features, 5, classes), Eta: 3e-4, Epochs: 15}
	reference := recompute(t, task, block)
	require.True(t, agrees(t, reference, scaled(reference.Answer, 1+1e-13)))
	for _, by := range []float64{0, -1, 1 + 1e-6, 1e200} {
		require.False(t, agrees(t, reference, scaled(reference.Answer, by)), by)
	}
	require.False(t, agrees(t, reference, recompute(t, task, other).Answer))
}

func TestAnEarlyStopThatFlipsOnALastBitIsRounding(t *testing.T) {
	block, _ := blocks(1)
	at := func(eta float64, epochs int) *family.Reference {
		return recompute(t, &classic.Task{Weights: classic.InitialWeights(features, 5, classes), Eta: eta, Epochs: epochs}, block)
	}
	stopsAtOnce := func(eta float64) bool {
		same, err := family.Identical(at(eta, 1).Answer, at(eta, 15).Answer)
		require.NoError(t, err)
		return same
	}
	stops, goesOn := 1e-9, 1e-2
	for math.Nextafter(stops, 1) < goesOn {
		if middle := (stops + goesOn) / 2; stopsAtOnce(middle) {
			stops = middle
		} else {
			goesOn = middle
		}
	}
	short, long := at(stops, 15), at(goesOn, 15)
	require.True(t, stopsAtOnce(stops) && !stopsAtOnce(goesOn))
	require.True(t, agrees(t, short, long.Answer))
	require.True(t, agrees(t, long, short.Answer))
	require.False(t, agrees(t, at(stops/2, 15), at(stops/2, 0).Answer))
}

func TestAnMLPMayMagnifyRoundingButNotIntoNonsense(t *testing.T) {
	for seed := range uint64(10) {
		_, block := blocks(seed)
		recipe := mlp.Recipe{Hidden: []int{32}, Rounds: 3, Epochs: 20}.WithDefaults(features, classes, []int{rows})
		task := mlp.NewLearner(recipe, features, classes).Task(ml.Position{Steps: 3}).(*mlp.Task)
		reference := recompute(t, task, block)
		random := rand.New(rand.NewPCG(seed, 1))
		rounded := task.From(func(weights *ml.Delta) {
			for i, w := range weights.F32 {
				weights.F32[i] = w * (1 + 1e-6*float32(random.NormFloat64()))
			}
		})
		require.True(t, agrees(t, reference, recompute(t, rounded, block).Answer), seed)
		for _, by := range []float64{0, -1, 10} {
			require.False(t, agrees(t, reference, scaled(reference.Answer, by)), "seed %d, times %v", seed, by)
		}
	}
}
