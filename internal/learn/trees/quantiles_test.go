package trees

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/family"
)

// binsOf finds a column's bins, and returns each value's.
func binsOf(t *testing.T, values []float64, categorical bool, most int) (Binning, []uint8) {
	var rows []family.Row
	for i, value := range values {
		rows = append(rows, family.Row{Features: []float64{value}, Hash: uint64(i)})
	}
	found, err := findBins(t.Context(), local(1, blockOf(rows, 1)), Settings{Categorical: []bool{categorical}, Bins: most}, len(rows), 1)
	require.NoError(t, err)
	require.True(t, found[0].valid())
	bins := make([]uint8, len(values))
	binValues(&newBinners(found)[0], bins, values, 1)
	for i, value := range values {
		require.Equal(t, naiveBin(found[0], coarsen(value)), bins[i])
	}
	return found[0], bins
}

func TestBinsHoldEqualSharesAtAnyScale(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, draw := range map[string]func() float64{
		"normal": random.NormFloat64, "tiny": func() float64 { return 1e-60 * random.Float64() },
		"far from zero": func() float64 { return -1e12 + random.Float64() },
		"heavy tails":   func() float64 { return math.Exp(30 * random.NormFloat64()) },
	} {
		values := make([]float64, 5000)
		for i := range values {
			values[i] = draw()
		}
		binning, bins := binsOf(t, values, false, 50)
		require.InDelta(t, 48, len(binning.Values), 1, name)
		sizes := make([]int, binning.cells())
		for _, bin := range bins {
			sizes[bin]++
		}
		require.Less(t, slices.Max(sizes), 130, name)
	}
}

func TestEachOfAFewValuesHasItsBinHoweverRare(t *testing.T) {
	values := append([]float64{math.NaN(), -3, -0.1, 0.1, 0.25, 1000, 1001, 1e100}, make([]float64, 3000)...)
	binning, bins := binsOf(t, values, false, 8)
	require.Equal(t, []uint8{0, 1, 2, 4, 5, 6, 7, 8, 3}, bins[:9])
	require.InDelta(t, 1000.5, binning.Values[5], 1e-3)

	binning, _ = binsOf(t, []float64{math.NaN(), math.NaN()}, false, 8)
	require.Empty(t, binning.Values)
}

func TestTheCommonestCategoriesHaveBins(t *testing.T) {
	var values []float64
	for code := range 600 {
		values = append(values, slices.Repeat([]float64{float64(code)}, 1+5*oneIf(code >= 346))...)
	}
	binning, bins := binsOf(t, values, true, 8)
	require.Len(t, binning.Values, 254)
	require.Equal(t, 346.0, binning.Values[0])
	require.Equal(t, []uint8{1, 2}, bins[345:347])
}

func TestAValueBesideAnEdgeKeepsItsBinWhenCoarsened(t *testing.T) {
	for _, near := range []float64{0, 0.1, -0.1, 0.25, 1023.99999, 5e9, 1e-40} {
		edge := sharpen(near)
		require.LessOrEqual(t, coarsen(edge), edge)
		require.Greater(t, coarsen(math.Nextafter(edge, math.Inf(1))), edge)
	}
}
