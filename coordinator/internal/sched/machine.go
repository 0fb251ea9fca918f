package sched

import (
	"slices"
	"time"
)

// Config holds the settings of a machine.
type Config struct {
	// Policy 1 ignores refusals; any other respects them.
	Policy      int
	TaskTimeout time.Duration
	// Self describes the coordinator's own process, which is not serial.
	Self Info
}

// A Machine is the scheduler. It is not safe for concurrent use.
type Machine struct {
	config Config
	now    time.Duration

	nodes   map[NodeID]*node
	byAge   []*node // the same nodes, oldest first
	jobs    []*job  // oldest first
	calls   map[CallID]*call
	timers  heap[*timer]
	touched []*node // nodes that lost a call or a use in this step
	quick   *node   // the last one found to be live and not slow

	lastCall       CallID
	lastSeq        int // orders timers that are due together, and nodes that wait their turn
	exchangesEnded int
	actions        []Action
}

// New returns a machine at time 0, whose only node is [Self].
func New(config Config) *Machine {
	config.TaskTimeout = min(config.TaskTimeout, longest)
	m := &Machine{config: config, nodes: map[NodeID]*node{}, calls: map[CallID]*call{}}
	self := m.node(NodeRef{Self, "this process"})
	self.state, self.known, self.info = up, true, config.Self
	self.info.Slots = max(1, config.Self.Slots)
	return m
}

// Step applies an event at a time counted from New, which must not go back.
// The actions are valid until the next step.
func (m *Machine) Step(now time.Duration, event Event) []Action {
	m.now, m.actions = now, m.actions[:0]
	// The event goes first, so that an answer which has come is never taken for a timeout.
	event.apply(m)
	for len(m.timers) > 0 && m.timers[0].at <= now {
		t := m.timers[0]
		m.timers.remove(t)
		t.fire()
	}
	for _, j := range m.jobs {
		m.judge(j)
		if j.exchange != nil {
			m.retime(j)
			m.checkViable(j)
			m.dispatch(j)
		}
	}
	for _, n := range m.touched {
		m.releaseIfIdle(n)
	}
	clear(m.touched)
	m.touched = m.touched[:0]
	m.keepOneQuick()
	return m.actions
}

// Deadline is when the machine next needs a [Tick], if it needs one.
func (m *Machine) Deadline() (at time.Duration, ok bool) {
	if len(m.timers) == 0 {
		return 0, false
	}
	return m.timers[0].at, true
}

func (Tick) apply(*Machine) {}

func (m *Machine) emit(a Action) { m.actions = append(m.actions, a) }

func (m *Machine) warn(j *job, text string) { m.emit(Action{Op: Warn, Job: j.id, Text: text}) }

func (m *Machine) nextSeq() int {
	m.lastSeq++
	return m.lastSeq
}

type timer struct {
	at    time.Duration
	seq   int
	index int
	fire  func()
}

func (t *timer) before(u *timer) bool { return t.at < u.at || t.at == u.at && t.seq < u.seq }
func (t *timer) place() *int          { return &t.index }
func (t *timer) armed() bool          { return t.index != 0 }

func (m *Machine) arm(t *timer, at time.Duration) {
	t.at, t.seq = at, m.nextSeq()
	m.timers.put(t)
}

// without removes an item from a list and keeps the order of the rest.
func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
