// Package admission decides which job may start. It is a pure state machine: the
// disk, the clock and the jobs themselves belong to the caller.
//
// Jobs start in the order of their submission, each once there is room for its
// weight. The exception protects the process from a job that kills it, say by its
// memory. Nothing tells which of the running jobs was to blame, so those that were
// running at several deaths in a row become suspects, and start one at a time,
// before any other. The innocent ones get further and are trusted again; the
// guilty one collects the crashes alone.
package admission

import "slices"

// A job's crashes are the deaths of the process that it has been running at since it last got further.
const (
	// SuspectAt crashes, a job starts on its own.
	SuspectAt = 3
	// GiveUpAt crashes, it does not start again.
	GiveUpAt = 8
)

// A Machine holds the jobs that have not ended, each under the caller's ID.
type Machine[ID comparable] struct {
	room, maxPending int
	// Suspects are pending too, and first in line. At most one of them runs.
	pending, suspects, running []job[ID]
}

type job[ID comparable] struct {
	id      ID
	weight  int
	suspect bool
}

// New makes an empty machine, whose running jobs may weigh room together.
func New[ID comparable](room, maxPending int) *Machine[ID] {
	return &Machine[ID]{room: room, maxPending: maxPending}
}

// InLine counts the jobs that wait to start.
func (m *Machine[ID]) InLine() int { return len(m.pending) + len(m.suspects) }

// Full reports whether a new job has to be refused.
func (m *Machine[ID]) Full() bool { return m.InLine() >= m.maxPending }

// Add puts a job in line, unless it has crashed too often. It does not mind
// [Machine.Full], since a restart must take back every job that was acknowledged.
func (m *Machine[ID]) Add(id ID, weight, crashes int) (added bool) {
	switch {
	case crashes >= GiveUpAt:
		return false
	case crashes >= SuspectAt:
		m.suspects = append(m.suspects, job[ID]{id, weight, true})
	default:
		m.pending = append(m.pending, job[ID]{id, weight, false})
	}
	return true
}

// Next names a job that is to start now, and counts it as running.
func (m *Machine[ID]) Next() (id ID, ok bool) {
	line, room := &m.pending, m.room
	if len(m.suspects) > 0 {
		line = &m.suspects
	}
	for _, j := range m.running {
		if room -= j.weight; j.suspect {
			return id, false
		}
	}
	if len(*line) == 0 || (*line)[0].weight > room {
		return id, false
	}
	first := (*line)[0]
	*line, m.running = (*line)[1:], append(m.running, first)
	return first.id, true
}

// Running lists the running jobs, in the order in which they started.
func (m *Machine[ID]) Running() (ids []ID) {
	for _, j := range m.running {
		ids = append(ids, j.id)
	}
	return ids
}

// Trust clears a running job of suspicion.
func (m *Machine[ID]) Trust(id ID) {
	for i, j := range m.running {
		m.running[i].suspect = j.suspect && j.id != id
	}
}

// Remove forgets a job that was cancelled in line, or whose work has stopped.
func (m *Machine[ID]) Remove(id ID) {
	for _, list := range []*[]job[ID]{&m.pending, &m.suspects, &m.running} {
		*list = slices.DeleteFunc(*list, func(j job[ID]) bool { return j.id == id })
	}
}
