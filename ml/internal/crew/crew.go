package crew

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// SlotsPerSeat lets a thread start a chunk while its last waits to be folded.
const SlotsPerSeat = 2

// A Job is work in numbered chunks, whose results are combined in order.
type Job interface {
	// Compute leaves a chunk's result in a slot of a seat. Seats are numbered
	// below the pool's size, and each is used by one thread at a time.
	Compute(chunk, seat, slot int)
	// Fold takes that result. Calls come one at a time, by rising chunk.
	Fold(chunk, seat, slot int)
}

const (
	// wakeUp is about what it takes to start a helper on a busy machine: several
	// whole epochs of a small task.
	wakeUp = 300 * time.Microsecond
	// patience is how long a thread spins for more to do before it sleeps.
	patience = 30 * time.Microsecond
)

// A Crew runs jobs on its caller's thread, helped by idle threads of a pool.
// Helpers stay for a moment after a job, so a series of jobs wakes them once,
// and leave after the current chunk when someone waits for their thread.
type Crew struct {
	pool *Pool
	help func() // c.helpOut, bound once so that starting a helper allocates nothing
	// changes counts the events that may end a wait.
	changes atomic.Uint32

	mu                   sync.Mutex
	changed              sync.Cond
	job                  Job // the latest, until Dismiss
	chunks, next, folded int
	seats                []seat // the first is the caller's
	helpers, starting    int    // helpers includes those that are starting
}

type seat struct {
	taken bool
	// holds has the chunk in each slot plus 1: negative while it is computed, 0 for none.
	holds [SlotsPerSeat]int
}

// New returns a crew that borrows from pool.
func New(pool *Pool) *Crew {
	c := &Crew{pool: pool, seats: make([]seat, pool.Threads())}
	c.changed.L, c.help, c.seats[0].taken = &c.mu, c.helpOut, true
	return c
}

// Run returns when all chunks of job are folded. The caller holds one of the
// pool's threads, and says whether enough work lies ahead to wake others for.
func (c *Crew) Run(job Job, chunks int, recruit bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.job, c.chunks, c.next, c.folded = job, chunks, 0, 0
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
	wanted := min(c.chunks-c.next, len(c.seats)) - 1 - c.helpers
	if wanted <= 0 {
		return
	}
	for range min(wanted, c.pool.lendable()-c.starting) {
		c.helpers++
		c.starting++
		go c.help()
	}
}

// Dismiss tells the helpers that no job follows.
func (c *Crew) Dismiss() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.job = nil
	c.announce()
}

// helpOut takes its thread only once it runs, so that no task waits for it to wake.
func (c *Crew) helpOut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.starting--
	if c.job != nil && c.pool.TryAcquire() {
		mine := slices.IndexFunc(c.seats, func(s seat) bool { return !s.taken })
		c.seats[mine].taken = true
		c.helpFrom(mine)
		c.seats[mine].taken = false
		c.pool.Release()
	}
	c.helpers--
}

func (c *Crew) helpFrom(mine int) {
	for c.job != nil && c.pool.waiting.Load() == 0 {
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

// step computes the next chunk, if there is one and the seat has a slot for it.
// It is called with the lock held, like all that follows.
func (c *Crew) step(mine int) bool {
	holds := &c.seats[mine].holds
	slot := slices.Index(holds[:], 0)
	if c.next == c.chunks || slot < 0 {
		return false
	}
	job, chunk := c.job, c.next
	c.next++
	holds[slot] = -(chunk + 1)
	c.unlocked(func() { job.Compute(chunk, mine, slot) })
	holds[slot] = chunk + 1
	for more := true; more; {
		more = c.foldNext()
	}
	c.announce()
	return true
}

func (c *Crew) foldNext() bool {
	for i := range c.seats {
		if slot := slices.Index(c.seats[i].holds[:], c.folded+1); slot >= 0 {
			c.job.Fold(c.folded, i, slot)
			c.seats[i].holds[slot] = 0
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
