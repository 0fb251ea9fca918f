package sched

import (
	"cmp"
	"time"
)

// Jobs share each node by start-time fair queueing: the next task is from the job
// that has used the least of the node's time. A job that comes late or sits idle
// starts from the node's clock, so it cannot save up a claim.

func (b *binding) virtualStart() time.Duration { return max(b.used, b.node.clock) }

// choose gives a node's free slot to a job and a shard, or to none.
func (m *Machine) choose(n *node, refused bool) (best *binding, next *shard) {
	for _, b := range n.bindings {
		x := b.job.exchange
		if x == nil || best != nil && !b.outranks(best) {
			continue
		}
		sh := x.pick(b)
		if sh != nil && max(m.usefulAt(b, sh), m.heldUntil(b, sh), sh.movableAt(b)) <= m.now && (!refused || m.mustForce(sh)) {
			best, next = b, sh
		}
	}
	return best, next
}

func (b *binding) outranks(t *binding) bool {
	return cmp.Or(cmp.Compare(b.virtualStart(), t.virtualStart()), cmp.Compare(b.used, t.used)) < 0
}

// cost is the time that a task is expected to take. Without a timing it is high, so
// that one job does not take every slot before its tasks turn out to be long.
func (b *binding) cost(sh *shard) time.Duration { return cmp.Or(b.expect(sh), longSlack) }

func (c *call) charge() {
	b := c.binding
	c.node.clock = b.virtualStart()
	c.charged = b.cost(c.shard)
	b.used = c.node.clock + c.charged
}

// settle replaces the expected cost with the real one.
func (c *call) settle(took time.Duration) {
	b := c.binding
	b.used += took - c.charged
	// The clock may have run ahead on the expected cost alone.
	if took < c.charged {
		c.node.clock = min(c.node.clock, b.used)
	}
}

// heldUntil keeps a long task off the node's last slot for a moment, if a job of
// short tasks has the better claim and is only between two exchanges. Tasks cannot
// be interrupted, so that job would otherwise wait for a long one every exchange.
func (m *Machine) heldUntil(b *binding, sh *shard) (until time.Duration) {
	n := b.node
	if len(n.bindings) == 1 || n.training() < n.info.Slots-1 {
		return 0
	}
	cost := b.cost(sh)
	if cost < minSlack/2 {
		return 0
	}
	for _, other := range n.bindings {
		if other == b || other.samples.n == 0 || !other.outranks(b) || holdFactor*other.samples.last().took > cost {
			continue
		}
		// A running task keeps its own slot, except on Self, where the next would take its thread.
		end := other.endedAt
		if other.tasks > 0 {
			if n.id != Self {
				continue
			}
			end += other.samples.last().took
		}
		until = max(until, end+min(cost/holdFactor, maxHold))
	}
	return until
}
