package sweep

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/ml"
)

func TestAClassicTrialCountsAtItsBestRoundAndAnMLPAtItsLast(t *testing.T) {
	result := &coordinator.Result{Progress: coordinator.Progress{Round: 4, Errors: []float64{0.1, 0.2, 0.5, 0.2, 0.3}}}
	for model, want := range map[ml.Kind]score{ml.Classic: {Error: 0.2, Round: 3}, ml.MLP: {Error: 0.3, Round: 4}} {
		f, err := families.Named(model)
		require.NoError(t, err)
		got, err := ranking{by: metric.Main(metric.Classification)}.scoreOf(result, f)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestReportsDoNotMultiplyWithTheTrials(t *testing.T) {
	for trials, want := range map[int]int{143: 143, 1000: 201, 10_000: 201} {
		reports, made := newPace(trials), 0
		for trial := range trials {
			if reports.changed(trial == trials-1) {
				made++
			}
			require.Equal(t, reports.left < reports.every, reports.overdue != nil, "a change that is held back has a deadline")
		}
		require.Equal(t, want, made)
	}
}
