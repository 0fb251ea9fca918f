package mlp

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/gaggle/gaggle/ml"
)

// turnProducts is the arithmetic, in multiplications, that a thread does before
// it lets a waiting task have a turn: a few milliseconds of a vector kernel.
// Tasks that outnumber the threads then end together, where otherwise the last
// would run alone beside idle cores.
const turnProducts = 1 << 28

// A thread is one of the workers, held by one goroutine.
type thread struct {
	workers *ml.Workers
	held    bool
	spent   int
}

// spend records some arithmetic, and fails once ctx has ended.
func (t *thread) spend(ctx context.Context, products int) error {
	if t.spent += products; t.spent < turnProducts {
		return ctx.Err()
	}
	t.spent = 0
	t.workers.Release()
	err := t.workers.Acquire(ctx)
	t.held = err == nil
	return err
}

func (t *thread) release() {
	if t.held {
		t.workers.Release()
	}
}

// forEach calls do for 0 to n-1. It waits for one thread, and takes others
// whenever they are free. do may fail only because ctx has ended.
func forEach(ctx context.Context, workers *ml.Workers, n int, do func(t *thread, i int) error) error {
	if err := workers.Acquire(ctx); err != nil {
		return err
	}
	var (
		next    atomic.Int64
		helpers sync.WaitGroup
		work    func()
	)
	work = func() {
		t := thread{workers: workers, held: true}
		defer t.release()
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if i+1 < n && workers.TryAcquire() {
				helpers.Go(work)
			}
			if do(&t, i) != nil {
				return
			}
		}
	}
	work()
	helpers.Wait()
	return ctx.Err()
}
