package ml_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/ml"
)

func TestDeltaSurvivesItsBinaryForm(t *testing.T) {
	sent := &ml.Delta{F64: []float64{1.5, -math.SmallestNonzeroFloat64}, F32: []float32{3, math.MaxFloat32}}
	encoded, err := sent.AppendBinary(nil)
	require.NoError(t, err)

	got := &ml.Delta{F64: make([]float64, 2), F32: make([]float32, 2)}
	require.NoError(t, got.UnmarshalBinary(encoded))
	require.Equal(t, sent, got)
	require.True(t, got.Finite())
	require.ErrorContains(t, got.UnmarshalBinary(encoded[1:]), "23 bytes where the model needs 24")
}

func TestDeltaFindsNonFiniteValues(t *testing.T) {
	for _, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		require.False(t, (&ml.Delta{F64: []float64{0, v}}).Finite())
		require.False(t, (&ml.Delta{F32: []float32{0, float32(v)}}).Finite())
	}
}
