package trees

import (
	"log/slog"
	"math"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

// MaxDepth bounds the levels of a tree.
const MaxDepth = 16

// Settings describe a job.
type Settings struct {
	// Categorical has an entry for each feature.
	Categorical []bool
	// Classes is 0 for a numeric target.
	Classes int
	Target  family.Target

	Eta                  float64
	Depth, Bins, Members int
	// RowShare is sampled for each tree, and ColumnShare for each split.
	RowShare, ColumnShare float64
	// Patience is the number of rounds without a gain on the held-out rows that ends the training.
	// With 0 no rows are held out.
	Patience int
	Seed     uint64
	tuning   tuning

	// The rest does not change the trees, though MaxWeights may end them early.
	MaxWeights int
	Log        *slog.Logger
	// Workers, if set, lends idle threads for choosing splits.
	Workers *ml.Workers
}

// A tuning has no flags. Its first four numbers are hessians, of which a row has 1 for a number, and up to 1/4 for a class.
type tuning struct {
	// l2 draws a leaf's value towards 0, and pull towards the value of the leaf that it was split from.
	l2, pull float32
	// least is what a leaf must have, and smoothing what a category must have to join a set.
	least, smoothing float32
	// noise is the most of a column's gain that chance takes off, so that trees differ more.
	noise float32
	// sets lets every other tree split off several categories at once. That and one at a time win on different tables.
	sets bool
}

// Defaults suit a table of this size.
func Defaults(rows int, categorical []bool, classes int) Settings {
	s := Settings{
		Categorical: categorical, Classes: classes,
		Eta: 0.06, Patience: 60, Depth: 6, Bins: MaxBins, RowShare: 0.8, ColumnShare: 0.5,
		tuning: tuning{l2: 1, pull: 25, least: 2, smoothing: 10, noise: 0.8, sets: true},
	}
	if classes > 0 {
		s.tuning.pull, s.tuning.least, s.tuning.smoothing = 10, 0.03, 2
	}
	if classes > 2 {
		s.tuning.l2, s.tuning.pull, s.tuning.least, s.tuning.noise = 0.4, 2, 0.01, 0.5
		s.ColumnShare = 0.35
	}
	const small, large, wide = 20_000, 100_000, 500
	if rows < small || len(categorical) > wide {
		s.Bins = 64
	}
	if rows > large || classes > 5 {
		s.Eta, s.Patience = 0.1, 40
	}
	if rows > large {
		s.Depth = 8
	}
	// With a member for each fold, every row is trained on and every row helps to say when to stop.
	// A large table needs neither.
	const mostValues, mostTrees = 16_000_000, 32
	s.Members = max(1, min(Folds, mostTrees/outputs(classes), mostValues/max(1, rows*max(len(categorical), 20)*outputs(classes))))
	return s
}

// MostRounds is the default for a job that stops by itself.
const MostRounds = 2000

// BlindRounds is a fair number where no held-out rows can tell.
func BlindRounds(eta float64) int { return int(min(math.Ceil(15/eta), MostRounds)) }
