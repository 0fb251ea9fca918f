package sched

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// An answer that there is reason to doubt is held, while its node goes on to other tasks, until
// this process has computed it too. Those are a node's first answer to each form of task, its first
// for each shard if it reads its own files, and any whose size stands out.

// A process is one life of a node: what was shown of it says nothing of the next behind its port.
type process struct {
	node *node
	life int
}

func (n *node) process() process { return process{n, n.life} }

// A visit is a process's first dealing with a shard.
type visit struct {
	process
	shard int
}

func (c *call) visit() visit { return visit{c.process, c.shard.index} }

// A proof is a node's latest good answer, for the job that comes straight after.
type proof struct {
	process
	until time.Duration
}

// verifiable reports whether this process could compute the call's answer.
func (c *call) verifiable() bool {
	j, x := c.binding.job, c.shard.exchange
	return x.form != "" && !j.closed && c.node.id != Self && x.plan == j.plan && c.shard.fits(j.self.group)
}

func (c *call) proven() bool { return c.binding.proven[c.shard.exchange.form] == c.process }

// planVerification adds to a Train what must be known about its answer in advance.
func (m *Machine) planVerification(c *call, train *Action) {
	b, n := c.binding, c.node
	c.process, c.restarts, c.readsFiles = n.process(), n.restarts, n.info.ReadsFiles
	if c.readsFiles || !c.verifiable() {
		return
	}
	train.CompareRows = !b.job.plan.visited[c.visit()]
	// The trials of a sweep are jobs too short to pay for a proof each.
	form := c.shard.exchange.form
	if p := n.proofs[form]; p.process == c.process && m.now < p.until {
		b.proven[form] = c.process
	}
	if !c.proven() && b.first == nil {
		b.first, train.Recompute = c, true
	}
}

// isFirst reports whether the answer is the first of its node, or the first from one of its files.
func (c *call) isFirst() bool {
	j := c.binding.job
	return !c.proven() || c.readsFiles && j.believed == nil && !j.plan.visited[c.visit()]
}

// isTestimony reports whether the answer would decide a dispute.
func (c *call) isTestimony() bool {
	return c.readsFiles && c.shard.open() && c.shard.dispute() != nil
}

func (c *call) standsOut() bool { return c.shard.exchange.sizes.outlier(c.shard.index, c.size) }

func (c *call) doubted() bool {
	j, sh := c.binding.job, c.shard
	if !c.verifiable() {
		return false
	}
	// A finite answer would get the nodes blamed that had none.
	return c.isFirst() || sh.open() && (c.isTestimony() || j.dissents(c.binding) || sh.hasNonFinite() || c.standsOut())
}

// waits reports whether a verdict that is on its way may settle a doubted answer too.
func (c *call) waits() bool {
	b := c.binding
	switch first := b.first; {
	case c.shard.verifying:
		return true
	case c.isTestimony():
		return false
	case b.job.dissents(b):
		return true
	case !c.proven():
		return first != nil && first != c && (first.verifying || !first.held && !first.overdue && !first.cancelled)
	}
	// When one answer's size has moved, those of all shards may have.
	return !c.isFirst() && b.job.verifying > 0
}

// receive takes a finite answer.
func (m *Machine) receive(c *call) {
	// The last answer of a job must not get past the evidence that came with it.
	if j := c.binding.job; c.doubted() || c.shard.open() && j.errMixedRows() != nil {
		c.held, j.held = true, append(j.held, c)
		c.shard.held++
		return
	}
	m.accept(c)
}

// accept counts an answer, unless it is late.
func (m *Machine) accept(c *call) {
	n, sh := c.node, c.shard
	if !sh.open() {
		m.end(c, Late)
		return
	}
	m.end(c, Counted)
	n.done++
	sh.exchange.plan.hold(c.binding, sh.index) // A copy that lost may never have received the shard.
	sh.exchange.sizes.add(sh.index, c.size)
	if c.proven() {
		n.proofs[sh.exchange.form] = proof{c.process, m.now + proofLasts}
	}
	if !c.binding.slow() {
		sh.exchange.movedAt = m.now
	}
	m.complete(sh)
}

