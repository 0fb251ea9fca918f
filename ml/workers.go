package ml

import (
	"context"

	"github.com/gaggle/gaggle/ml/internal/crew"
)

// Workers bounds the threads that a process spends on arithmetic, and keeps
// their buffers from task to task. A task waits for one thread, and may borrow
// others while nobody waits for them.
type Workers crew.Pool

// NewWorkers allows so many threads, or one for each core if threads is 0.
func NewWorkers(threads int) *Workers { return (*Workers)(crew.NewPool(threads)) }

// Threads is the bound.
func (w *Workers) Threads() int { return (*crew.Pool)(w).Threads() }

// Acquire waits for a free thread. Release gives it back.
func (w *Workers) Acquire(ctx context.Context) error { return (*crew.Pool)(w).Acquire(ctx) }

// TryAcquire takes a thread only if one is free now.
func (w *Workers) TryAcquire() bool { return (*crew.Pool)(w).TryAcquire() }

// Release gives back a thread.
func (w *Workers) Release() { (*crew.Pool)(w).Release() }
