package sched

import "time"

type state int

const (
	unknown state = iota // a probe will tell
	up
	down
)

// maxSlots bounds what a node may claim.
const maxSlots = 1024

// A node holds what is known of one address. It outlives exchanges and jobs.
type node struct {
	id       NodeID
	name     string
	info     Info
	known    bool // info is set
	state    state
	member   bool
	departed bool // it was a member, and nothing has used it since
	bindings []*binding

	probe   *call
	calls   []*call // asks and tasks
	asking  int     // how many of the calls are asks
	lateAsk int     // asks that have outlasted their grace
	overdue int     // tasks that have
	askTook time.Duration
	// connected is set while a connection may be open, since Machine.exchangesEnded was connectedIn.
	connected   bool
	connectedIn int

	// Health.
	heardAt         time.Duration
	cause           error
	faults          int  // failures since the last good task
	misses          int  // failed probes in a row
	changes         int  // of its abilities, since the last good task
	suspected       bool // a task became overdue, and the probe that followed is not back
	lost            bool // it was reported as Lost
	computesWrongly bool // it is down for a non-finite answer
	downAt          time.Duration
	check           timer
	forget          timer

	// Soundness.
	life     int              // grows whenever its answers must be verified anew
	restarts int              // grows when another process may have taken its place
	proofs   map[string]proof // by form

	// Refusals.
	refusing      bool // its last reply was no
	refusingSince time.Duration
	acceptedAt    time.Duration
	workedAt      time.Duration // when its last ask or task ended
	refusedInRow  int
	backoff       timer

	// Speed.
	slowness  float64 // its time over the typical one when last compared, if it was slow; else 0
	newlySlow bool    // it was quick before its last task
	retestDue bool
	retest    timer

	// Sharing.
	clock time.Duration // the latest start of a task, in the time that its job has used here
	hold  timer

	tasks, done, refusals, failures int
	busyFor, busySince              time.Duration
	// The rows and seconds of its tasks, load delays included, which fade with each new one.
	rowsDone, secondsTaken float64
	secondsDelayed         float64 // the part of them that was load delays
}

func (m *Machine) node(ref NodeRef) *node {
	if n := m.nodes[ref.ID]; n != nil {
		return n
	}
	n := &node{id: ref.ID, name: ref.Name, proofs: map[string]proof{}}
	n.check.fire = func() { m.checkHealth(n) }
	n.forget.fire = func() { m.forgetNode(n) }
	n.backoff.fire = func() { m.refresh(n) }
	n.hold.fire = n.backoff.fire
	n.retest.fire = func() {
		n.retestDue = true
		m.refresh(n)
	}
	m.nodes[n.id] = n
	m.byAge = append(m.byAge, n)
	return n
}

func (e SetMember) apply(m *Machine) {
	n := m.node(e.Node)
	m.touched = append(m.touched, n)
	if n.member == e.Member {
		return
	}
	if e.Member {
		m.acquire(n)
	}
	n.member, n.departed = e.Member, !e.Member
	for _, j := range m.jobs {
		switch b := n.bindingOf(j); {
		case !j.members:
		case e.Member && b == nil:
			m.bind(&binding{job: j, node: n})
		case !e.Member && !b.listed:
			j.bindings = without(j.bindings, b)
			m.unbind(b)
		}
	}
}

func (n *node) wanted() bool { return n.member || len(n.bindings) > 0 }

// concurrent reports whether the node is known to serve several calls at once.
func (n *node) concurrent() bool { return n.known && !n.info.Serial }

func (n *node) busy() bool { return n.probe != nil || len(n.calls) > 0 }

func (n *node) training() int { return len(n.calls) - n.asking }

// stuck reports whether the node is keeping us waiting, and so may be frozen.
func (n *node) stuck() bool { return n.lateAsk > 0 || n.overdue > 0 || n.suspected }

// free reports whether the node can be offered work now.
func (n *node) free() bool {
	if n.state != up || n.backoff.armed() || n.lateAsk > 0 || n.suspected {
		return false
	}
	switch {
	case n.info.Serial:
		return !n.busy()
	case n.id == Self:
		// One more task waits for a thread, which then never idles between two.
		return len(n.calls) <= n.info.Slots
	default:
		return len(n.calls) < n.info.Slots
	}
}

func (n *node) bindingOf(j *job) *binding {
	for _, b := range n.bindings {
		if b.job == j {
			return b
		}
	}
	return nil
}

// acquire is called before a node gets a new use. What is known of an unused
// node is stale, and a job must not be turned away for a serial node that has
// just been replaced, so both are probed first.
func (m *Machine) acquire(n *node) {
	n.departed = false
	m.timers.remove(&n.forget)
	stale := !n.wanted() || n.state == up && n.info.Serial
	if n.id != Self && stale && len(n.calls) == 0 {
		n.state = unknown
		m.probe(n)
	} else if n.id != Self && !n.check.armed() {
		m.arm(&n.check, m.now+checkEvery)
	}
}

// releaseIfIdle runs at the end of a step, when it is clear whether the node got more work.
func (m *Machine) releaseIfIdle(n *node) {
	if n.id == Self || n.busy() {
		return
	}
	if !n.concurrent() || !n.wanted() {
		m.hangUp(n)
	}
	switch {
	case n.wanted() || m.nodes[n.id] != n:
	case n.departed:
		m.forgetNode(n)
	case !n.forget.armed():
		m.arm(&n.forget, m.now+forgetAfter)
	}
}

func (m *Machine) hangUp(n *node) {
	if n.connected {
		n.connected = n.busy() // calls can be left from when it was not serial
		m.emit(Action{Op: HangUp, Node: n.id})
	}
}

func (m *Machine) forgetNode(n *node) {
	for _, t := range []*timer{&n.check, &n.forget, &n.backoff, &n.retest, &n.hold} {
		m.timers.remove(t)
	}
	delete(m.nodes, n.id)
	m.byAge = without(m.byAge, n)
	m.emit(Action{Op: Forget, Node: n.id})
}
