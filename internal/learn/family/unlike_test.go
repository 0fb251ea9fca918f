package family

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// randomShards have two classes and one feature. draw gives a row of a shard.
func randomShards(shards, rows int, draw func(shard int) (class int, feature, target float64)) (all []ShardSums) {
	for shard := range shards {
		s := ShardSums{Rows: rows, Classes: make([]int, 2), Features: make([]FeatureSums, 2)}
		for range rows {
			class, feature, target := draw(shard)
			s.Classes[class]++
			for i, value := range []float64{feature, target} {
				s.Features[i] = FeatureSums{s.Features[i].Count + 1, s.Features[i].Sum + value, s.Features[i].Squares + value*value}
			}
		}
		all = append(all, s)
	}
	return all
}

func TestRandomSamplesAreAlikeHoweverSmall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, shape := range [][2]int{{1, 100}, {2, 200}, {11, 1500}, {400, 3}} {
		require.False(t, AreUnlike(randomShards(shape[0], shape[1], func(int) (int, float64, float64) {
			return random.IntN(2), random.NormFloat64(), 0
		})), shape)
	}
	require.False(t, AreUnlike(randomShards(3, 100, func(int) (int, float64, float64) { return 0, 0.1, 0 })), "constants")
}

func TestShardsDifferByClassFeatureOrTarget(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, draw := range map[string]func(int) (int, float64, float64){
		"class":   func(shard int) (int, float64, float64) { return shard % 2, random.NormFloat64(), 0 },
		"feature": func(shard int) (int, float64, float64) { return random.IntN(2), float64(shard) + random.Float64(), 0 },
		"target": func(shard int) (int, float64, float64) {
			return 0, random.NormFloat64(), float64(shard) + random.NormFloat64()
		},
	} {
		require.True(t, AreUnlike(randomShards(4, 200, draw)), name)
	}
}
