package sched

// dispatch finds nodes for the job's waiting shards.
//
// An ask reserves no shard: the shard, and even the job, is chosen when the
// reply comes. Asks are only counted, so that a thousand nodes are not asked
// for one shard. There is one more of them than shards, and one that lags stops
// counting, so a node that never answers holds nothing up.
func (m *Machine) dispatch(j *job) {
	for j.exchange != nil && j.exchange.demand() > 0 {
		var best *binding
		for _, g := range j.groups {
			if b := m.candidate(j, g); b != nil && (best == nil || b.before(best)) {
				best = b
			}
		}
		switch {
		case best == nil:
			return
		case best.node.id == Self:
			b, sh := m.choose(best.node, false)
			m.startTask(m.newCall(best.node, training), b, sh)
		default:
			m.ask(best)
		}
	}
}

// candidate is the job's next binding in a group that is worth asking, if there is one.
func (m *Machine) candidate(j *job, g *group) *binding {
	x, ready := j.exchange, &g.ready
	if len(*ready) == 0 || !g.self && j.asking > x.demand() || !x.hasWorkFor(g) {
		return nil
	}
	for len(*ready) > 0 {
		b := (*ready)[0]
		if b.rank == 0 && b.currentRank() > 0 {
			// Quicker nodes have shown up since it was queued.
			m.compare(b)
			continue
		}
		sh := x.pick(b)
		if sh == nil || b.aheadOfOthers() {
			if g.self {
				return nil // it is alone in its queue, and whether it must check a shard depends on other nodes
			}
			m.skip(b)
			continue
		}
		if at := sh.movableAt(b); at > m.now {
			m.arm(&j.moving, at)
			m.skip(b)
			continue
		}
		if until := m.heldUntil(b, sh); until > m.now {
			ready.remove(b)
			if hold := &b.node.hold; !hold.armed() || until < hold.at {
				m.arm(hold, until)
			}
			continue
		}
		if at := m.usefulAt(b, sh); at > m.now {
			m.arm(&j.stalled, at)
			return nil // those behind it are slower still
		}
		if j.asking == x.demand() && b.node.asking > 0 {
			return nil // the extra ask is of use only at another node
		}
		return b
	}
	return nil
}

// aheadOfOthers keeps the first node to answer a new job's probes from taking
// more than its share while the others' replies are on their way.
func (b *binding) aheadOfOthers() bool {
	j := b.job
	if !j.awaitsProbes() || b.node.id == Self {
		return false
	}
	nodes := j.counts.unknown + j.counts.live - j.self.counted.live
	return (b.tasks+b.node.asking)*nodes >= len(j.exchange.shards)
}

func (m *Machine) ask(b *binding) {
	n := b.node
	c := m.newCall(n, asking)
	c.binding, b.seq = b, m.nextSeq()
	n.asking++
	b.job.asking++
	// A refusal from long ago says nothing of how long the node has been refusing.
	n.refusing = n.refusing && m.now <= n.workedAt+2*maxBackoff
	m.arm(&c.timer, m.now+min(askGrace+2*n.askTook, longSlack))
	m.emit(Action{Op: Ask, Call: c.id, Node: n.id})
	m.refresh(n)
}

func (m *Machine) askExpired(c *call) {
	n := c.node
	if c.late {
		m.cancel(c, errSilent())
		m.blame(n, c.cause)
		return
	}
	c.late = true
	n.lateAsk++
	c.binding.job.asking--
	m.arm(&c.timer, c.start+answerTimeout)
	m.refresh(n)
}

func (e Asked) apply(m *Machine) {
	c := m.calls[e.Call]
	n := c.node
	if c.late {
		n.lateAsk--
	} else {
		c.binding.job.asking--
	}
	if e.Err != nil {
		n.asking--
		m.endCall(c)
		if !c.cancelled && (!e.Changed || !m.reidentify(n)) {
			m.blame(n, e.Err)
		}
		m.refresh(n)
		return
	}

	// This does not count as having heard from it: a node that never refuses is not really asked.
	n.askTook = m.now - c.start
	if e.Accepted {
		m.accepted(n)
	} else {
		m.refused(n)
	}
	m.refresh(n)
	respected := !e.Accepted && m.config.Policy != 1
	var b *binding
	var sh *shard
	if n.state == up && !c.cancelled {
		b, sh = m.choose(n, respected)
	}
	n.asking--
	if b != nil {
		if respected {
			m.force(b.job)
		}
		c.afterRefusal = !e.Accepted
		m.startTask(c, b, sh)
		return
	}
	if respected {
		m.backOff(n)
	} else {
		c.binding.seq = -m.nextSeq() // it lost a race for the last shard, and is first in the next
	}
	m.emit(Action{Op: Drop, Call: c.id, Node: n.id})
	m.endCall(c)
	m.refresh(n)
}
