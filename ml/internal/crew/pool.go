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
	// No thread is lent until this long after created.
	quietUntil atomic.Int64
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
	if idle == 0 || p.now() < time.Duration(p.quietUntil.Load()) {
		return 0
	}
	return idle
}

// A thread that is idle here may be a core that another process is using. A
// helper then loses its core in mid-chunk and holds its task up. Pausing for a
// multiple of each such delay keeps their total a small share of the time.
const (
	quietPerDelay = 30
	longestQuiet  = time.Second
)

func (p *Pool) noteDelay(delay time.Duration) {
	p.quietUntil.Store(int64(p.now() + min(quietPerDelay*delay, longestQuiet)))
}
