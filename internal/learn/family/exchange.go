package family

import (
	"context"
	"encoding"
	"errors"

	"github.com/gaggle/gaggle/ml"
)

// An Exchange runs a task once on every shard, wherever that is. It calls fold in shard order,
// which fixes the rounding; fold must not keep the answer. After an error, some shards may have
// been folded. It is safe for concurrent use only if the rows are at sites.
type Exchange func(ctx context.Context, task Task, fold func(shard, rows int, answer Answer)) error

// A Task is what an exchange computes. It is immutable, and its answer depends on its inputs
// alone, so it can be repeated, copied or moved.
//
// A spare is nil, or an answer of any task that is no longer needed, whose memory may be reused.
type Task interface {
	Kind() ml.Kind
	// Run waits for a free thread in workers, and returns soon after ctx ends. shard selects the random stream.
	Run(ctx context.Context, workers *ml.Workers, block ml.Block, shard int, spare Answer) (Answer, error)
	// DecodeAnswer reads what a node has sent, and refuses what cannot be this task's answer.
	DecodeAnswer(b []byte, spare Answer) (Answer, error)
	// AnswerBytes estimates an answer's memory, which bounds how many may wait for an earlier shard.
	AnswerBytes() int
	encoding.BinaryAppender
}

// An Answer is a task's result on one shard.
type Answer interface {
	// Finite reports whether it holds no NaN and no infinity.
	Finite() bool
	encoding.BinaryAppender
}

// An AbridgedTask has a short form, which leaves out what a node may have derived from earlier
// tasks and kept with its block. A node is sent the whole task only when the short one gives
// [ErrMissingState].
type AbridgedTask interface {
	Task
	Abridged() Task
}

// A DemandingTask cannot be read by every node that knows its family.
type DemandingTask interface {
	Task
	// Ability is one of [Family.Abilities], or "" if the task needs none.
	Ability() string
}

// ErrMissingState means that the node does not have what an abridged task builds on.
var ErrMissingState = errors.New("the node lacks the state that the task builds on")
