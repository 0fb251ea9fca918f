package sched

import (
	"fmt"
	"slices"
	"time"
)

type job struct {
	id              JobID
	members, closed bool
	waitsForMembers bool // it has only the members, and waits while there are none
	bindings        []*binding
	groups          []*group // oldest first
	self            *binding // always there, if only to check non-finite answers
	plan            *plan
	exchange        *exchange // nil between exchanges
	tasks           []*call   // of this exchange and of earlier ones
	asking          int       // asks made for it whose reply is expected soon
	counts          counts

	// Bindings wait in these lists, flagged, so that nothing has to search for them.
	skipped     []*binding // free, but to be given none of the waiting shards
	unreachable []*binding // down, and to be probed when an exchange begins
	refused     []*binding // refused since the exchange began

	held      []*call // answers that are still to be judged
	verifying int     // how many of them this process is computing
	disputes  []*dispute
	// otherRows is the evidence that nodes have other rows than this process, and
	// believed names the first answer that was counted against this process's own.
	otherRows, believed error
	trainedHere         bool // Self has been given a task

	form    string  // of the latest exchange, and so of the timings in use
	typical float64 // nanoseconds for a row; 0 before the first timing
	timedBy float64 // typical, when the tasks last got their deadlines

	forced    bool     // refusals are being ignored
	accepting *binding // the last binding found not to be refusing

	// stalled wakes dispatch and recheck wakes checkViable, which every step runs anyway.
	stalled, recheck timer
	opening          timer // runs while the first probes may be expected back
	moving           timer // runs while shards are left to their holders
	outage           outage
	warned           struct{ forced, standIn, waiting bool }
}

func (m *Machine) job(id JobID) *job {
	for _, j := range m.jobs {
		if j.id == id {
			return j
		}
	}
	panic(fmt.Sprintf("sched: job %d is not open", id))
}

func (e Open) apply(m *Machine) {
	j := &job{id: e.Job, members: e.Members}
	j.waitsForMembers = e.Members && !slices.ContainsFunc(e.Nodes, func(n NodeRef) bool { return n.ID != Self })
	j.stalled.fire = func() {}
	j.recheck.fire = j.stalled.fire
	j.opening.fire = func() { m.reconsider(j) }
	j.moving.fire = j.opening.fire
	m.arm(&j.opening, m.now+askGrace)
	m.jobs = append(m.jobs, j)
	for _, ref := range e.Nodes {
		if n := m.node(ref); n.bindingOf(j) == nil {
			m.acquire(n)
			m.bind(&binding{job: j, node: n, listed: true})
		}
	}
	for _, n := range m.byAge {
		if e.Members && n.member && n.bindingOf(j) == nil {
			m.acquire(n)
			m.bind(&binding{job: j, node: n})
		}
	}
	self := m.nodes[Self]
	if j.self = self.bindingOf(j); j.self == nil {
		j.self = m.bind(&binding{job: j, node: self, onlyChecks: true})
	}
}

func (e Submit) apply(m *Machine) {
	j := m.job(e.Job)
	if len(e.Shards) == 0 {
		m.emit(Action{Op: Done, Job: j.id})
		return
	}
	changed := j.plan == nil || !j.plan.describes(e.Shards)
	if changed {
		m.dropHeld(j)
		j.plan = newPlan(e.Shards)
	}
	for _, g := range j.groups {
		if g.next = 0; changed {
			g.fit = nil
		}
	}
	if e.Form != j.form {
		m.switchTimings(j, e.Form)
	}
	j.exchange, j.outage = newExchange(j, e, m.now), outage{}
	m.reconsider(j)
	m.resetBackoff(j)
	m.probeUnreachable(j)
}

func (e Abort) apply(m *Machine) { m.abort(m.job(e.Job)) }

func (e Close) apply(m *Machine) {
	j := m.job(e.Job)
	m.abort(j)
	j.closed = true
	for _, b := range j.bindings {
		m.unbind(b)
	}
	m.timers.remove(&j.opening)
	m.jobs = without(m.jobs, j)
}

func (m *Machine) abort(j *job) {
	m.endExchange(j)
	for _, c := range j.tasks {
		m.stop(c)
	}
	m.dropHeld(j)
}

func (m *Machine) giveUp(j *job, err error) {
	m.abort(j)
	m.emit(Action{Op: GiveUp, Job: j.id, Err: err})
}

func (m *Machine) endExchange(j *job) {
	if j.exchange != nil {
		j.exchange = nil
		m.exchangesEnded++
		m.timers.remove(&j.stalled)
		m.timers.remove(&j.recheck)
		m.timers.remove(&j.moving)
	}
}

// awaitsProbes reports whether the job has just begun, and some first probes are still out.
func (j *job) awaitsProbes() bool { return j.counts.unknown > 0 && j.opening.armed() }

// estimate is the typical time of a shard in this job, or 0 before the first timing.
func (j *job) estimate(sh *shard) time.Duration { return time.Duration(j.typical * sh.rows) }
