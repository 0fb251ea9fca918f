package sweep

import "time"

const (
	// A sweep of up to so many trials reports every change.
	smallSweep = 200
	// longestHold is how long a larger one may keep a change to itself.
	longestHold = 500 * time.Millisecond
)

// A pace spaces out a sweep's reports. Each lists every trial, so a report for
// every change would cost the square of their number.
type pace struct {
	// left more changes, of every, make a report due.
	every, left int
	// overdue fires when a change has been held back for long enough.
	overdue <-chan time.Time
}

func newPace(trials int) *pace { return &pace{every: (trials + smallSweep - 1) / smallSweep} }

// changed counts a change, and tells whether to report now.
func (p *pace) changed(last bool) bool {
	if p.left--; p.left <= 0 || last {
		p.left, p.overdue = p.every, nil
		return true
	}
	if p.overdue == nil {
		p.overdue = time.After(longestHold)
	}
	return false
}

// hurry makes the next change due.
func (p *pace) hurry() { p.left, p.overdue = 0, nil }
