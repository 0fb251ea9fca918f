package mlp

import (
	"context"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
)

func smallTask(seed uint64, round int) ml.Task {
	return NewLearner(Recipe{Hidden: []int{6}, Epochs: 2, Batch: 8, Ensemble: 3, Seed: seed}, 4, 3).
		Task(ml.Position{Round: round, Step: 1, Steps: 4})
}

func TestADeltaDependsOnSeedRoundAndShardAlone(t *testing.T) {
	data := clouds(1, 50, 4, 3)
	want := run(t, smallTask(1, 0), 1, data, 0)
	require.NotEqual(t, want, run(t, smallTask(2, 0), 1, data, 0))
	require.NotEqual(t, want, run(t, smallTask(1, 1), 1, data, 0))
	require.NotEqual(t, want, run(t, smallTask(1, 0), 1, data, 1))

	task, workers := smallTask(1, 0), ml.NewWorkers(3)
	deltas, errs := make([]ml.Delta, 8), make([]error, 8)
	var group sync.WaitGroup
	for i := range deltas {
		deltas[i] = ml.Delta{F64: []float64{1}, F32: []float32{7, 7}} // left by another model
		group.Go(func() { errs[i] = task.Run(t.Context(), workers, data, 0, &deltas[i]) })
	}
	group.Wait()
	for i, delta := range deltas {
		require.NoError(t, errs[i])
		require.Equal(t, want.F32, delta.F32)
		require.Empty(t, delta.F64)
	}
	requireAllFree(t, workers)
}

func requireAllFree(t *testing.T, workers *ml.Workers) {
	t.Helper()
	for range workers.Threads() {
		require.True(t, workers.TryAcquire())
	}
}

func TestRunRefusesRowsThatDoNotFit(t *testing.T) {
	other := classic.NewShardBuilder(4)
	other.Append(make([]float64, 4), 0)
	for message, data := range map[string]ml.Block{
		"laid out for the classic model":       other.Shard(),
		"5 features where the model takes 4":   clouds(1, 3, 5, 3),
		"no rows":                              NewBlock(4, nil, nil),
		"row 4 is not one of the model's 3 cl": clouds(1, 4, 4, 4),
		"row 1 is not one":                     NewBlock(4, make([]float32, 4), []int32{-1}),
	} {
		require.ErrorContains(t, smallTask(1, 0).Run(t.Context(), ml.NewWorkers(1), data, 0, &ml.Delta{}), message)
	}
}

// A watchedContext tells when the arithmetic first looks at it.
type watchedContext struct {
	context.Context
	looked func()
}

func (c watchedContext) Err() error {
	c.looked()
	return c.Context.Err()
}

func TestRunEndsWithItsContext(t *testing.T) {
	task := NewLearner(Recipe{Hidden: []int{32}, Epochs: math.MaxInt32, Batch: 1 << 20, Ensemble: 3}, 4, 3).Task(ml.Position{Steps: 1})
	ctx, cancel := context.WithCancel(t.Context())
	workers, done := ml.NewWorkers(2), make(chan error)
	running := make(chan struct{})
	watched := watchedContext{ctx, sync.OnceFunc(func() { close(running) })}
	go func() { done <- task.Run(watched, workers, clouds(1, 5000, 4, 3), 0, &ml.Delta{}) }()
	<-running
	cancel()
	select {
	case err := <-done:
		require.ErrorIs(t, err, context.Canceled)
	case <-time.After(time.Second):
		t.Fatal("the task outlived its context by a second")
	}
	requireAllFree(t, workers)
	require.ErrorIs(t, task.Run(ctx, workers, clouds(1, 5, 4, 3), 0, &ml.Delta{}), context.Canceled)
}

func TestLongTasksTakeTurns(t *testing.T) {
	workers := ml.NewWorkers(1)
	ctx, cancel := context.WithCancel(t.Context())
	started, done := make(chan struct{}), make(chan error)
	go func() {
		done <- forEach(ctx, workers, 1, func(thread *thread, _ int) (err error) {
			close(started)
			for err == nil {
				err = thread.spend(ctx, turnProducts/3)
			}
			return err
		})
	}()
	<-started
	require.NoError(t, smallTask(1, 0).Run(t.Context(), workers, clouds(1, 5, 4, 3), 0, &ml.Delta{}))
	cancel()
	require.ErrorIs(t, <-done, context.Canceled)
	requireAllFree(t, workers)
}

func TestAWarmTaskAllocatesNextToNothing(t *testing.T) {
	task := NewLearner(Recipe{Hidden: []int{20}, Epochs: 1}, 4, 3).Task(ml.Position{Steps: 1})
	data, workers, delta := clouds(1, 400, 4, 3), ml.NewWorkers(1), task.NewDelta()
	// The least of several runs, because a pool may drop what it is given.
	fewest := math.Inf(1)
	for range 10 {
		fewest = min(fewest, testing.AllocsPerRun(1, func() { _ = task.Run(t.Context(), workers, data, 0, delta) }))
	}
	require.LessOrEqual(t, fewest, 8.0)
}
