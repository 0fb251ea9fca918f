package wire

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// freeBytes of each message are not counted, so that pings and the
	// standard job's tasks never wait behind large messages.
	freeBytes = chunkSize
	// contendedTimeout replaces the message timeout while others wait for memory.
	contendedTimeout = time.Second
	// collectAbove is the size of message whose garbage goes before the next may come.
	collectAbove = 12 << 20
)

var (
	errNoMemory      = errors.New("other callers' messages fill the memory for messages (--buffer-size)")
	errStalledHolder = errors.New("the caller stalled in the middle of a message while others waited for memory")
)

// A budget shares the memory for messages among a server's connections.
//
// An account may grow only while it holds less than is left, so however many
// large messages compete, some room remains for a smaller one. Accounts that
// each hold a part could wait for each other forever, so one of them may
// be overdrawn: it grows outside the budget until its call ends.
type budget struct {
	timeout time.Duration

	mu        sync.Mutex
	left      int64
	overdrawn *account
	holders   map[*account]struct{}
	freed     chan struct{} // nil while nobody waits
	served    time.Time     // when a counted message last went through
	checked   time.Time
}

func newBudget(limits Limits) *budget {
	return &budget{timeout: limits.MessageTimeout, left: limits.BufferBytes, holders: map[*account]struct{}{}}
}

// An account is one connection's share of a budget. A nil account is unlimited.
type account struct {
	budget *budget
	ctx    context.Context
	evict  func(cause error)

	// since is when the connection last made progress, or nil when it is not waiting for its peer.
	since atomic.Pointer[time.Time]
	// used is what the current message needs, and held the part of it that the budget counts now.
	used, held int64
	waited     time.Duration // by the current message
}

// take waits until n more bytes may be used.
func (a *account) take(n int64) (waited bool, err error) {
	if a == nil {
		return false, nil
	}
	if a.used += n; a.used <= freeBytes {
		return false, nil
	}
	freed, _ := a.budget.grant(a, n)
	if freed == nil {
		return false, nil
	}

	// This wait is not the peer's fault.
	a.stopWaiting()
	began := time.Now().Add(-a.waited)
	defer func() { a.waited = time.Since(began) }()
	recheck := time.NewTicker(contendedTimeout / 4)
	defer recheck.Stop()
	for {
		select {
		case <-freed:
		case <-recheck.C:
		case <-a.ctx.Done():
			return true, context.Cause(a.ctx)
		}
		var served time.Time
		if freed, served = a.budget.grant(a, n); freed == nil {
			return true, nil
		}
		// A queue that moves is worth waiting in.
		if min(time.Since(began), time.Since(served)) > a.budget.timeout {
			return true, errNoMemory
		}
	}
}

// grant gives a the bytes, or else returns a channel that closes when it is worth asking again.
func (b *budget) grant(a *account, n int64) (freed <-chan struct{}, served time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.overdrawn == a:
	case a.held+n <= b.left:
		b.left -= n
	case b.overdrawn == nil:
		b.overdrawn = a
		b.left += a.held
	default:
		b.evictStalled()
		if b.freed == nil {
			b.freed = make(chan struct{})
		}
		return b.freed, b.served
	}
	a.held += n
	b.holders[a] = struct{}{}
	return nil, b.served
}

func (b *budget) evictStalled() {
	now := time.Now()
	if now.Sub(b.checked) < contendedTimeout/8 {
		return
	}
	b.checked = now
	for holder := range b.holders {
		if since := holder.since.Load(); since != nil && now.Sub(*since) > contendedTimeout {
			holder.evict(errStalledHolder)
		}
	}
}

// awaitPeer notes that the peer has kept up so far, and is waited for.
func (a *account) awaitPeer() {
	if a != nil {
		a.since.Store(new(time.Now()))
	}
}

// stopWaiting notes that the peer is not waited for.
func (a *account) stopWaiting() {
	if a != nil {
		a.since.Store(nil)
	}
}

// suspend stops counting the current message.
func (a *account) suspend(served bool) {
	if a.held == 0 {
		return
	}
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.overdrawn == a {
		b.overdrawn = nil
	} else {
		b.left += a.held
	}
	a.held = 0
	delete(b.holders, a)
	if served {
		b.served = time.Now()
	}
	if b.freed != nil {
		close(b.freed)
		b.freed = nil
	}
}

// resume counts a suspended message again, for its reply is about as large.
// That memory is in use already, so it does not wait, and may overdraw.
func (a *account) resume() {
	if a == nil || a.held > 0 || a.used <= freeBytes {
		return
	}
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	a.held = a.used
	b.holders[a] = struct{}{}
	if b.overdrawn == nil && a.held > b.left {
		b.overdrawn = a
	} else {
		b.left -= a.held
	}
}

// endMessage ends the current message.
func (a *account) endMessage(served bool) {
	if served && a.used > collectAbove {
		// Left to itself, the collector lets the heap reach twice the largest
		// message and its decoded form. A collection costs less than such a message.
		runtime.GC()
	}
	a.suspend(served)
	a.used, a.waited = 0, 0
}

type accountKey struct{}

// BeginWork tells the server that a handler now bounds the memory of its
// arguments itself, so that long work on a large message does not keep other
// large messages waiting. Only the handler's own goroutine may call it.
func BeginWork(ctx context.Context) {
	if a, ok := ctx.Value(accountKey{}).(*account); ok {
		a.suspend(true)
	}
}
