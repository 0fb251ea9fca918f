package mlp

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/ml"
)

func TestAGradientAndAStepAreALessonOfOneBatch(t *testing.T) {
	for _, classes := range []int{0, 3} {
		d, x, workers := mixedDesign(classes), mixedRows(1, 700), ml.NewWorkers(1)
		rows := Rows{Count: len(x), Read: func(i int, features []float32) float64 {
			copy(features, x[i])
			return float64(i % 3)
		}}
		d.Dropout = 0.1
		trained, stepped, gradient := d.Start(1, make([]float32, max(1, classes))), d.Start(1, make([]float32, max(1, classes))), make([]float32, d.Weights())
		for step := range 3 {
			lesson := Lesson{Seed: uint64(step), Batch: len(x), From: 0.2, To: 0.4, Eta: 0.01, WeightDecay: 0.5, Averaged: 1}
			require.NoError(t, d.Train(t.Context(), workers, trained, lesson, rows))
			require.NoError(t, d.Gradient(t.Context(), workers, d.Latest(stepped), lesson, rows, gradient))
			d.Step(stepped, lesson, gradient)
		}
		require.NotEqual(t, d.Start(1, make([]float32, max(1, classes))), stepped)
		require.InDeltaSlice(t, trained[:2*d.Weights()], stepped[:2*d.Weights()], 1e-5)
		require.Error(t, d.Gradient(t.Context(), workers, gradient[1:], Lesson{}, rows, gradient))
	}
}
