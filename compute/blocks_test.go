package compute_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/compute"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
	"github.com/gaggle/gaggle/ml/mlp"
)

func (c client) outcome(hash []byte) gaggle.Outcome {
	return c.trainBlock(hash, smallTask(), 0).Outcome
}

func mlpTask() ml.Task {
	return mlp.NewLearner(mlp.Recipe{Hidden: []int{4}, Batch: 1}, 2, 2).Task(ml.Position{Steps: 1})
}

func TestABlockTrainsAsItWouldAtHome(t *testing.T) {
	n := start(t, compute.Config{CacheBytes: 1 << 20})
	for task, block := range map[ml.Task]ml.Block{
		smallTask(): shardOf(500, 1),
		mlpTask():   mlp.NewBlock(2, []float32{1, 2, 2, 1, 0, 1, 1, 0}, []int32{0, 1, 0, 1}),
	} {
		const shard = 3
		delta := task.NewDelta()
		require.NoError(t, task.Run(t.Context(), ml.NewWorkers(1), block, shard, delta))
		want, err := delta.AppendBinary(nil)
		require.NoError(t, err)

		for _, pieceSize := range []int{23, 5000, 1 << 20} {
			hash := n.dial().put(block, pieceSize)
			require.Equal(t, &gaggle.TaskReply{Outcome: gaggle.Outcome_TRAINED, Delta: want}, n.dial().trainBlock(hash, task, shard))
		}
	}
}

func TestTheLeastRecentlyUsedBlockIsEvicted(t *testing.T) {
	n := start(t, compute.Config{CacheBytes: shardOf(1000, 0).Size() * 5 / 2})
	sender, c := n.dial(), n.dial()
	first, second := sender.put(shardOf(1000, 1), 1<<20), sender.put(shardOf(1000, 2), 1<<20)
	require.Equal(t, gaggle.Outcome_TRAINED, c.outcome(first))
	third := sender.put(shardOf(1000, 3), 1<<20)
	oversized := sender.put(shardOf(5000, 4), 1<<20)

	require.Equal(t, gaggle.Outcome_TRAINED, c.outcome(first))
	require.Equal(t, gaggle.Outcome_MISSING_BLOCK, c.outcome(second))
	require.Equal(t, gaggle.Outcome_TRAINED, c.outcome(third))
	require.Equal(t, gaggle.Outcome_MISSING_BLOCK, c.outcome(oversized))
	require.Equal(t, gaggle.Outcome_TRAINED, sender.outcome(oversized))
	require.Equal(t, gaggle.Outcome_MISSING_BLOCK, sender.outcome(oversized), "it is held for one task")
}

func TestABlockEvictedBeforeItsTaskStillTrains(t *testing.T) {
	n := start(t, compute.Config{CacheBytes: shardOf(1000, 0).Size() * 3 / 2})
	sender, rival := n.dial(), n.dial()
	hash := sender.put(shardOf(1000, 1), 1<<20)
	rival.put(shardOf(1000, 2), 1<<20)
	require.Equal(t, gaggle.Outcome_MISSING_BLOCK, rival.outcome(hash))
	require.Equal(t, gaggle.Outcome_TRAINED, sender.outcome(hash))
}

