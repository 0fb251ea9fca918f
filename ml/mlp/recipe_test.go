package mlp

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestWithDefaultsKeepsWhatIsGiven(t *testing.T) {
	given := Recipe{
		Hidden: []int{3}, Rounds: 2, Epochs: 4, Batch: 5, Ensemble: 6, Eta: 7, Seed: 8,
		Momentum: new(0.0), Smoothing: new(0.0), WeightDecay: new(0.0), Noise: new(0.0),
	}
	require.Equal(t, given, given.WithDefaults(10, 3, []int{100, 100}))
}

func TestDefaultsOfTypicalData(t *testing.T) {
	recipe := func(hidden []int, rounds, epochs int, eta, momentum, decay, noise float64) Recipe {
		return Recipe{
			Hidden: hidden, Rounds: rounds, Epochs: epochs, Batch: 32, Ensemble: 1, Eta: eta,
			Momentum: &momentum, Smoothing: new(0.08), WeightDecay: &decay, Noise: &noise,
		}
	}
	narrow, wide, shards := []int{128, 64, 64}, []int{256, 128, 128}, func(n, rows int) []int { return slices.Repeat([]int{rows}, n) }
	require.Equal(t, recipe(narrow, 60, 6, 0.25, 0, 0.015, 0.2), Recipe{}.WithDefaults(4, 3, shards(1, 120)))
	require.Equal(t, recipe(wide, 60, 1, 0.7, 0.83, 9.7e-5, 0.094), Recipe{}.WithDefaults(16, 26, shards(11, 1500)))
	require.Equal(t, recipe(wide, 200, 1, 0.7, 0.9, 1.1e-4, 0.097), Recipe{}.WithDefaults(16, 26, shards(300, 50)))
	require.Equal(t, recipe(wide, 30, 1, 0.7, 0.8, 3e-5, 0.034), Recipe{}.WithDefaults(20, 2, shards(8, 125_000)))
	require.Zero(t, *Recipe{}.WithDefaults(20, 2, []int{1_000_000}).Momentum)
	require.Less(t, *Recipe{}.WithDefaults(20, 2, append(shards(50, 10), 100_000)).Momentum, 0.02, "crumbs are not shards")
}

func TestDefaultsAreAlwaysUsable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		features, classes := rapid.IntRange(1, 100_000).Draw(t, "features"), rapid.IntRange(1, 70_000).Draw(t, "classes")
		rows := slices.Repeat(rapid.SliceOfN(rapid.IntRange(0, 1e8), 0, 5).Draw(t, "rows"), rapid.IntRange(1, 300).Draw(t, "copies"))
		given := Recipe{Batch: rapid.IntRange(0, 70_000).Draw(t, "batch")}
		r := given.WithDefaults(features, classes, rows)
		require.Positive(t, min(r.Rounds, r.Epochs, r.Batch, r.Ensemble, slices.Min(r.Hidden)))
		require.Positive(t, r.Eta)
		for _, share := range []float64{r.Eta, *r.Momentum, *r.Smoothing, *r.WeightDecay, *r.Noise} {
			require.True(t, share >= 0 && share <= 0.9, share)
		}

		given.Rounds = 12345
		longer := given.WithDefaults(features, classes, rows)
		longer.Rounds = r.Rounds
		require.Equal(t, r, longer)
	})
}

func TestShardCount(t *testing.T) {
	for _, c := range []struct{ rows, features, want int }{
		{0, 4, 1}, {150, 4, 1}, {3999, 784, 1}, {4000, 4, 2}, {16_000, 16, 8},
		{1_000_000, 20, 8}, {1_000_000, 784, 32}, {3, 1 << 30, 2},
	} {
		require.Equal(t, c.want, ShardCount(c.rows, c.features), "%+v", c)
	}
}

// The network is small and the job short, to be quick on every kernel; the rates are the defaults.
func TestDefaultRatesLearnAwkwardData(t *testing.T) {
	outliers := clouds(1, 120, 8, 3)
	for row := 0; row < 120; row += 20 {
		outliers.x[8*row+row%7] = 1000
	}
	var crumbs []*Block
	for seed := range uint64(20) {
		crumbs = append(crumbs, clouds(seed, 3, 8, 3))
	}
	for name, c := range map[string]struct {
		classes int
		shards  []*Block
	}{
		"two classes":  {2, []*Block{clouds(1, 100, 4, 2)}},
		"one class":    {1, []*Block{clouds(1, 10, 4, 1)}},
		"many classes": {40, []*Block{clouds(1, 400, 16, 40)}},
		"many columns": {5, []*Block{clouds(1, 40, 784, 5)}},
		"outliers":     {3, []*Block{outliers}},
		"tiny shards":  {3, crumbs},
	} {
		t.Run(name, func(t *testing.T) {
			l := train(t, Recipe{Hidden: []int{16, 16}, Rounds: 12, Epochs: 2}, c.classes, 1, c.shards...)
			require.Less(t, errorRate(t, l, 1, clouds(99, 200, c.shards[0].Features(), c.classes)), 0.05)
		})
	}
}
