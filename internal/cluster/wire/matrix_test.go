package wire_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/wire"
)

func TestRowsCutsAMatrixToItsShape(t *testing.T) {
	values := []float64{1, 2, 3, 4, 5, 6}
	lists := wire.Rows(values, 3)
	require.Equal(t, [][]float64{{1, 2, 3}, {4, 5, 6}}, lists)
	rows, cols, err := wire.Shape(lists)
	require.NoError(t, err)
	require.Equal(t, [2]int{2, 3}, [2]int{rows, cols})
}

func TestEmptyAndRaggedMatricesAreRefused(t *testing.T) {
	for _, empty := range [][][]float64{nil, {{}, {}}} {
		_, _, err := wire.Shape(empty)
		require.ErrorContains(t, err, "empty")
	}
	_, _, err := wire.Shape([][]float64{{1, 2}, {3}})
	require.ErrorContains(t, err, "row 1 has 1 values and row 0 has 2")
}

func TestParseFieldOrder(t *testing.T) {
	for text, want := range map[string]wire.FieldOrder{"": wire.OrderUnknown, "auto": wire.OrderUnknown, "vw": wire.OrderVW, "WV": wire.OrderWV} {
		got, err := wire.ParseFieldOrder(text)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	_, err := wire.ParseFieldOrder("vv")
	require.ErrorContains(t, err, `"vv"`)
}
