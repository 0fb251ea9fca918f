package wire

import (
	"errors"
	"sync"
)

var (
	errEvicted  = errors.New("it was idle, and there are too many connections (--max-connections, ulimit -n)")
	errStopping = errors.New("the server is stopping")
)

// A roster knows which of a server's connections have a call running.
type roster struct {
	capacity int

	mu       sync.Mutex
	sessions map[*session]activity
	clock    uint64
	stopped  bool
}

type activity struct {
	since   uint64 // by the roster's clock
	called  bool
	running bool
}

func newRoster(capacity int) *roster {
	return &roster{capacity: capacity, sessions: map[*session]activity{}}
}

// add makes room for s, unless every connection has a call running.
func (r *roster) add(s *session) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.sessions) >= r.capacity && !r.evictLocked() {
		return false
	}
	r.clock++
	r.sessions[s] = activity{since: r.clock}
	return true
}

func (r *roster) remove(s *session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.sessions, s)
}

// setRunning marks the start or end of a call, and reports whether s may go on.
func (r *roster) setRunning(s *session, running bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, listed := r.sessions[s]; !listed || r.stopped {
		return false
	}
	r.clock++
	r.sessions[s] = activity{since: r.clock, called: true, running: running}
	return true
}

func (r *roster) evictIdle() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.evictLocked()
}

// evictLocked ends the connection that has been idle longest. While most idle
// ones have never made a call it picks among those, because a Python
// coordinator takes a closed connection for a dead node.
func (r *roster) evictLocked() bool {
	var oldest, oldestSilent *session
	var since, silentSince uint64
	silentMinusCalled := 0
	for s, a := range r.sessions {
		if a.running {
			continue
		}
		if oldest == nil || a.since < since {
			oldest, since = s, a.since
		}
		if a.called {
			silentMinusCalled--
			continue
		}
		silentMinusCalled++
		if oldestSilent == nil || a.since < silentSince {
			oldestSilent, silentSince = s, a.since
		}
	}
	if silentMinusCalled > 0 {
		oldest = oldestSilent
	}
	if oldest == nil {
		return false
	}
	delete(r.sessions, oldest)
	oldest.end(errEvicted)
	return true
}

// stop ends the idle connections now, and the others after their calls.
func (r *roster) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
	for s, a := range r.sessions {
		if !a.running {
			s.end(errStopping)
		}
	}
}
