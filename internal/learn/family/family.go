// Package family says what a kind of model must offer for gaggle to train, sweep, save and apply
// it. A family knows no files, sockets or queues, and nothing outside it knows which one it has.
package family

import (
	"context"
	"encoding"
	"errors"
	"io"
	"log/slog"

	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/npz"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/ml"
)

// A Family is one kind of model. Every field must be set, but for the booleans.
type Family struct {
	Name ml.Kind
	// Tag starts the binary forms of its tasks and blocks. Checkpoints hash those, so it never changes.
	Tag byte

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
	LoadWeights func(archive *npz.Reader, manifest []byte, features int) (Weights, error)
}

// An Encoding is a family's way from a table's columns to its blocks.
type Encoding struct {
	// Standardise gives each column of numbers a mean of 0 and a deviation of 1.
	Standardise bool
	// Verbatim takes a folder's shards as they are written, with a label as the number of its
	// class. Only such shards can be left for nodes to read.
	Verbatim bool
	// Shards is how many a table is cut into. It depends on the data alone, so that the model
	// does not depend on the cluster.
	Shards func(rows, features int) int
	// NewBuilder makes room for so many rows, and grows if there are more.
	NewBuilder func(features, rows int) Builder
	// Row copies a row out of a block, and returns its class.
	Row func(block ml.Block, row int, features []float64) (class int)
}

// A Builder collects rows into a block. The class -1 stands for a label that training never saw.
type Builder interface {
	Append(features []float64, class int)
	Block() ml.Block
}

// A Setup is what a learner starts from. It has no rows, since the coordinator need not hold them.
type Setup struct {
	Values            param.Values
	Features, Classes int
	// AllClasses is false where shards that are not known here may have further ones.
	AllClasses bool
	// ShardRows is 0 for a shard that only nodes can read.
	ShardRows  []int
	MaxWeights int
	// Log receives what the job's owner should know.
	Log *slog.Logger
}

// ErrNotFinite ends a round after which the model could not be used.
var ErrNotFinite = errors.New("the weights are no longer finite")

// A Learner holds a model between rounds. It is not safe for concurrent use.
type Learner interface {
	// Round makes one or more exchanges, and applies what they bring.
	Round(ctx context.Context, at ml.Position, exchange Exchange) error
	// Done reports whether no further round could change the model.
	Done() bool
	// Score measures the model on one shard.
	Score(ctx context.Context, workers *ml.Workers, block ml.Block) (metric.Sums, error)
	// Weights is a copy of the model so far.
	Weights() Weights
	// The binary form is all that changes from round to round. Checkpoints store it, so it starts with a version.
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// Weights are a trained model. They are safe for concurrent use.
type Weights interface {
	Kind() ml.Kind
	// Outputs is the length of a row's prediction.
	Outputs() int
	// Predict reads so many rows of features, and writes a row of out for each.
	Predict(features []float64, rows int, out []float64)
	// Manifest is nil, or a struct whose JSON joins the model file's manifest.
	Manifest() any
	// Store writes the arrays of the model file.
	Store(*npz.Writer)
}
