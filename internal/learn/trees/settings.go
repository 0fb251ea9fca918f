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
	Tuning   Tuning

	// The rest does not change the trees, though MaxWeights may end them early.
	MaxWeights int
	Log        *slog.Logger
	// Workers, if set, lends idle threads for choosing splits.
	Workers *ml.Workers
}

// Tuning has no flags.
type Tuning struct {
	L2, Least, Pull, Noise, SetSmoothing float32
	SetEvery                             int
	Beyond                               float64
}

// Defaults suit a table of this size.
func Defaults(rows int, categorical []bool, classes int) Settings {
	s := Settings{
		Categorical: categorical, Classes: classes,
		Eta: 0.06, Depth: 6, Bins: MaxBins, Members: 4, RowShare: 0.8, ColumnShare: 0.4, Patience: 60,
		Tuning: Tuning{L2: 3, Least: 5, SetSmoothing: 10, SetEvery: 2},
	}
	if classes > 0 {
		s.Tuning.Least, s.Tuning.SetSmoothing = 0.1, 2
	}
	if rows*outputs(classes) > 100_000 {
		s.Members, s.Eta = 1, 0.1
	}
	return s
}

// MostRounds is the default for a job that stops by itself.
const MostRounds = 2000

// BlindRounds is a fair number where no held-out rows can tell.
func BlindRounds(eta float64) int { return int(min(math.Ceil(15/eta), MostRounds)) }
