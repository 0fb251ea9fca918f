package sched

import (
	"fmt"
	"slices"
	"time"
)

type job struct {
	id      JobID
	members bool
	patient bool // it has only the members, and waits while there are none
	seats   []*seat
	groups  []*group // oldest first
	self    *seat    // always there, if only to check non-finite deltas
	plan    *plan
	round   *round  // nil between rounds
	tasks   []*call // of this round and of earlier ones
	asking  int     // asks made for it whose answer is expected soon
	tally   tally

	// Seats wait in these lists, flagged, so that nothing has to search for them.
	parked  []*seat // free, but to be given none of the waiting shards
	absent  []*seat // unreachable
	refused []*seat // refused since the round began

	typical float64 // nanoseconds for a row; 0 before the first timing
	timedBy float64 // typical, when the tasks last got their deadlines

	forced  bool  // refusals are being ignored
	willing *seat // the last seat found not to be refusing

	// stalled wakes dispatch and retry wakes checkViable, which every step runs anyway.
	stalled, retry timer
	opening        timer // runs while the first probes may be expected back
	outage         outage
	said           struct{ forced, standIn, waiting bool }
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
	j.patient = e.Members && !slices.ContainsFunc(e.Nodes, func(n NodeRef) bool { return n.ID != Self })
	j.stalled.fire = func() {}
	j.retry.fire = j.stalled.fire
	j.opening.fire = func() { m.unpark(j) }
	m.arm(&j.opening, m.now+askPatience)
	m.jobs = append(m.jobs, j)
	for _, ref := range e.Nodes {
		if n := m.node(ref); n.seatOf(j) == nil {
			m.takeUp(n)
			m.addSeat(&seat{job: j, node: n, listed: true})
		}
	}
	for _, n := range m.roster {
		if e.Members && n.member && n.seatOf(j) == nil {
			m.takeUp(n)
			m.addSeat(&seat{job: j, node: n})
		}
	}
	self := m.nodes[Self]
	if j.self = self.seatOf(j); j.self == nil {
		j.self = m.addSeat(&seat{job: j, node: self, referee: true})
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
		j.plan = newPlan(e.Shards)
	}
	for _, g := range j.groups {
		if g.next = 0; changed {
			g.fit = nil
		}
	}
	j.round, j.outage = newRound(j, e.Window, m.now), outage{}
	m.unpark(j)
	m.forgiveRefusals(j)
	m.probeAbsent(j)
}

func (e Abort) apply(m *Machine) { m.abort(m.job(e.Job)) }

func (e Close) apply(m *Machine) {
	j := m.job(e.Job)
	m.abort(j)
	for _, s := range j.seats {
		m.removeSeat(s)
	}
	m.timers.remove(&j.opening)
	m.jobs = without(m.jobs, j)
}

func (m *Machine) abort(j *job) {
	m.endRound(j)
	for _, c := range j.tasks {
		m.stop(c)
	}
}

func (m *Machine) giveUp(j *job, err error) {
	m.abort(j)
	m.emit(Action{Op: GiveUp, Job: j.id, Err: err})
}

func (m *Machine) endRound(j *job) {
	if j.round != nil {
		j.round = nil
		m.roundsEnded++
		m.timers.remove(&j.stalled)
		m.timers.remove(&j.retry)
	}
}

// awaitsProbes reports whether the job has just begun, and some first probes are still out.
func (j *job) awaitsProbes() bool { return j.tally.unknown > 0 && j.opening.armed() }

// estimate is the typical time of a shard in this job, or 0 before the first timing.
func (j *job) estimate(sh *shard) time.Duration { return time.Duration(j.typical * sh.rows) }
