package sched

import (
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
	Slow     bool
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
	for _, n := range m.byAge {
		if !n.shown() {
			continue
		}
		status := Status{
			Node: n.id, Info: n.info, State: n.stateWord(), Slow: n.slowness > 0,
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
