// Package family says what a kind of model must offer for gaggle to train, sweep, save and apply
// it. A family knows no files, sockets or queues, and nothing outside it knows which one it has.
package family

import (
	"context"
	"encoding"
	"errors"
	"io"
	"log/slog"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/npz"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/ml"
)

// A Family is one kind of model. Every field must be set, but for the booleans and Abilities.
type Family struct {
	Name ml.Kind
	// Tag starts the binary forms of its tasks and blocks. Checkpoints hash those, so it never changes.
	Tag byte
	// FirstFormat says that readers of model format 1 know it. Any other family's files have format 2.
	FirstFormat bool
	// Abilities name the tasks that it gained after its first release, as FAMILY/WHAT. Nodes declare
	// them beside the families, so that an older node is left out of a job that needs one.
	Abilities []string

	// Parameters are all that shape its models. Flags, the API, the form, a sweep's ranges and a
	// checkpoint's identity come from them.
	Parameters []param.Definition
	// Check refuses values that are within their ranges and yet do not suit it, with a *param.Error.
	Check func(param.Values) error
	// Scheduled says that a round depends on how many are planned, as under a falling learning rate.
	// Without it, the rounds of a short job are the first rounds of a longer one.
	Scheduled bool

	Encoding Encoding
	// NewLearner makes the untrained model, and settles each default in the setup's values.
	NewLearner func(Setup) (Learner, error)

	// DecodeTask and ReadBlock read, on a node, what may come from anyone.
	DecodeTask func(b []byte, maxWeights int) (Task, error)
	ReadBlock  func(r io.Reader, size int64) (ml.Block, error)
	// LoadWeights is the inverse of [Weights.Store], and is given the file's whole manifest.
	LoadWeights func(archive *npz.Reader, manifest []byte, schema *table.Schema) (Weights, error)
}

// An Encoding is a family's way from a table's columns to its blocks.
type Encoding struct {
	// Standardise gives each column of numbers a mean of 0 and a deviation of 1.
	Standardise bool
	// Coded gives one unscaled feature for each column of a table, in the order of their names: a
	// number as it is, or a category's code, which counts from 0 for the commonest value up to
	// [table.MaxCategories]. A missing cell, an unseen value and a rarer one are NaN. A column of
	// dates gives up to four numbers. [Setup.Categories] tells which features are codes.
	Coded bool
	// Regression says that it can predict numbers. WholeNumbers says that it does so unasked for a
	// label of many different whole numbers, which could also be classes.
	Regression, WholeNumbers bool
	// Hashed gives each [Row] its hash and chooses the validation rows by it, so that the blocks
	// do not depend on the order of the table's rows.
	Hashed bool
	// AsReleased reads a table without the corrections since the first release, whose models must not change.
	AsReleased bool
	// Verbatim takes a folder's shards as they are written, with a label as the number of its
	// class. Only such shards can be left for nodes to read.
	Verbatim bool
	// Shards is how many a table is cut into. It depends on the data alone, so that the model
	// does not depend on the cluster.
	Shards func(rows, features int) int
	// NewBuilder makes room for so many rows, and grows if there are more.
	NewBuilder func(features, rows int, target Target) Builder
	// Row copies a row out of a block, into features. target is the one that the block was built with.
	Row func(block ml.Block, row int, target Target, features []float64) Row
}

// TableOptions has the options that follow from the encoding.
func (e Encoding) TableOptions() table.Options {
	return table.Options{Standardise: e.Standardise, Regression: e.Regression, WholeNumbers: e.WholeNumbers, Hashed: e.Hashed, Coded: e.Coded}
}

type (
	// A Row is features, a class or a number, and a hash.
	Row = table.Row
	// A Target describes the numbers of a regression, and is zero for classes.
	Target = table.Target
)

// A Builder collects rows into a block.
type Builder interface {
	// Append must not keep the row's features.
	Append(Row)
	Block() ml.Block
}

// A Setup is what a learner starts from. It has no rows, since the coordinator need not hold them.
type Setup struct {
	Values param.Values
	// Seed is the job's, which the rows' hashes were made with.
	Seed uint64
	// Schema describes the columns behind the features.
	Schema *table.Schema
	// Classes is 0 in a regression.
	Features, Classes int
	// Categories has, for each feature, the number of its codes under [Encoding.Coded], or 0 for a number.
	Categories []int
	// Target tells the task, by [table.Target.IsNumber], and describes a regression's numbers.
	Target Target
	// ClassRows counts each class's rows in the shards that are known here. It reads them all.
	ClassRows func() []int
	// AsReleased asks for the defaults of the first release, for a job that it began.
	AsReleased bool
	// Table is false for a folder of shards.
	Table bool
	// AllClasses is false where shards that are not known here may have further ones.
	AllClasses bool
	// Sites says that each shard is a site's rows, which cannot be dealt out anew.
	Sites bool
	// Unlike, if set, reports whether the shards are far from being samples of the same rows. It reads some of each.
	Unlike func() bool
	// ShardRows is 0 for a shard that only nodes can read.
	ShardRows  []int
	MaxWeights int
	// Workers are this process's threads, of which a learner may borrow idle ones.
	Workers *ml.Workers
	// Log receives what the job's owner should know.
	Log *slog.Logger
}

// Outputs is the length of a prediction.
func (s Setup) Outputs() int { return max(s.Classes, 1) }

// ErrNotFinite ends a round after which the model could not be used.
var ErrNotFinite = errors.New("the weights are no longer finite")

// A Learner holds a model between rounds. It is not safe for concurrent use.
type Learner interface {
	// Round makes one or more exchanges, and applies what they bring.
	Round(ctx context.Context, at ml.Position, exchange Exchange) error
	// Done reports whether no further round could change the model.
	Done() bool
	// Score measures the model on one shard after every round. It needs to fill only what
	// [metric.Sums.Score] reads, since the final scores come from [Encoding.Measure].
	Score(ctx context.Context, workers *ml.Workers, block ml.Block) (metric.Sums, error)
	// Weights is a copy of the model so far.
	Weights() Weights
	// The binary form is all that changes from round to round. Checkpoints store it, so it starts with a version.
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// A Forecaster is a [Learner] that tends to be done long before its last round.
type Forecaster interface {
	// ExpectedRounds guesses after how many it will be, for a progress bar. The guess changes as it trains.
	ExpectedRounds() int
}

// A TaskScorer is a [Learner] with so many rounds that sites could not be sent its weights after each.
type TaskScorer interface {
	// ScoreTask does what [Learner.Score] does, or is nil where only the weights will do. Its answer
	// is what [ScoreAnswer] makes.
	ScoreTask() Task
}

// Weights are a trained model. They are safe for concurrent use.
type Weights interface {
	Kind() ml.Kind
	// Outputs is the length of a row's prediction.
	Outputs() int
	// Predict reads so many rows of features, and writes a row of out for each: the classes'
	// probabilities, or one number in the label's own units.
	Predict(features []float64, rows int, out []float64)
	// Manifest is nil, or a struct whose JSON joins the model file's manifest.
	Manifest() any
	// Store writes the arrays of the model file.
	Store(*npz.Writer)
}
