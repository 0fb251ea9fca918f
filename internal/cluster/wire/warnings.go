package wire

import (
	"log/slog"
	"sync"
	"time"
)

const (
	warningBurst    = 200
	warningInterval = time.Second
)

// Warnings logs what callers do wrong, without letting them fill the disk: after
// a burst, one line a second gets through and says how many were left out.
type Warnings struct {
	log *slog.Logger

	mu      sync.Mutex
	paidTo  time.Time // each line moves it on by one interval
	dropped int
}

// NewWarnings writes to log.
func NewWarnings(log *slog.Logger) *Warnings { return &Warnings{log: log} }

// Warn is as slog.Logger.Warn.
func (w *Warnings) Warn(message string, args ...any) {
	dropped, ok := w.admit(time.Now())
	if !ok {
		return
	}
	if dropped > 0 {
		args = append(args, "warnings_left_out", dropped)
	}
	w.log.Warn(message, args...)
}

func (w *Warnings) admit(now time.Time) (dropped int, ok bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.paidTo.Before(now) {
		w.paidTo = now
	}
	if w.paidTo.Sub(now) >= warningBurst*warningInterval {
		w.dropped++
		return 0, false
	}
	w.paidTo = w.paidTo.Add(warningInterval)
	dropped, w.dropped = w.dropped, 0
	return dropped, true
}
