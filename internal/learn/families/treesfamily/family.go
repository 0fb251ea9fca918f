// Package treesfamily is gradient-boosted trees, as a family. Another family can hold its blocks,
// tasks, [Learner] and [Weights] as parts of its own.
package treesfamily

import (
	"io"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/trees"
	"github.com/gaggle/gaggle/ml"
)

// The parameters that only trees have, and Ensemble.
var (
	Depth       = param.NewInteger("depth", "levels of a tree, which has at most 255 leaves", 1, trees.MaxDepth)
	Bins        = param.NewInteger("bins", "the most ranges that a column of numbers is cut into", 2, trees.MaxBins)
	RowShare    = param.NewNumber("row_share", "share of the rows that each tree is grown on", 0.01, 1)
	ColumnShare = param.NewNumber("column_share", "share of the columns that each split chooses from", 0.01, 1)
	Patience    = param.NewInteger("patience", "rounds without a gain on rows held out from training before the trees stop; 0 never stops, and holds none out", 0, 1_000_000)
	Ensemble    = param.NewInteger("ensemble", "models to train and average", 1, trees.MaxMembers)
)

// Family chooses its defaults from the size of the data.
var Family = family.Family{
	Name: trees.Kind,
	Tag:  'b',
	Parameters: []param.Definition{
		param.Rounds.Definition,
		param.Eta.Searched("0.02..0.3"),
		Depth.Searched("3..10"),
		Bins.Searched(""),
		RowShare.Searched("0.5..1"),
		ColumnShare.Searched("0.1..1"),
		Patience.Definition,
		Ensemble.Definition,
		param.Seed.Definition,
	},
	Check: check,
	Encoding: family.Encoding{
		Coded: true, Hashed: true, Regression: true, WholeNumbers: true,
		Shards:     shardCount,
		NewBuilder: func(features, rows int, _ family.Target) family.Builder { return trees.NewBuilder(features, rows) },
		Row: func(block ml.Block, row int, _ family.Target, features []float64) family.Row {
			return block.(*trees.Block).Row(row, features)
		},
	},
	NewLearner:  newLearner,
	DecodeTask:  trees.DecodeTask,
	ReadBlock:   func(r io.Reader, size int64) (ml.Block, error) { return trees.ReadBlock(r, size) },
	LoadWeights: loadWeights,
}

func check(values param.Values) error {
	if eta := param.Eta.Given(values); eta != nil && (*eta == 0 || *eta > 1) {
		return &param.Error{Name: param.Eta.Name, Cause: "must be above 0 and at most 1 for the trees model"}
	}
	if values["follow"] != nil {
		return &param.Error{Name: "follow", Cause: "does not suit the trees model, whose bins and sums need all the rows from the start"}
	}
	return nil
}

// shardCount is a power of two, which most clusters share out evenly. Every shard sends whole
// histograms at each level, so it needs many rows to be worth having.
func shardCount(rows, features int) int {
	const mostRows, mostValues = 1 << 18, 1 << 25
	shards := 1
	for rows/shards > min(mostRows, mostValues/features) {
		shards *= 2
	}
	return shards
}
