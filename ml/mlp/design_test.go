package mlp

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/ml"
)

var (
	missing  = float32(math.NaN())
	infinite = float32(math.Inf(1))
)

func mixedDesign(classes int) *Design {
	return &Design{Hidden: []int{17, 5}, Classes: classes, Columns: []Column{
		{Knots: []float32{-2, -1, -0.5, 0, 0.25, 1, 3}, Missing: true},
		{Categories: 3},
		{Knots: []float32{0, 1}},
		{Categories: 11, Missing: true},
		{Knots: []float32{0}, Missing: true},
		{Knots: []float32{-1, 0, 1}},
	}}
}

// mixedRows have cells of every awkward kind among ordinary ones.
func mixedRows(seed uint64, rows int) (x [][]float32) {
	random := rand.New(rand.NewPCG(seed, 5))
	awkward := []float32{missing, -missing, infinite, -infinite, 0, 1, -1, 3, 11, 1e30}
	for range rows {
		row := normals(random, 6)
		row[1], row[3] = float32(random.IntN(3)), float32(random.IntN(11))
		row[random.IntN(6)] = awkward[random.IntN(len(awkward))]
		x = append(x, row)
	}
	return x
}

// naiveInputs is the embedding in float64, with each ramp written out.
func naiveInputs(d *Design, scales, tables []float64, row []float32) (inputs []float64) {
	for c, column := range d.Columns {
		v, knots := float64(row[c]), widen(column.Knots)
		reading := make([]float64, column.Categories+len(knots)+1)
		switch ramp := func(k int) float64 { return min(max((v-knots[k])/(knots[k+1]-knots[k]), 0), 1) }; {
		case math.IsNaN(v) || column.Categories > 0 && (v < 0 || v >= float64(column.Categories)):
			reading[len(reading)-1] = 1
		case column.Categories > 0:
			reading[int(v)] = 1
		default:
			for k := range knots {
				if reading[k] = 1; k > len(knots)/2 {
					reading[k] = ramp(k - 1)
				} else if k < len(knots)/2 {
					reading[k] = 1 - ramp(k)
				}
			}
		}
		for range column.tableCount() {
			sum := 0.0
			for k, share := range reading {
				sum += share * tables[k]
			}
			inputs, tables = append(inputs, scales[c]*sum), tables[len(reading):]
		}
		if z := min(max(v, -1e9), 1e9); math.IsNaN(v) && column.Categories == 0 {
			inputs = append(inputs, 0)
		} else if column.Categories == 0 {
			inputs = append(inputs, scales[c]*z/math.Sqrt(1+z*z/9))
		}
	}
	return inputs
}

func naiveValue(d *Design, weights []float64, row []float32) float64 {
	s := d.layout().shape
	scales := weights[s.parameters():]
	return naiveScores(s, weights, naiveInputs(d, scales, scales[len(d.Columns):], row))[0]
}

func randomState(d *Design) []float32 {
	state := make([]float32, d.StateLength())
	for i, w := range normals(rand.New(rand.NewPCG(6, 7)), d.Weights()) {
		state[i], state[d.Weights()+i] = 0.3*w, 0.3*w
	}
	return state
}

func TestAnEmbeddingIsItsRamps(t *testing.T) {
	d, rows := mixedDesign(0), mixedRows(1, 300)
	state, values := randomState(d), make([]float32, len(rows))
	d.Predictor(state).Values(slices.Concat(rows...), len(rows), values)
	for i, row := range rows {
		require.InDelta(t, naiveValue(d, widen(state[:d.Weights()]), row), values[i], 1e-5, "%v", row)
	}
}

// After one step from rest, Adam's running mean is a tenth of the gradient.
func TestAnEmbeddingsGradientFollowsFiniteDifferences(t *testing.T) {
	d, rows := mixedDesign(0), mixedRows(2, 140) // more than one pass holds
	d.Hidden = []int{3}
	state := randomState(d)
	weights := widen(state[:d.Weights()])
	require.NoError(t, d.Train(t.Context(), ml.NewWorkers(1), state, Lesson{Batch: len(rows)}, Rows{len(rows), func(i int, features []float32) float64 {
		copy(features, rows[i])
		return float64(i % 3)
	}}))
	lossAt := func(at int, shift float64) (loss float64) {
		defer func(original float64) { weights[at] = original }(weights[at])
		weights[at] += shift
		for i, row := range rows {
			loss += math.Pow(naiveValue(d, weights, row)-float64(i%3), 2) / 2
		}
		return loss
	}
	for at, mean := range state[2*d.Weights():][:d.Weights()] {
		require.InDelta(t, (lossAt(at, 1e-6)-lossAt(at, -1e-6))/2e-6, 10*mean, 2e-4, "weight %d", at)
	}
}

