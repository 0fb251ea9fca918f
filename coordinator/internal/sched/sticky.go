package sched

import "time"

// The shards of a sticky exchange are costly to move: the next node must be sent a large block, or
// derive its state anew, which can take as long as a hundred tasks.

// hold notes that a binding is given a shard, and reports whether it did not have it before.
func (p *plan) hold(b *binding, shard int) (moved bool) {
	before := p.holders[shard]
	if before == b {
		return false
	}
	p.holders[shard] = b
	p.holdings[before]--
	p.holdings[b]++
	return true
}

// nextFamiliar is the first shard not yet handed out that the binding held last.
func (x *exchange) nextFamiliar(b *binding) *shard {
	for ; len(x.familiar[b]) > 0 && !x.windowIsFull(); x.familiar[b] = x.familiar[b][1:] {
		if sh := x.familiar[b][0]; !sh.taken {
			return sh
		}
	}
	return nil
}

// movableAt is when a binding may take a fresh shard that another holds. It may at once if the work
// is clearly better shared so in every exchange to come, or if the holder is slow, away or has just refused.
// Otherwise it may only when the exchange has stalled.
func (sh *shard) movableAt(b *binding) time.Duration {
	x := sh.exchange
	holder := x.plan.holders[sh.index]
	if !x.sticky || sh.taken || holder == nil || holder == b || b.node.retestDue && b.slow() {
		return 0
	}
	if holder.counted.quick == 0 || holder.node.backoff.armed() {
		return 0
	}
	timeFor := func(b *binding, shards int) float64 {
		return float64(shards) * float64(b.cost(sh)) / float64(b.node.info.Slots)
	}
	if moveFactor*timeFor(b, x.plan.holdings[b]+1) < timeFor(holder, x.plan.holdings[holder]) {
		return 0
	}
	expect := holder.expect(sh)
	return x.movedAt + expect + slack(expect, 0)
}

// measureMove takes the place of measure for a task whose time may have gone into moving its shard.
// A retest can show no more than that, so its node gets a share again, and is judged on that.
func (m *Machine) measureMove(c *call) {
	if c.retest {
		c.binding.retestsMove = true
		m.forgetSpeed(c.node)
	}
}
