package trees

import (
	"sync"
	"sync/atomic"

	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
	"github.com/gaggle/gaggle/ml"
)

// chunkRows are worked on together. Their bins stay in the cache while each leaf takes its rows.
const chunkRows = 1 << 15

func chunks(rows int) int { return (rows + chunkRows - 1) / chunkRows }

// chunk returns the rows of one.
func chunk(i, rows int) (first, end int) { return i * chunkRows, min((i+1)*chunkRows, rows) }

// scratch is one thread's working memory.
type scratch struct {
	leaves         [chunkRows]uint8
	values         [256]float32
	floats         [chunkRows]float32
	picked, sorted [chunkRows]uint16
	sums           [chunkRows]kernel.Sum
	waste          [kernel.Group][256]kernel.Sum
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// A crew is a caller's own thread, and those that were idle when it began.
type crew struct {
	workers *ml.Workers
	helpers int
}

// borrow takes idle threads for work of about so many nanoseconds, in so many pieces. workers may be nil.
func borrow(workers *ml.Workers, pieces, nanoseconds int) crew {
	const worthWaking = 100_000
	c := crew{workers: workers}
	for workers != nil && c.helpers+1 < min(pieces, nanoseconds/worthWaking, workers.Threads()) && workers.TryAcquire() {
		c.helpers++
	}
	return c
}

func (c crew) release() {
	for range c.helpers {
		c.workers.Release()
	}
}

// each does every piece once, in any order. It does not wait for a helper that wakes too late to find one.
func (c crew) each(pieces int, do func(piece int, s *scratch)) {
	var next atomic.Int64
	var done sync.WaitGroup
	done.Add(pieces)
	work := func() {
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		for piece := int(next.Add(1)) - 1; piece < pieces; piece = int(next.Add(1)) - 1 {
			do(piece, s)
			done.Done()
		}
	}
	for range min(c.helpers, pieces-1) {
		go work()
	}
	work()
	done.Wait()
}
