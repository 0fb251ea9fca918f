package sched

import "fmt"

func (m *Machine) accepted(n *node) {
	n.refusing, n.refusedInRow, n.acceptedAt = false, 0, m.now
	for _, s := range n.seats {
		s.job.forced = false
	}
}

func (m *Machine) refused(n *node) {
	n.refusals++
	if !n.refusing {
		n.refusing, n.refusingSince = true, m.now
	}
}

// backOff rests a node whose refusal is respected.
func (m *Machine) backOff(n *node) {
	if n.rest.armed() {
		return // another of its slots was refused at the same time
	}
	n.refusedInRow++
	until := m.now + backoff(n.refusedInRow)
	if limit := n.refusingSince + forceAfter; m.now < limit {
		until = min(until, limit)
	}
	m.arm(&n.rest, until)
	for _, s := range n.seats {
		if !s.refused {
			s.refused, s.job.refused = true, append(s.job.refused, s)
		}
	}
}

// forgiveRefusals starts the back-off of the job's nodes afresh.
func (m *Machine) forgiveRefusals(j *job) {
	for _, s := range j.refused {
		if s.refused = false; !s.gone {
			s.node.refusedInRow = 0
			m.timers.remove(&s.node.rest)
			m.refresh(s.node)
		}
	}
	j.refused = j.refused[:0]
}

// mustForce reports whether every live node that could train the shard has
// been refusing for too long.
func (m *Machine) mustForce(sh *shard) bool {
	j := sh.round.job
	if j.forced {
		return true
	}
	mayAccept := func(s *seat) bool {
		n := s.node
		// A node that accepted and has kept us waiting since may be frozen.
		live := n.state == up && !s.gone && !s.referee && (!n.stuck() || m.now < n.acceptedAt+forceAfter)
		return live && sh.fits(s.group) && !sh.barred(n) && (!n.refusing || m.now < n.refusingSince+forceAfter)
	}
	// The node that settled this last time mostly does so again, which spares the search.
	if j.willing != nil && mayAccept(j.willing) {
		return false
	}
	waited := false
	for _, s := range j.seats {
		if mayAccept(s) {
			j.willing = s
			return false
		}
		waited = waited || s.node.refusing && m.now >= s.node.refusingSince+forceAfter
	}
	return waited
}

// force makes the job ignore refusals until one of its nodes accepts.
func (m *Machine) force(j *job) {
	if j.forced {
		return
	}
	j.forced = true
	m.forgiveRefusals(j)
	if !j.said.forced {
		j.said.forced = true
		m.warn(j, fmt.Sprintf("every live node has refused work for %v, so shards are handed out anyway until one accepts", forceAfter))
	}
}
