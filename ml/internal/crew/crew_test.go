package crew

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A recorder is work that passes each chunk's number through its buffer.
type recorder struct {
	during  func(chunk, worker int)
	buffers [8][BuffersPerWorker]int
	folded  []int
}

func (r *recorder) Compute(chunk, worker, buffer int) {
	r.during(chunk, worker)
	r.buffers[worker][buffer] = chunk
}

func (r *recorder) Fold(_, worker, buffer int) {
	r.folded = append(r.folded, r.buffers[worker][buffer])
}

func (r *recorder) run(t *testing.T, c *Crew, chunks int, recruit bool) {
	require.NoError(t, c.pool.Acquire(t.Context()))
	defer c.pool.Release()
	r.folded = r.folded[:0]
	c.Run(r, chunks, recruit)
	if chunks%2 == 1 {
		c.Dismiss()
	}
	require.Len(t, r.folded, chunks)
	for i, chunk := range r.folded {
		require.Equal(t, i, chunk)
	}
}

func TestChunksAreFoldedInOrderWithinTheBound(t *testing.T) {
	for _, threads := range []int{1, 2, 8} {
		pool := NewPool(threads)
		var running, excess atomic.Int32
		work := &recorder{during: func(chunk, _ int) {
			if int(running.Add(1)) > threads {
				excess.Add(1)
			}
			for range chunk % 5 {
				runtime.Gosched()
			}
			running.Add(-1)
		}}
		c := New(pool)
		for chunks := range 60 {
			pool.ledger.helped(time.Hour)
			work.run(t, c, chunks, true)
		}
		require.Zero(t, excess.Load())
		for range threads {
			require.NoError(t, pool.Acquire(t.Context()), "helpers give their threads back")
		}
	}
}

func TestEveryIdleThreadHelps(t *testing.T) {
	var all sync.WaitGroup
	all.Add(4)
	work := &recorder{during: func(int, int) { all.Done(); all.Wait() }}
	work.run(t, New(NewPool(4)), 4, true)
}

func TestAThreadFreedInMidRunHelps(t *testing.T) {
	pool := NewPool(2)
	require.True(t, pool.TryAcquire())
	var both sync.WaitGroup
	both.Add(2)
	work := &recorder{during: func(chunk, _ int) {
		if chunk == 0 {
			pool.Release()
			return
		}
		both.Done()
		both.Wait()
	}}
	work.run(t, New(pool), 3, true)
}

func TestAHelperLeavesForAWaitingTask(t *testing.T) {
	pool := NewPool(2)
	helping, served := make(chan struct{}), make(chan error)
	go func() {
		<-helping
		served <- pool.Acquire(t.Context())
	}()
	var callerStarted sync.Once
	helped := 0
	work := &recorder{during: func(_, worker int) {
		if worker == 0 {
			callerStarted.Do(func() { require.NoError(t, <-served) })
			return
		}
		helped++
		close(helping)
		for pool.waiting.Load() == 0 {
			runtime.Gosched()
		}
	}}
	work.run(t, New(pool), 10, true)
	require.Equal(t, 1, helped)
}

func TestNoThreadIsLentForLittleWorkOrAfterADelay(t *testing.T) {
	pool := NewPool(2)
	c := New(pool)
	work := &recorder{during: func(int, int) { require.Zero(t, c.helpers) }}
	work.run(t, c, 10, false)

	require.Equal(t, 2, pool.lendable())
	pool.ledger.delayed(time.Hour, time.Second)
	work.run(t, c, 10, true)
}

func TestAcquireEndsWithItsContext(t *testing.T) {
	pool := NewPool(1)
	ctx, cancel := context.WithCancel(t.Context())
	require.NoError(t, pool.Acquire(ctx))
	require.False(t, pool.TryAcquire())
	go cancel()
	require.ErrorIs(t, pool.Acquire(ctx), context.Canceled)
	pool.Release()
	require.ErrorIs(t, pool.Acquire(ctx), context.Canceled)
	require.True(t, pool.TryAcquire())
}
