// Package turns decides which job runs next. It is a pure state machine: the disk,
// the clock and the jobs themselves belong to the caller.
//
// Jobs start in the order of their submission. The exception protects the process
// from a job that kills it, say by its memory. Nothing tells which of the running
// jobs was to blame, so those that were running at several deaths in a row become
// suspects, and start one at a time, before any other. The innocent ones get
// further and are trusted again; the guilty one collects the crashes alone.
package turns

import (
	"maps"
	"slices"
)

// A job's crashes are the deaths of the process that it has been running at since it last got further.
const (
	// SuspectAt crashes, a job starts on its own.
	SuspectAt = 3
	// GiveUpAt crashes, it does not start again.
	GiveUpAt = 8
)

// ID names a job.
type ID = uint64

// A Machine holds the jobs that have not ended.
type Machine struct {
	maxRunning, maxPending int

	pending  []ID
	suspects []ID // pending too, and first in line
	// running tells of each job whether it is a suspect. At most one is.
	running map[ID]bool
}

// New makes an empty machine.
func New(maxRunning, maxPending int) *Machine {
	return &Machine{maxRunning: maxRunning, maxPending: maxPending, running: map[ID]bool{}}
}

// InLine counts the jobs that wait for a turn.
func (m *Machine) InLine() int { return len(m.pending) + len(m.suspects) }

// Full reports whether a new job has to be refused.
func (m *Machine) Full() bool { return m.InLine() >= m.maxPending }

// Add puts a job in line, unless it has crashed too often. It does not mind
// [Machine.Full], since a restart must take back every job that was acknowledged.
func (m *Machine) Add(id ID, crashes int) (added bool) {
	switch {
	case crashes >= GiveUpAt:
		return false
	case crashes >= SuspectAt:
		m.suspects = append(m.suspects, id)
	default:
		m.pending = append(m.pending, id)
	}
	return true
}

// Next names a job that is to start now, and counts it as running.
func (m *Machine) Next() (id ID, ok bool) {
	if len(m.running) >= m.maxRunning || m.suspectRuns() {
		return 0, false
	}
	line, suspect := &m.pending, len(m.suspects) > 0
	if suspect {
		line = &m.suspects
	}
	if len(*line) == 0 {
		return 0, false
	}
	id, *line = (*line)[0], (*line)[1:]
	m.running[id] = suspect
	return id, true
}

func (m *Machine) suspectRuns() bool {
	for _, suspect := range m.running {
		if suspect {
			return true
		}
	}
	return false
}

// Running lists the running jobs, oldest first.
func (m *Machine) Running() []ID { return slices.Sorted(maps.Keys(m.running)) }

// Trust clears a running job of suspicion.
func (m *Machine) Trust(id ID) {
	if m.running[id] {
		m.running[id] = false
	}
}

// Remove forgets a job that was cancelled in line, or whose work has stopped.
func (m *Machine) Remove(id ID) {
	same := func(other ID) bool { return other == id }
	m.pending, m.suspects = slices.DeleteFunc(m.pending, same), slices.DeleteFunc(m.suspects, same)
	delete(m.running, id)
}