func TestDropoutSilencesItsShare(t *testing.T) {
	units, random := newMatrix(100, 128), newStream(1, forTraining, 0, 0, 0)
	for _, share := range []float32{0, 0.1, 0.3} {
		setOnes(units.Data)
		(&dropout{drawsFor(share), &random}).apply(units)
		kept := float32(0)
		for i := range units.Rows {
			kept += dot(units.Row(i), units.Row(i))
		}
		require.InDelta(t, 1-share, kept/(100*128), 0.01)
	}
}

// stripes has a class that flips with narrow bands of a number, with a category, and with a missing cell.
func stripes(rows [][]float32) Rows {
	return Rows{len(rows), func(i int, features []float32) float64 {
		copy(features, rows[i])
		if v := features[0]; (v > 0 && v < 0.25 || math.IsNaN(float64(v))) != (features[3] == 4) {
			return 1
		}
		return 0
	}}
}

func TestADesignLearnsSharpBandsCategoriesAndGaps(t *testing.T) {
	if testing.Short() {
		t.Skip("trains a whole model")
	}
	d := mixedDesign(2)
	d.Hidden, d.Dropout = []int{32, 32}, 0.1
	state, rows := d.Start(1, []float32{0, -1.5}), mixedRows(3, 3000)
	scores := make([]float32, 2*500)
	d.Predictor(state).Values(rows[0], 1, scores)
	require.Equal(t, []float32{0, -1.5}, scores[:2])

	for round := range 12 {
		lesson := Lesson{Seed: uint64(round), Batch: 64, From: float32(round) / 12, To: float32(round+1) / 12, Eta: 0.01, WeightDecay: 0.1, Averaged: 40}
		require.NoError(t, d.Train(t.Context(), ml.NewWorkers(1), state, lesson, stripes(rows)))
	}
	unseen, wrong := mixedRows(4, 500), 0
	d.Predictor(state).Values(slices.Concat(unseen...), len(unseen), scores)
	for i := range unseen {
		if (scores[2*i+1] > scores[2*i]) != (stripes(unseen).Read(i, make([]float32, 6)) == 1) {
			wrong++
		}
	}
	require.Less(t, wrong, 20, "guessing gets 80 wrong")
}

// The unused entries of a table get no gradient, so all their numbers only shrink.
func TestALongLessonLeavesNoSubnormalNumber(t *testing.T) {
	d := &Design{Columns: []Column{{Categories: 9}}, Hidden: []int{2}}
	state := d.Start(1, []float32{0})
	setOnes(state[2*d.Weights():])
	lesson := Lesson{Batch: 1, From: 0.3, To: 0.3, Eta: 0.01, WeightDecay: 5, Averaged: 4}
	require.NoError(t, d.Train(t.Context(), ml.NewWorkers(1), state, lesson, Rows{2000, func(int, []float32) float64 { return 1 }}))
	require.Contains(t, state, float32(0))
	require.False(t, slices.ContainsFunc(state, func(v float32) bool { return v != 0 && math.Abs(float64(v)) < 0x1p-50 }))
}

func TestABadDesignOrLessonIsRefused(t *testing.T) {
	require.NoError(t, mixedDesign(3).Check())
	for message, spoil := range map[string]func(*Design){
		"reads 0 columns": func(d *Design) { d.Columns = nil },
		"hidden layers":   func(d *Design) { d.Hidden[1] = 0 },
		"-1 classes":      func(d *Design) { d.Classes = -1 },
		"dropout of NaN":  func(d *Design) { d.Dropout = missing },
		"column 1 ":       func(d *Design) { d.Columns[0].Knots[2] = 9 },
		"column 2 ":       func(d *Design) { d.Columns[1].Categories = 0 },
		"column 3 ":       func(d *Design) { d.Columns[2].Knots[1] = infinite },
		"column 4 ":       func(d *Design) { d.Columns[3].Knots = []float32{1} },
	} {
		d := mixedDesign(3)
		spoil(d)
		require.ErrorContains(t, d.Check(), message)
	}

	d, rows, workers := mixedDesign(2), stripes(mixedRows(1, 10)), ml.NewWorkers(1)
	state := randomState(d)
	require.ErrorContains(t, d.Train(t.Context(), workers, state, Lesson{Batch: -1}, rows), "batches of 0")
	require.ErrorContains(t, d.Train(t.Context(), workers, state[1:], Lesson{Batch: 1}, rows), "does not fit")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, d.Train(ended, workers, state, Lesson{Batch: 1, Eta: 1}, rows), context.Canceled)
	require.Equal(t, randomState(d), state)
}
