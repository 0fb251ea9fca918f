package sched

import "time"

type stage int

const (
	probing stage = iota
	asking
	training
)

// A call is a probe, or an ask and the task that may follow it on the same connection.
type call struct {
	id        CallID
	node      *node
	stage     stage
	start     time.Duration // of this stage
	timer     timer
	cancelled bool  // it has been dealt with, and only its place is still taken
	cause     error // why, if it was cancelled for a fault

	// binding is the one that the ask was made for, and then the one that the task is of.
	binding *binding
	late    bool // the ask has outlasted its grace

	shard        *shard
	index        int  // in job.tasks
	afterRefusal bool // the node had refused
	moved        bool // its shard was costly to bring here
	retest       bool // its node is slow, and was due to be tried again
	queued       bool // it waits for one of Self's threads
	overdue      bool
	// A speculative task is on a slow node and not relied on: its shard goes to a quick one too.
	speculative bool
	charged     time.Duration

	// The node as it was when the task began.
	process    process
	restarts   int
	readsFiles bool

	// Its answer.
	took                   time.Duration
	size                   float64
	held, verifying, ended bool
}

func (m *Machine) newCall(n *node, stage stage) *call {
	m.lastCall++
	c := &call{id: m.lastCall, node: n, stage: stage, start: m.now}
	c.timer.fire = func() { m.expire(c) }
	m.calls[c.id] = c
	if stage != probing {
		n.calls = append(n.calls, c)
	}
	if !n.connected {
		n.connected, n.connectedIn = true, m.exchangesEnded
	}
	return c
}

func (m *Machine) endCall(c *call) {
	n := c.node
	m.timers.remove(&c.timer)
	delete(m.calls, c.id)
	if c.stage == probing {
		n.probe = nil
	} else {
		n.calls, n.workedAt = without(n.calls, c), m.now
	}
	// Jobs that overlap could keep a serial node in work, and others from it, for ever.
	if !n.concurrent() && n.connectedIn != m.exchangesEnded {
		m.hangUp(n)
	}
	m.touched = append(m.touched, n)
}

func (m *Machine) cancel(c *call, cause error) {
	c.cancelled, c.cause = true, cause
	m.timers.remove(&c.timer)
	m.emit(Action{Op: Cancel, Call: c.id, Node: c.node.id})
}

func (m *Machine) expire(c *call) {
	switch c.stage {
	case probing:
		m.probeTimedOut(c)
	case asking:
		m.askExpired(c)
	case training:
		m.taskExpired(c)
	}
}