func TestAMissingBlockLeavesTheLoadDelayOwed(t *testing.T) {
	c := start(t, compute.Config{Load: 1, LoadDelay: time.Hour}).dial()
	c.mustBeRefused()
	hash, _ := formOf(t, shardOf(10, 1))
	require.Equal(t, gaggle.Outcome_MISSING_BLOCK, c.outcome(hash))
	c.put(shardOf(10, 1), 1<<20)
	_, err := c.TrainBlock(briefly(t), hash, encode(t, smallTask()), 0)
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func requireRefused(t *testing.T, err error, cause string) {
	t.Helper()
	refusal, ok := errors.AsType[*gaggle.Refused](err)
	require.True(t, ok, "%v is no refusal", err)
	require.Contains(t, refusal.Cause, cause)
}

func TestBadBlocksAreRefused(t *testing.T) {
	n := start(t, compute.Config{CacheBytes: 1 << 20})
	c, ctx := n.dial(), t.Context()
	hash, form := formOf(t, shardOf(10, 1))
	_, otherForm := formOf(t, shardOf(10, 2))
	size, junk := int64(len(form)), sha256.Sum256([]byte("junk"))

	requireRefused(t, c.PutBlock(ctx, hash, size, 0, otherForm), "does not match its hash")
	requireRefused(t, c.PutBlock(ctx, junk[:], 4, 0, []byte("junk")), "does not know")
	requireRefused(t, c.PutBlock(ctx, hash[1:], size, 0, form), "31 bytes")
	requireRefused(t, c.PutBlock(ctx, hash, 1<<60, 0, form), "--max-shard-size")
	requireRefused(t, c.PutBlock(ctx, hash, -1, 0, form), "-1 bytes")
	requireRefused(t, c.PutBlock(ctx, hash, size-1, 0, form), "does not fit")
	requireRefused(t, c.PutBlock(ctx, hash, size, 0, nil), "does not fit")
	requireRefused(t, c.PutBlock(ctx, hash, size, 5, form[5:]), "does not follow")

	require.NoError(t, c.PutBlock(ctx, hash, size, 0, form[:5]))
	require.Equal(t, gaggle.Outcome_MISSING_BLOCK, c.outcome(hash))
	requireRefused(t, n.dial().PutBlock(ctx, hash, size, 5, form[5:]), "does not follow")
	requireRefused(t, c.PutBlock(ctx, hash, size, 6, form[6:]), "does not follow")
	require.Contains(t, n.log.String(), "does not match its hash")
	require.Equal(t, gaggle.Outcome_TRAINED, c.outcome(c.put(shardOf(10, 1), 5)))
}

func TestUploadsShareABoundAndEndWithTheirConnection(t *testing.T) {
	hash, form := formOf(t, shardOf(100, 1))
	size := int64(len(form))
	n := start(t, compute.Config{Files: dataset.Reader{MaxFileBytes: size}, Workers: ml.NewWorkers(2)})
	hoarder, c := n.dial(), n.dial()
	n.dial().put(shardOf(100, 2), 1<<20)
	require.NoError(t, hoarder.PutBlock(t.Context(), hash, size, 0, form[:10]))
	err := c.PutBlock(t.Context(), hash, size, 0, form)
	require.ErrorContains(t, err, "on their way")
	require.NotErrorAs(t, err, new(*gaggle.Refused), "the block is not at fault")

	require.NoError(t, hoarder.Close())
	require.Eventually(t, func() bool { return c.PutBlock(t.Context(), hash, size, 0, form) == nil }, gaggletest.Patience, time.Millisecond)
}

func TestBadTasksAreRejected(t *testing.T) {
	c := start(t, compute.Config{CacheBytes: 1 << 20}).dial()
	hash := c.put(shardOf(10, 1), 1<<20)
	for name, call := range map[string]struct{ hash, task []byte }{
		"a path for a hash": {[]byte("train.txt"), encode(t, smallTask())},
		"no task":           {hash, nil},
		"half a task":       {hash, encode(t, smallTask())[:50]},
		"another model":     {hash, encode(t, mlpTask())},
		"other features":    {hash, encode(t, &classic.Task{Weights: classic.InitialWeights(3, 3, 2), Epochs: 1})},
	} {
		reply, err := c.TrainBlock(t.Context(), call.hash, call.task, 0)
		require.NoError(t, err, name)
		require.Equal(t, gaggle.Outcome_REJECTED, reply.Outcome, name)
		require.NotEmpty(t, reply.GetCause(), name)
	}
	require.Equal(t, gaggle.Outcome_TRAINED, c.outcome(hash))
}

// With no epochs, what is left is the cost of the call.
func BenchmarkStandardTaskWithoutArithmetic(b *testing.B) {
	c := start(b, compute.Config{CacheBytes: 1 << 20}).dial()
	builder := classic.NewBlockBuilder(16)
	builder.Append(make([]float64, 16), 0)
	hash, task := c.put(builder.Block(), 1<<20), encode(b, &classic.Task{Weights: classic.InitialWeights(16, 20, 26)})
	b.ReportAllocs()
	for b.Loop() {
		if reply, err := c.TrainBlock(b.Context(), hash, task, 0); err != nil || reply.Outcome != gaggle.Outcome_TRAINED {
			b.Fatal(reply, err)
		}
	}
}
