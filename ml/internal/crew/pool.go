// Package crew shares a process's threads among tasks, and lets a task spread
// its work over the idle ones without changing its result.
package crew

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A Pool is a fixed number of threads. Those who wait get them in turn.
type Pool struct {
	// Buffers keeps the classic model's working memory between tasks.
	Buffers sync.Pool

	busy    chan struct{}
	waiting atomic.Int32
	created time.Time
	ledger  ledger
}

// NewPool has so many threads, or one for each core if threads is not positive.
func NewPool(threads int) *Pool {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	return &Pool{busy: make(chan struct{}, threads), created: time.Now()}
}

// Threads is the size of the pool.
func (p *Pool) Threads() int { return cap(p.busy) }

// Acquire waits for a free thread.
func (p *Pool) Acquire(ctx context.Context) error {
	if err := ctx.Err(); err != nil || p.TryAcquire() {
		return err
	}
	p.waiting.Add(1)
	defer p.waiting.Add(-1)
	select {
	case p.busy <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// TryAcquire takes a thread only if one is free now. It cannot jump the queue:
// Release hands its thread straight to the first who waits.
func (p *Pool) TryAcquire() bool {
	select {
	case p.busy <- struct{}{}:
		return true
	default:
		return false
	}
}

// Release gives back a thread.
func (p *Pool) Release() { <-p.busy }

func (p *Pool) now() time.Duration { return time.Since(p.created) }

// lendable is the number of threads that a task may borrow now.
func (p *Pool) lendable() int {
	idle := cap(p.busy) - len(p.busy)
	if idle == 0 || p.ledger.paused(p.now()) {
		return 0
	}
	return idle
}
