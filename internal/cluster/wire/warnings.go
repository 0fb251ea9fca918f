package wire

import (
	"log/slog"
	"sync/atomic"

	"golang.org/x/time/rate"
)

const warningBurst, warningsPerSecond = 200, 1

// Warnings logs what callers do wrong, without letting them fill the disk: after
// a burst, one line a second gets through and says how many were left out.
type Warnings struct {
	log     *slog.Logger
	limiter *rate.Limiter
	dropped atomic.Int64
}

// NewWarnings writes to log.
func NewWarnings(log *slog.Logger) *Warnings {
	return &Warnings{log: log, limiter: rate.NewLimiter(warningsPerSecond, warningBurst)}
}

// Warn is as slog.Logger.Warn.
func (w *Warnings) Warn(message string, args ...any) {
	if !w.limiter.Allow() {
		w.dropped.Add(1)
		return
	}
	if dropped := w.dropped.Swap(0); dropped > 0 {
		args = append(args, "warnings_left_out", dropped)
	}
	w.log.Warn(message, args...)
}
