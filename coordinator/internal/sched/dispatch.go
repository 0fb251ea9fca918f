package sched

// dispatch finds nodes for the job's waiting shards.
//
// An ask reserves no shard: the shard, and even the job, is chosen when the
// answer comes. Asks are only counted, so that a thousand nodes are not asked
// for one shard. There is one more of them than shards, and one that lags stops
// counting, so a node that never answers holds nothing up.
func (m *Machine) dispatch(j *job) {
	for j.round != nil && j.round.demand() > 0 {
		var best *seat
		for _, g := range j.groups {
			if s := m.candidate(j, g); s != nil && (best == nil || s.before(best)) {
				best = s
			}
		}
		switch {
		case best == nil:
			return
		case best.node.id == Self:
			s, sh := m.choose(best.node, false)
			m.startTask(m.newCall(best.node, training), s, sh)
		default:
			m.ask(best)
		}
	}
}

// candidate is the job's next seat in a group that is worth asking, if there is one.
func (m *Machine) candidate(j *job, g *group) *seat {
	r, ready := j.round, &g.ready
	if len(*ready) == 0 || !g.self && j.asking > r.demand() || !r.hasWorkFor(g) {
		return nil
	}
	for len(*ready) > 0 {
		s := (*ready)[0]
		if s.rank == 0 && s.currentRank() > 0 {
			// Quicker nodes have shown up since it was queued.
			m.compare(s)
			continue
		}
		sh := r.pick(s)
		if sh == nil || s.aheadOfOthers() {
			if g.self {
				return nil // it is alone in its queue, and a referee's turn depends on other nodes
			}
			m.park(s)
			continue
		}
		if until := m.heldUntil(s, sh); until > m.now {
			ready.remove(s)
			if hold := &s.node.hold; !hold.armed() || until < hold.at {
				m.arm(hold, until)
			}
			continue
		}
		if at := m.usefulAt(s, sh); at > m.now {
			m.arm(&j.stalled, at)
			return nil // those behind it are slower still
		}
		if j.asking == r.demand() && s.node.asking > 0 {
			return nil // the extra ask is of use only at another node
		}
		return s
	}
	return nil
}

// aheadOfOthers keeps the first node to answer a new job's probes from taking
// more than its share while the others' answers are on their way.
func (s *seat) aheadOfOthers() bool {
	j := s.job
	if !j.awaitsProbes() || s.node.id == Self {
		return false
	}
	nodes := j.tally.unknown + j.tally.live - j.self.counted.live
	return (s.tasks+s.node.asking)*nodes >= len(j.round.shards)
}

func (m *Machine) ask(s *seat) {
	n := s.node
	c := m.newCall(n, asking)
	c.seat, s.turn = s, m.nextTurn()
	n.asking++
	s.job.asking++
	// A refusal from long ago says nothing of how long the node has been refusing.
	n.refusing = n.refusing && m.now <= n.workedAt+2*maxBackoff
	m.arm(&c.timer, m.now+min(askPatience+2*n.askTook, patience))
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
	c.seat.job.asking--
	m.arm(&c.timer, c.start+answerTimeout)
	m.refresh(n)
}

func (e Asked) apply(m *Machine) {
	c := m.calls[e.Call]
	n := c.node
	if c.late {
		n.lateAsk--
	} else {
		c.seat.job.asking--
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
	heeded := !e.Accepted && m.config.Policy != 1
	var s *seat
	var sh *shard
	if n.state == up && !c.cancelled {
		s, sh = m.choose(n, heeded)
	}
	n.asking--
	if s != nil {
		if heeded {
			m.force(s.job)
		}
		c.laden = !e.Accepted
		m.startTask(c, s, sh)
		return
	}
	if heeded {
		m.backOff(n)
	} else {
		c.seat.turn = -m.nextTurn() // it lost a race for the last shard, and is first in the next
	}
	m.emit(Action{Op: Drop, Call: c.id, Node: n.id})
	m.endCall(c)
	m.refresh(n)
}
