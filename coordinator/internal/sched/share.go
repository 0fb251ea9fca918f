package sched

import (
	"cmp"
	"time"
)

// Jobs share each node by start-time fair queueing: the next task is from the job
// that has used the least of the node's time. A job that comes late or sits idle
// starts from the node's clock, so it cannot save up a claim.

func (s *seat) claim() time.Duration { return max(s.used, s.node.clock) }

// choose gives a node's free slot to a job and a shard, or to none.
func (m *Machine) choose(n *node, refused bool) (best *seat, next *shard) {
	for _, s := range n.seats {
		r := s.job.round
		if r == nil || best != nil && !s.outranks(best) {
			continue
		}
		sh := r.pick(s)
		if sh != nil && m.usefulAt(s, sh) <= m.now && m.heldUntil(s, sh) <= m.now && (!refused || m.mustForce(sh)) {
			best, next = s, sh
		}
	}
	return best, next
}

func (s *seat) outranks(t *seat) bool {
	return cmp.Or(cmp.Compare(s.claim(), t.claim()), cmp.Compare(s.used, t.used)) < 0
}

// price is what a task is expected to cost. Without a timing it is high, so
// that one job does not take every slot before its tasks turn out to be long.
func (s *seat) price(sh *shard) time.Duration { return cmp.Or(s.expect(sh), patience) }

func (c *call) charge() {
	s := c.seat
	c.node.clock = s.claim()
	c.charged = s.price(c.shard)
	s.used = c.node.clock + c.charged
}

// settle replaces the expected cost with the real one.
func (c *call) settle(took time.Duration) {
	s := c.seat
	s.used += took - c.charged
	// The clock may have run ahead on the expected cost alone.
	if took < c.charged {
		c.node.clock = min(c.node.clock, s.used)
	}
}

// heldUntil keeps a long task off the node's last slot for a moment, if a job of
// short tasks has the better claim and is only between two rounds. Tasks cannot
// be interrupted, so that job would otherwise wait for a long one every round.
func (m *Machine) heldUntil(s *seat, sh *shard) (until time.Duration) {
	n := s.node
	if len(n.seats) == 1 || n.training() < n.info.Slots-1 {
		return 0
	}
	price := s.price(sh)
	if price < minSlack/2 {
		return 0
	}
	for _, other := range n.seats {
		if other == s || other.samples.n == 0 || !other.outranks(s) || holdFactor*other.samples.last().took > price {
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
		until = max(until, end+min(price/holdFactor, maxHold))
	}
	return until
}
