package sched

import (
	"math"
	"slices"
	"time"
)

// State says in a word what a node is doing.
type State string

// The states of a node.
const (
	Probing  State = "probing" // no probe has told yet whether it answers
	Idle     State = "idle"
	Busy     State = "busy"
	Refusing State = "refusing" // it rests after a refusal
	Down     State = "down"
	Unused   State = "unused" // no job uses it and it is no member, so it is not watched
)

// Status is what the machine knows of a node.
type Status struct {
	Node     NodeID
	Info     Info // zero until a probe has told
	State    State
	Slow     bool // at its work, which is what scheduling goes by
	Lags     bool // it is much slower than another, load delays included
	Running  int
	Done     int
	Refusals int
	Failures int
	// Busy is the time in which it had a task. RowsPerSecond counts load delays too.
	Busy          time.Duration
	RowsPerSecond float64
	LastError     error
}

// Nodes describes the nodes, oldest first. It leaves out members that have
// left, and [Self] until a job trains there.
func (m *Machine) Nodes() []Status {
	list := make([]Status, 0, len(m.byAge))
	least := math.Inf(1)
	for _, n := range m.byAge {
		if n.shown() && n.state != down {
			least = min(least, n.slownessWithDelays())
		}
	}
	for _, n := range m.byAge {
		if !n.shown() {
			continue
		}
		status := Status{
			Node: n.id, Info: n.info, State: n.stateWord(), Slow: n.slowness > 0, Lags: n.slownessWithDelays() > slowFactor*least,
			Running: n.training(), Done: n.done, Refusals: n.refusals, Failures: n.failures,
			Busy: n.busyFor, LastError: n.cause,
		}
		if n.tasks > 0 {
			status.Busy += m.now - n.busySince
		}
		if n.secondsTaken > 0 {
			status.RowsPerSecond = n.rowsDone / n.secondsTaken
		}
		list = append(list, status)
	}
	return list
}

// slownessWithDelays is at least 1. Scheduling leaves load delays out, since a policy that sends
// tasks after a refusal is meant to pay for them.
func (n *node) slownessWithDelays() float64 {
	slowness := max(n.slowness, 1)
	if n.secondsDelayed > 0 {
		slowness *= n.secondsTaken / max(n.secondsTaken-n.secondsDelayed, time.Microsecond.Seconds())
	}
	return slowness
}

func (n *node) shown() bool {
	return (!n.departed || n.wanted()) && (n.id != Self || n.trainsForAJob())
}

func (n *node) trainsForAJob() bool {
	return n.done > 0 || n.busy() || slices.ContainsFunc(n.bindings, func(b *binding) bool { return !b.onlyChecks })
}

func (n *node) stateWord() State {
	switch {
	case n.state == down:
		return Down
	case n.training() > 0:
		return Busy
	case !n.wanted() && n.id != Self:
		return Unused
	case n.state == unknown:
		return Probing
	case n.backoff.armed():
		return Refusing
	default:
		return Idle
	}
}
