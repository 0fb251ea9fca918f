package family

import (
	"math"

	"github.com/gaggle/gaggle/ml"
)

// ShardSums show whether shards are alike.
type ShardSums struct {
	// Rows is the size of the sample that the rest is about.
	Rows    int
	Classes []int
	// Features has an entry for each, and one more for the target of a regression.
	Features []FeatureSums
}

// FeatureSums leave out missing values.
type FeatureSums struct{ Count, Sum, Squares float64 }

// SumShard looks at evenly spaced rows of a block of this encoding.
func (e Encoding) SumShard(block ml.Block, classes int, target Target) ShardSums {
	const mostRows, mostValues = 2000, 1 << 20
	features := make([]float64, block.Features()+1)
	s := ShardSums{Rows: min(block.Rows(), mostRows, max(100, mostValues/len(features))), Classes: make([]int, classes), Features: make([]FeatureSums, len(features))}
	for i := range s.Rows {
		row := e.Row(block, i*block.Rows()/s.Rows, target, features[:block.Features()])
		if target.IsNumber() {
			features[block.Features()] = target.Standardised(row.Target)
		} else if row.Target >= 0 && row.Target < float64(classes) {
			s.Classes[int(row.Target)]++
		}
		for feature, value := range features {
			if sums := &s.Features[feature]; !math.IsNaN(value) {
				*sums = FeatureSums{sums.Count + 1, sums.Sum + value, sums.Squares + float64(value*value)}
			}
		}
	}
	return s
}

// AreUnlike reports whether knowing a row's shard says much about its class, its target or any one
// feature, beyond what chance gives in shards of these sizes.
func AreUnlike(shards []ShardSums) bool {
	const ofLabel, ofFeature = 0.1, 0.4
	if len(shards) < 2 {
		return false
	}
	last := len(shards[0].Features) - 1
	for feature := range last {
		if between, all := variances(shards, func(s ShardSums) FeatureSums { return s.Features[feature] }); between > ofFeature*all {
			return true
		}
	}
	between, all := variances(shards, func(s ShardSums) FeatureSums { return s.Features[last] })
	for class := range shards[0].Classes {
		b, a := variances(shards, func(s ShardSums) FeatureSums {
			return FeatureSums{float64(s.Rows), float64(s.Classes[class]), float64(s.Classes[class])}
		})
		between, all = between+b, all+a
	}
	return between > ofLabel*all
}

// variances are sums of squares: of the values, and of their shards' means less what chance gives.
func variances(shards []ShardSums, sumsOf func(ShardSums) FeatureSums) (between, all float64) {
	var total FeatureSums
	filled := 0.0
	for _, shard := range shards {
		if s := sumsOf(shard); s.Count > 0 {
			total, between, filled = FeatureSums{total.Count + s.Count, total.Sum + s.Sum, total.Squares + s.Squares}, between+s.Sum*s.Sum/s.Count, filled+1
		}
	}
	common := total.Sum * total.Sum / total.Count
	// What is left of a constant is rounding.
	if all = total.Squares - common; !(all > 1e-9*total.Squares) || total.Count <= filled {
		return 0, 0
	}
	between -= common
	return between - (filled-1)*(all-between)/(total.Count-filled), all
}