// end says what became of a task.
func (m *Machine) end(c *call, outcome Outcome) {
	m.unhold(c)
	if c.ended = true; c.binding.first == c {
		c.binding.first = nil
	}
	m.emit(Action{Op: Ended, Call: c.id, Node: c.node.id, Job: c.binding.job.id, Shard: c.shard.index, Outcome: outcome})
}

func (m *Machine) unhold(c *call) {
	if j := c.binding.job; c.held {
		c.held, j.held = false, without(j.held, c)
		c.shard.held--
	}
}

// discard drops an answer that was held, so that its shard goes out again.
func (m *Machine) discard(c *call, outcome Outcome) {
	if !c.ended {
		m.end(c, outcome)
		m.updateRetries(c.shard)
	}
}

// judge runs in every step, and takes a job's held answers and disputes as far as they can go.
func (m *Machine) judge(j *job) {
	for moved := true; moved; moved = m.closeDisputes(j) || m.releaseHeld(j) {
		if err := j.errMixedRows(); err != nil {
			if j.exchange != nil {
				m.giveUp(j, err)
			}
			return
		}
	}
}

// releaseHeld reports whether some answer is held no longer.
func (m *Machine) releaseHeld(j *job) (released bool) {
	for _, c := range slices.Clone(j.held) {
		switch {
		case c.verifying:
		case c.binding.leftOut != nil:
			m.discard(c, Cancelled)
		case !c.doubted():
			m.accept(c)
		case !c.waits():
			m.verify(c)
		}
		released = released || !c.held
	}
	return released
}

func (m *Machine) verify(c *call) {
	b := c.binding
	c.verifying, c.shard.verifying, m.calls[c.id] = true, true, c
	b.job.verifying++
	if !c.proven() {
		b.first = c
	}
	m.emit(Action{Op: Verify, Call: c.id, Node: c.node.id, Job: b.job.id, Shard: c.shard.index})
}

func (e Verified) apply(m *Machine) {
	c := m.calls[e.Call]
	j, sh := c.binding.job, c.shard
	delete(m.calls, c.id)
	c.verifying, sh.verifying = false, false
	j.verifying--
	switch {
	case c.cancelled || c.binding.leftOut != nil || !c.verifiable():
		m.discard(c, Cancelled)
	case e.Verdict == Refuted && c.readsFiles:
		m.dissent(c, e)
	case e.Verdict == Refuted:
		m.discard(c, Wrong)
		m.warn(j, fmt.Sprintf("node %s returned a wrong answer for %s, and is left out of this job: check that machine", c.node.name, sh.Name))
		m.leaveOut(c)
	default:
		if e.Verdict == Undecided && sh.hasNonFinite() {
			sh.failures.nonFinite = nil // they are not shown to be wrong
		}
		if d := sh.dispute(); d != nil && c.readsFiles {
			m.closeDispute(j, d, c, e.Verdict == Confirmed && j.believed == nil)
		}
		m.trust(c)
		m.accept(c)
	}
}

// trust spares the call's node the verification of answers like this one.
func (m *Machine) trust(c *call) {
	if !c.isFirst() && c.shard.open() && c.standsOut() {
		c.shard.exchange.sizes.widen()
	}
	if c.readsFiles {
		c.binding.job.plan.visited[c.visit()] = true
	}
	if c.process == c.node.process() {
		c.binding.proven[c.shard.exchange.form] = c.process
	}
}

// leaveOut gives the node of a refuted answer no more of the job's work, until it has been restarted.
func (m *Machine) leaveOut(c *call) {
	b, n := c.binding, c.node
	if c.restarts != n.restarts {
		return
	}
	b.leftOut = errors.New("its answer for " + c.shard.Name + " was not what this process computes")
	n.cause = b.leftOut
	n.failures++
	n.life++ // so that other jobs verify it again
	for _, task := range b.job.tasks {
		if task.binding == b && !task.cancelled {
			m.stop(task)
			m.detach(task)
			m.updateRetries(task.shard)
		}
	}
	m.refreshBinding(b)
}

// dropHeld gives up all of a job's answers that are not yet judged.
func (m *Machine) dropHeld(j *job) {
	for len(j.disputes) > 0 {
		m.closeDispute(j, j.disputes[0], nil, false)
	}
	for _, c := range slices.Clone(j.held) {
		if !c.verifying {
			m.discard(c, Cancelled)
		} else if !c.cancelled {
			m.cancel(c, nil)
		}
	}
}
