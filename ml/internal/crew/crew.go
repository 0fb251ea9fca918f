package crew

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// BuffersPerWorker lets a thread start a chunk while its last waits to be folded.
const BuffersPerWorker = 2

// Work comes in numbered chunks, whose results are combined in order.
type Work interface {
	// Compute leaves a chunk's result in a buffer of a worker. Workers are numbered
	// below the pool's size, and each is used by one thread at a time.
	Compute(chunk, worker, buffer int)
	// Fold takes that result. Calls come one at a time, by rising chunk.
	Fold(chunk, worker, buffer int)
}

const (
	// wakeUp is about what it takes to start a helper on a busy machine: several
	// whole epochs of a small task.
	wakeUp = 300 * time.Microsecond
	// patience is how long a thread spins for more to do before it sleeps.
	patience = 30 * time.Microsecond
)

// A Crew runs work on its caller's thread, helped by idle threads of a pool.
// Helpers stay for a moment after a run, so a series of runs wakes them once,
// and leave after the current chunk when someone waits for their thread.
type Crew struct {
	pool *Pool
	help func() // c.helpOut, bound once so that starting a helper allocates nothing
	// changes counts the events that may end a wait.
	changes atomic.Uint32

	mu                   sync.Mutex
	changed              sync.Cond
	work                 Work // the latest, until Dismiss
	chunks, next, folded int
	workers              []worker // the first is the caller's
	helpers, starting    int      // helpers includes those that are starting
}

type worker struct {
	taken bool
	// holds has the chunk in each buffer plus 1: negative while it is computed, 0 for none.
	holds [BuffersPerWorker]int
}

// New returns a crew that borrows from pool.
func New(pool *Pool) *Crew {
	c := &Crew{pool: pool, workers: make([]worker, pool.Threads())}
	c.changed.L, c.help, c.workers[0].taken = &c.mu, c.helpOut, true
	return c
}

// Run returns when all chunks of work are folded. The caller holds one of the
// pool's threads, and says whether enough work lies ahead to wake others for.
func (c *Crew) Run(work Work, chunks int, recruit bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.work, c.chunks, c.next, c.folded = work, chunks, 0, 0
	c.announce()
	start := c.pool.now()
	for c.folded < chunks {
		if recruit {
			c.recruit()
		}
		if c.step(0) {
			continue
		}
		if since := c.pool.now(); !c.spin() {
			c.changed.Wait()
			// Any shorter wait was still better than working alone.
			if delay := c.pool.now() - since; delay > since-start {
				c.pool.ledger.delayed(c.pool.now(), delay)
			}
		}
	}
}

func (c *Crew) recruit() {
	wanted := min(c.chunks-c.next, len(c.workers)) - 1 - c.helpers
	if wanted <= 0 {
		return
	}
	for range min(wanted, c.pool.lendable()-c.starting) {
		c.helpers++
		c.starting++
		go c.help()
	}
}

// Dismiss tells the helpers that no work follows.
func (c *Crew) Dismiss() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.work = nil
	c.announce()
}

// helpOut takes its thread only once it runs, so that no task waits for it to wake.
func (c *Crew) helpOut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.starting--
	if c.work != nil && c.pool.TryAcquire() {
		mine := slices.IndexFunc(c.workers, func(s worker) bool { return !s.taken })
		c.workers[mine].taken = true
		c.helpFrom(mine)
		c.workers[mine].taken = false
		c.pool.Release()
	}
	c.helpers--
}

func (c *Crew) helpFrom(mine int) {
	for c.work != nil && c.pool.waiting.Load() == 0 {
		if start := c.pool.now(); c.step(mine) {
			c.pool.ledger.helped(c.pool.now() - start)
			continue
		}
		if c.yieldAndSpin() {
			continue
		}
		if c.next < c.chunks {
			// An earlier chunk has stalled, most likely because this helper took its core.
			c.pool.ledger.delayed(c.pool.now(), wakeUp)
		}
		return
	}
}

// step computes the next chunk, if there is one and the worker has a buffer for it.
// It is called with the lock held, like all that follows.
func (c *Crew) step(mine int) bool {
	holds := &c.workers[mine].holds
	buffer := slices.Index(holds[:], 0)
	if c.next == c.chunks || buffer < 0 {
		return false
	}
	work, chunk := c.work, c.next
	c.next++
	holds[buffer] = -(chunk + 1)
	c.unlocked(func() { work.Compute(chunk, mine, buffer) })
	holds[buffer] = chunk + 1
	for more := true; more; {
		more = c.foldNext()
	}
	c.announce()
	return true
}

func (c *Crew) foldNext() bool {
	for i := range c.workers {
		if buffer := slices.Index(c.workers[i].holds[:], c.folded+1); buffer >= 0 {
			c.work.Fold(c.folded, i, buffer)
			c.workers[i].holds[buffer] = 0
			c.folded++
			return true
		}
	}
	return false
}

func (c *Crew) announce() {
	c.changes.Add(1)
	c.changed.Signal()
}

// spin waits a moment for a change, and reports whether one came.
func (c *Crew) spin() bool { return c.spinAfter(func() {}) }

// yieldAndSpin first lets other goroutines run: one of them may be about to start a task.
func (c *Crew) yieldAndSpin() bool { return c.spinAfter(runtime.Gosched) }

func (c *Crew) spinAfter(first func()) bool {
	seen := c.changes.Load()
	c.unlocked(func() {
		first()
		for end := c.pool.now() + patience; c.pool.now() < end; {
			if c.changes.Load() != seen {
				return
			}
		}
	})
	return c.changes.Load() != seen
}

func (c *Crew) unlocked(do func()) {
	c.mu.Unlock()
	defer c.mu.Lock()
	do()
}
