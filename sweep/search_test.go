package sweep

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/ml"
)

func TestAClassicTrialCountsAtItsBestRoundAndAnMLPAtItsLast(t *testing.T) {
	result := &coordinator.Result{Progress: coordinator.Progress{Round: 4, Errors: []float64{0.1, 0.2, 0.5, 0.2, 0.3}}}
	for model, want := range map[ml.Kind]score{ml.Classic: {Error: 0.2, Round: 3}, ml.MLP: {Error: 0.3, Round: 4}} {
		f, err := families.Named(model)
		require.NoError(t, err)
		require.Equal(t, want, scoreOf(result, f))
	}
}
