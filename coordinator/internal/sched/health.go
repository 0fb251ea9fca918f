package sched

import (
	"fmt"
	"slices"
)

// probe starts a probe, unless it would be a second call to a node that may serve only one.
func (m *Machine) probe(n *node) {
	if n.probe == nil && (len(n.calls) == 0 || n.concurrent()) {
		n.probe = m.newCall(n, probing)
		m.arm(&n.probe.timer, m.now+answerTimeout)
		m.emit(Action{Op: Probe, Call: n.probe.id, Node: n.id})
	} else if !n.check.armed() {
		m.arm(&n.check, m.now+minBackoff)
	}
	m.refresh(n)
}

// checkHealth probes a node in use that is down or has been silent.
func (m *Machine) checkHealth(n *node) {
	switch {
	case !n.wanted() || n.probe != nil:
	case n.state != up:
		m.probe(n)
	case m.now < n.heardAt+checkEvery:
		m.arm(&n.check, n.heardAt+checkEvery)
	case len(n.calls) > 0 && !n.concurrent():
		// A serial node at work cannot be told from a frozen one. The task timeout bounds the wait.
		m.arm(&n.check, m.now+checkEvery)
	default:
		m.probe(n)
	}
}

func (e Probed) apply(m *Machine) {
	c := m.calls[e.Call]
	n := c.node
	m.endCall(c)
	n.suspected = false
	switch {
	case c.cancelled:
		m.unreachable(n, c.cause)
	case e.Err != nil:
		m.unreachable(n, e.Err)
	case n.state == down && c.start < n.downAt:
		// It has failed since the probe left, and must sit out its back-off.
		m.arm(&n.check, n.downAt+backoff(max(1, n.faults)))
	default:
		m.reached(n, e.Info)
	}
	m.refresh(n)
	for _, b := range n.bindings {
		if b.job.counts.unknown == 0 {
			m.reconsider(b.job) // nobody is ahead of the others any more
		}
	}
}

func (m *Machine) reached(n *node, info Info) {
	info.Slots = min(max(info.Slots, 1), maxSlots)
	if info.Serial {
		info.Slots = 1
	}
	if n.misses > 0 || info != n.info {
		// It may be another process now, of another speed, load and soundness.
		m.forgetSpeed(n)
		m.accepted(n)
		n.life, n.restarts = n.life+1, n.restarts+1
		for _, b := range n.bindings {
			b.leftOut = nil
		}
	}
	n.info, n.known, n.state = info, true, up
	n.misses, n.computesWrongly, n.heardAt = 0, false, m.now
	m.reportBack(n)
	m.arm(&n.check, m.now+checkEvery)
}

func (m *Machine) unreachable(n *node, cause error) {
	if n.state != down {
		m.goDown(n, cause)
	}
	n.cause, n.computesWrongly = cause, false
	n.misses++
	m.arm(&n.check, m.now+backoff(n.misses))
	if n.member && n.misses > 1 && m.now >= n.downAt+deadAfter {
		m.emit(Action{Op: Dead, Node: n.id})
	}
}

// probeTimedOut takes the node for frozen. A probe that fails in another way
// leaves the tasks alone, since a node that is stopping still finishes them.
func (m *Machine) probeTimedOut(c *call) {
	cause := errSilent()
	m.cancel(c, cause)
	if c.node.heardAt > c.start {
		return // it has finished a task meanwhile, so the others may finish too
	}
	for _, other := range slices.Clone(c.node.calls) {
		if other.stage == training && !other.cancelled {
			m.failTask(other, cause)
		}
	}
}

func errSilent() error {
	return fmt.Errorf("no answer in %v: it is frozen, cut off, or a Python node that serves another client", answerTimeout)
}

// reidentify probes a node that has been replaced by one with other abilities, which is no
// fault. It returns false if the node only ever says so, and must be blamed.
func (m *Machine) reidentify(n *node) bool {
	if n.state == up {
		if n.changes++; n.changes > maxChanges {
			return false
		}
		n.state = unknown
		m.probe(n)
	}
	return true
}

// blame takes a node out of service until a probe, after a back-off, finds it well.
func (m *Machine) blame(n *node, cause error) {
	// The calls that one fault breaks together count once.
	if n.state != down && n.id != Self {
		m.goDown(n, cause)
		n.faults++
		m.arm(&n.check, m.now+backoff(n.faults))
	}
	m.refresh(n)
}

func (m *Machine) goDown(n *node, cause error) {
	n.state, n.cause, n.downAt = down, cause, m.now
	n.failures++
	n.life++
	if !n.lost {
		n.lost = true
		m.emit(Action{Op: Lost, Node: n.id, Err: cause})
	}
}

// reportBack waits for a good task if it was a task that failed, so that a node
// which answers probes and nothing else does not fill the log.
func (m *Machine) reportBack(n *node) {
	if n.lost && n.state == up && n.faults == 0 {
		n.lost = false
		m.emit(Action{Op: Back, Node: n.id})
	}
}

// probeAbsent tries the job's unreachable nodes again, so that late and restarted ones join.
func (m *Machine) probeUnreachable(j *job) {
	unreachable := j.unreachable[:0]
	for _, b := range j.unreachable {
		if b.unreachable = !b.gone && b.node.state == down && b.node.misses > 0; b.unreachable {
			unreachable = append(unreachable, b)
		}
	}
	j.unreachable = unreachable
	for _, b := range unreachable {
		m.probe(b.node)
	}
}
