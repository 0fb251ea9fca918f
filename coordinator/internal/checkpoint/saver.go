package checkpoint

import (
	"log/slog"
	"time"
)

// pause separates two writes. It leaves half of the second that a kill may lose to the write itself.
const pause = 500 * time.Millisecond

// A Snapshot gives a job's key and state. The saver calls it on its own goroutine,
// and only if it is going to write, which keeps hashing out of the job's way.
type Snapshot func() (key string, state *State)

// A Saver writes one job's newest state in the background, so that quick rounds
// do not wait for the disk.
type Saver struct {
	store  *Store
	log    *slog.Logger
	newest chan Snapshot
	stop   chan struct{}
	done   chan struct{}

	// The last two rounds saved: the older one is the fallback.
	last, beforeLast int
	failing          bool
}

// NewSaver starts a saver for a job that begins after the given round.
func (s *Store) NewSaver(round int, log *slog.Logger) *Saver {
	if cause := s.unlocked.Swap(nil); cause != nil {
		log.Warn("the checkpoint folder's file system has no locks, so take care that no other process uses the folder", "folder", s.dir, "cause", *cause)
	}
	saver := &Saver{
		store: s, log: log, last: round,
		newest: make(chan Snapshot, 1), stop: make(chan struct{}), done: make(chan struct{}),
	}
	go saver.run()
	return saver
}

// Offer replaces the state that waits to be written. It never blocks.
func (s *Saver) Offer(snapshot Snapshot) {
	select {
	case <-s.newest:
	default:
	}
	s.newest <- snapshot
}

// Close returns once the last state offered is on disk, or has failed to get there.
func (s *Saver) Close() {
	close(s.stop)
	<-s.done
	select {
	case snapshot := <-s.newest:
		s.write(snapshot)
	default:
	}
}

func (s *Saver) run() {
	defer close(s.done)
	for {
		select {
		case snapshot := <-s.newest:
			s.write(snapshot)
		case <-s.stop:
			return
		}
		select {
		case <-time.After(pause):
		case <-s.stop:
			return
		}
	}
}

func (s *Saver) write(snapshot Snapshot) {
	key, state := snapshot()
	fallback := s.last
	if state.Round() == s.last {
		fallback = s.beforeLast
	}
	if err := s.store.save(key, state, fallback); err != nil {
		if !s.failing {
			s.log.Warn("cannot save a checkpoint; training goes on, and the last good one stays", "cause", err)
		}
		s.failing = true
		return
	}
	if s.failing {
		s.log.Info("checkpoints are being saved again", "round", state.Round())
	}
	s.last, s.beforeLast, s.failing = state.Round(), fallback, false
}
