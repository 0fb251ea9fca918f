package crew

import (
	"sync"
	"time"
)

// A ledger decides whether lending threads pays. A thread that is idle here may
// be a core that another process is using, and a helper then holds its task up
// and takes time from that process. When delays outweigh the help, lending
// pauses, for longer each time that they come straight back.
type ledger struct {
	mu              sync.Mutex
	credit          time.Duration
	pause, resumeAt time.Duration
}

const (
	mostCredit     = 50 * time.Millisecond
	creditPerDelay = 4
	pausePerDelay  = 30
	pauseGrowth    = 4
	longestPause   = time.Second
	straightBack   = 20 * time.Millisecond
)

func (l *ledger) helped(work time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.credit = min(l.credit+work, mostCredit)
}

func (l *ledger) delayed(now, delay time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now < l.resumeAt {
		return
	}
	if l.credit -= creditPerDelay * delay; l.credit >= 0 {
		return
	}
	pause := pausePerDelay * delay
	if now-l.resumeAt < straightBack {
		pause = max(pause, pauseGrowth*l.pause)
	}
	l.credit, l.pause = 0, min(pause, longestPause)
	l.resumeAt = now + l.pause
}

func (l *ledger) paused(now time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return now < l.resumeAt
}
