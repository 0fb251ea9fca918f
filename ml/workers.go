package ml

import (
	"context"
	"runtime"
)

// Workers bounds the threads that a process spends on arithmetic.
type Workers struct {
	busy chan struct{}
}

// NewWorkers allows so many threads, or one for each core if threads is 0.
func NewWorkers(threads int) *Workers {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	return &Workers{busy: make(chan struct{}, threads)}
}

// Threads is the bound.
func (w *Workers) Threads() int { return cap(w.busy) }

// Acquire waits for a free thread. Release gives it back.
func (w *Workers) Acquire(ctx context.Context) error {
	select {
	case w.busy <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// TryAcquire takes a thread only if one is free now.
func (w *Workers) TryAcquire() bool {
	select {
	case w.busy <- struct{}{}:
		return true
	default:
		return false
	}
}

// Release gives back a thread.
func (w *Workers) Release() { <-w.busy }
