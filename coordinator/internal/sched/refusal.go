package sched

import "fmt"

func (m *Machine) accepted(n *node) {
	n.refusing, n.refusedInRow, n.acceptedAt = false, 0, m.now
	for _, b := range n.bindings {
		b.job.forced = false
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
	if n.backoff.armed() {
		return // another of its slots was refused at the same time
	}
	n.refusedInRow++
	until := m.now + backoff(n.refusedInRow)
	if limit := n.refusingSince + forceAfter; m.now < limit {
		until = min(until, limit)
	}
	m.arm(&n.backoff, until)
	for _, b := range n.bindings {
		m.reconsider(b.job) // Others may now take the shards that it holds.
		if !b.refused {
			b.refused, b.job.refused = true, append(b.job.refused, b)
		}
	}
}

// resetBackoff starts the back-off of the job's nodes afresh.
func (m *Machine) resetBackoff(j *job) {
	for _, b := range j.refused {
		if b.refused = false; !b.gone {
			b.node.refusedInRow = 0
			m.timers.remove(&b.node.backoff)
			m.refresh(b.node)
		}
	}
	j.refused = j.refused[:0]
}

// mustForce reports whether every live node that could train the shard has
// been refusing for too long.
func (m *Machine) mustForce(sh *shard) bool {
	j := sh.exchange.job
	if j.forced {
		return true
	}
	mayAccept := func(b *binding) bool {
		n := b.node
		// A node that accepted and has kept us waiting since may be frozen.
		live := n.state == up && !b.gone && !b.onlyChecks && b.leftOut == nil && (!n.stuck() || m.now < n.acceptedAt+forceAfter)
		return live && sh.fits(b.group) && !sh.excluded(n) && (!n.refusing || m.now < n.refusingSince+forceAfter)
	}
	// The node that settled this last time mostly does so again, which spares the search.
	if j.accepting != nil && mayAccept(j.accepting) {
		return false
	}
	waited := false
	for _, b := range j.bindings {
		if mayAccept(b) {
			j.accepting = b
			return false
		}
		waited = waited || b.node.refusing && m.now >= b.node.refusingSince+forceAfter
	}
	return waited
}

// force makes the job ignore refusals until one of its nodes accepts.
func (m *Machine) force(j *job) {
	if j.forced {
		return
	}
	j.forced = true
	m.resetBackoff(j)
	if !j.warned.forced {
		j.warned.forced = true
		m.warn(j, fmt.Sprintf("every live node has refused work for %v, so shards are handed out anyway until one accepts", forceAfter))
	}
}
