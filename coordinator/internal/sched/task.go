package sched

import (
	"fmt"
	"slices"
	"time"
)

func (m *Machine) startTask(c *call, b *binding, sh *shard) {
	j, n := b.job, b.node
	c.stage, c.start, c.binding, c.shard = training, m.now, b, sh
	c.queued = n.id == Self && n.training() > n.info.Slots
	c.index, j.tasks = len(j.tasks), append(j.tasks, c)
	c.charge()
	b.tasks++
	j.trainedHere = j.trainedHere || n.id == Self
	if n.tasks++; n.tasks == 1 {
		n.busySince = m.now
	}
	if n.id == Self || b.seq < 0 {
		b.seq = m.nextSeq()
	}
	if b.slow() {
		c.retest, n.retestDue, n.newlySlow = n.retestDue, false, false
		m.planRetest(b)
	} else {
		sh.exchange.movedAt = m.now
	}
	if b.onlyChecks && sh.failures == nil && !j.warned.standIn {
		j.warned.standIn = true
		m.warn(j, "the only nodes left return non-finite deltas for sound shards, so this process trains in their place")
	}
	sh.exchange.take(sh)
	c.moved = sh.exchange.plan.hold(b, sh.index) && sh.exchange.sticky
	sh.attempts = append(sh.attempts, c)
	train := Action{Op: Train, Call: c.id, Node: n.id, Job: j.id, Shard: sh.index}
	m.planVerification(c, &train)
	m.emit(train)
	m.checkDeadline(c)
}

func (e Trained) apply(m *Machine) {
	c := m.calls[e.Call]
	n, sh := c.node, c.shard
	m.endTask(c)
	c.took, c.size = m.now-c.start, e.Size
	m.comparedRows(c, e.Rows)
	if !c.cancelled && e.Result != NodeError {
		n.heardAt = m.now
	}
	switch {
	case c.cancelled && c.cause != nil:
		m.end(c, Failed)
	case c.cancelled || c.binding.leftOut != nil:
		m.end(c, Cancelled)
	case e.Result == Finite:
		m.succeeded(c)
		m.receive(c)
	case e.Result == NonFinite:
		m.end(c, NotFinite)
		m.nonFinite(c)
	case e.Result == ShardError || n.id == Self:
		m.end(c, Rejected)
		sh.exclude(n, e.Err)
	case e.Result == Changed && m.reidentify(n):
		m.end(c, Cancelled)
	default:
		m.end(c, Failed)
		m.countFailure(c, e.Err)
	}
	m.updateRetries(sh)
	m.refresh(n)
}

func (m *Machine) succeeded(c *call) {
	c.node.faults, c.node.changes = 0, 0
	m.reportBack(c.node)
	m.measure(c)
}

func (m *Machine) endTask(c *call) {
	j, n := c.binding.job, c.node
	m.endCall(c)
	m.detach(c)
	last := len(j.tasks) - 1
	j.tasks[c.index] = j.tasks[last]
	j.tasks[c.index].index = c.index
	j.tasks = slices.Delete(j.tasks, last, last+1)
	c.settle(m.now - c.start)
	c.binding.tasks--
	if n.tasks--; n.tasks == 0 {
		n.busyFor += m.now - n.busySince
	}
	c.binding.endedAt = m.now
	n.overdue -= count(c.overdue)

	// The task that waited for this one's thread begins only now, as far as timings go.
	if n.id == Self && len(n.calls) > 0 {
		if next := n.calls[len(n.calls)-1]; next.queued && !next.cancelled {
			next.queued, next.start = false, m.now
			m.checkDeadline(next)
		}
	}
}

// detach stops counting a task as an attempt at its shard.
func (m *Machine) detach(c *call) { c.shard.attempts = without(c.shard.attempts, c) }

// stop ends a task whose answer is of no use. A serial node would train on
// after a cancel, so there the call is kept: its end tells when the node is free.
func (m *Machine) stop(c *call) {
	if !c.cancelled && c.node.concurrent() {
		m.cancel(c, nil)
	}
}

// failTask gives up on a task that is still running, and blames its node.
func (m *Machine) failTask(c *call, cause error) {
	m.cancel(c, cause)
	m.detach(c)
	if c.node.id == Self {
		c.shard.exclude(c.node, cause)
	} else {
		m.countFailure(c, cause)
	}
	m.updateRetries(c.shard)
}

func (m *Machine) taskExpired(c *call) {
	if m.now >= c.start+m.config.TaskTimeout {
		m.failTask(c, fmt.Errorf("no result within the task timeout of %v", m.config.TaskTimeout))
		return
	}
	m.checkDeadline(c)
	if c.overdue && !c.shard.open() {
		m.overtaken(c)
	}
}

// checkDeadline works out whether a task is overdue or speculative, and when to look again.
func (m *Machine) checkDeadline(c *call) {
	b, sh := c.binding, c.shard
	expect, delay := b.expect(sh), time.Duration(count(c.afterRefusal))*loadDelay+time.Duration(count(c.moved))*longSlack
	due := c.start + delay + expect + slack(expect, slices.Index(sh.attempts, c))

	overdue := m.now >= due
	if overdue && !c.overdue && c.node.id != Self && c.node.concurrent() {
		c.node.suspected = true
		m.probe(c.node)
	}
	c.node.overdue += count(overdue) - count(c.overdue)
	c.overdue = overdue
	if sh.open() {
		c.speculative = b.slow() && (expect == 0 || c.start+expect > m.now+sh.exchange.horizon(sh))
	}
	next := c.start + m.config.TaskTimeout
	if !overdue {
		next = min(next, due)
	}
	m.arm(&c.timer, next)
	m.updateRetries(sh)
	m.refresh(c.node)
}

// slack is how much longer than expected a task may take. It doubles with each
// copy after the first: when several attempts lag, the estimate is at fault.
func slack(expect time.Duration, earlier int) time.Duration {
	slack := longSlack
	if expect > 0 {
		slack = min(max(2*expect, minSlack), max(longSlack, expect/4))
	}
	return slack << min(max(earlier-1, 0), 8)
}

// retime gives the job's tasks new deadlines when its typical time has halved
// or doubled: at the first timing, and when quick nodes come or go.
func (m *Machine) retime(j *job) {
	if j.typical <= 2*j.timedBy && j.timedBy <= 2*j.typical {
		return
	}
	j.timedBy = j.typical
	for _, c := range j.tasks {
		if !c.cancelled && c.shard.open() {
			m.checkDeadline(c)
		}
	}
	m.reconsider(j)
}

// overtaken deals with a task whose answer is no longer needed. A speculative one
// that is on time runs on, since its timing is what it was sent for.
func (m *Machine) overtaken(c *call) {
	if c.overdue && !c.queued {
		m.measure(c)
	}
	if c.overdue || !c.speculative {
		m.stop(c)
	}
}
