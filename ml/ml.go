package ml

import (
	"context"
	"encoding"
	"io"
)

// Kind names a model.
type Kind string

// The models.
const (
	Classic Kind = "classic"
	MLP     Kind = "mlp"
)

// A Block is an immutable set of labelled rows, laid out for one kind of model.
type Block interface {
	Kind() Kind
	Rows() int
	Features() int
	// Size is the memory that the block holds, in bytes.
	Size() int64
	// WriteTo writes the rows in a form that is the same on every machine, so
	// that its hash can name them.
	io.WriterTo
}

// A Task is one round's training. It is immutable, so many shards can run it at once.
type Task interface {
	Kind() Kind
	// Run trains on data and leaves the change to the weights in delta, whose
	// memory it reuses. shard selects the random stream. Run waits for a free
	// thread in workers, and returns soon after ctx ends.
	Run(ctx context.Context, workers *Workers, data Block, shard int, delta *Delta) error
	// NewDelta returns zeros of the shape that Run produces.
	NewDelta() *Delta
	encoding.BinaryAppender
}

// Position places a round in its job.
type Position struct {
	// Round counts from 0 and never repeats in a job; it selects random streams.
	Round int
	// Step of Steps says how far the learning-rate schedule has come, from 0.
	// Step differs from Round when a job starts its schedule again on new data.
	Step, Steps int
}

// A Learner holds a model between rounds. It is not safe for concurrent use.
type Learner interface {
	// Task begins a round, dropping what an unfinished one had added. The task
	// keeps its own copy of the weights.
	Task(at Position) Task
	// Add takes the delta of a shard of so many rows, and does not keep it.
	// Callers add in shard order, which fixes the rounding.
	Add(delta *Delta, rows int)
	// EndRound applies what was added. It returns false if a weight is no longer finite.
	EndRound() (finite bool)
	// ErrorRate is the share of rows that the model gets wrong.
	ErrorRate(ctx context.Context, workers *Workers, data Block) (float64, error)
	// The binary form is all that changes from round to round. Checkpoints store
	// it, so it starts with a version. UnmarshalBinary refuses another shape.
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}
