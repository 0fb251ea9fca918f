package sched

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// trouble is what has gone wrong with one shard in one round.
type trouble struct {
	at        map[*node]*mishap
	barred    []*node // those that may not have it again, in order
	nonFinite []*node // those of them that returned a non-finite delta
}

type mishap struct {
	cause    error // set once the node is barred
	strikes  int
	struckAt time.Duration
}

func (sh *shard) mishapAt(n *node) *mishap {
	if sh.trouble == nil {
		sh.trouble = &trouble{at: map[*node]*mishap{}}
	}
	if sh.trouble.at[n] == nil {
		sh.trouble.at[n] = &mishap{}
	}
	return sh.trouble.at[n]
}

// bar keeps a shard from a node for the rest of the round, without blaming the node.
func (sh *shard) bar(n *node, cause error) {
	if at := sh.mishapAt(n); at.cause == nil {
		at.cause = cause
		sh.trouble.barred = append(sh.trouble.barred, n)
	}
}

func (sh *shard) barred(n *node) bool {
	return sh.trouble != nil && sh.trouble.at[n] != nil && sh.trouble.at[n].cause != nil
}

// strike blames a node for a failed task. The shard may come back to it, but
// not without end: it could be the shard that brings nodes down.
func (m *Machine) strike(c *call, cause error) {
	sh := c.shard
	if at := sh.mishapAt(c.node); at.strikes == 0 || m.now >= at.struckAt+outagePause {
		at.strikes, at.struckAt = at.strikes+1, m.now
		if at.strikes == maxStrikes {
			sh.bar(c.node, cause)
		}
	}
	m.blame(c.node, fmt.Errorf("training %s: %w", sh.Name, cause))
}

// exhausted reports whether no live node is left that may have the shard.
func (sh *shard) exhausted() bool {
	j := sh.round.job
	live := sh.liveNodes()
	if sh.trouble == nil || len(sh.trouble.barred) < live {
		return live == 0
	}
	for _, n := range sh.trouble.barred {
		if s := n.seatOf(j); s != nil && s.counted.live > 0 && sh.fits(s.group) {
			live--
		}
	}
	return live == 0
}

// nonFinite holds back judgement until the shard has been computed elsewhere.
// This process is the last word, because two nodes can be faulty alike.
func (m *Machine) nonFinite(c *call) {
	sh := c.shard
	if !sh.open() {
		return
	}
	sh.bar(c.node, errors.New("its delta is not finite"))
	sh.trouble.nonFinite = append(sh.trouble.nonFinite, c.node)
	if c.node.id == Self {
		m.giveUp(c.seat.job, sh.errDiverged())
	}
}

func (sh *shard) suspect() bool { return sh.trouble != nil && len(sh.trouble.nonFinite) > 0 }

func (sh *shard) fitsSelf() bool {
	self := sh.round.job.self
	return sh.fits(self.group) && !sh.barred(self.node)
}

// disputed reports whether only this process should compute the shard now.
func (sh *shard) disputed() bool {
	return sh.suspect() && sh.fitsSelf() && (len(sh.trouble.nonFinite) > 1 || !slices.ContainsFunc(sh.round.job.seats, sh.promptAt))
}

// openTo reports whether the seat's node is live and may have the shard.
func (sh *shard) openTo(s *seat) bool {
	n := s.node
	return n.state == up && !s.referee && sh.fits(s.group) && !sh.barred(n)
}

// promptAt leaves out a node that may be frozen, which only the task timeout would show of a serial one.
func (sh *shard) promptAt(s *seat) bool { return sh.openTo(s) && !s.node.stuck() }

// needsReferee reports whether this process should train a shard of a job that
// otherwise trains elsewhere: to settle a dispute, or to stand in for nodes that
// have lost one.
func (sh *shard) needsReferee() bool {
	j := sh.round.job
	return sh.disputed() || j.tally.miscomputes > 0 && sh.liveNodes() == 0
}

// blameNonFinite is called when a shard has turned out to have a finite delta.
func (m *Machine) blameNonFinite(sh *shard) {
	if !sh.suspect() {
		return
	}
	for _, n := range sh.trouble.nonFinite {
		if m.nodes[n.id] != n || n.state == down {
			continue
		}
		if n.faults == 0 {
			m.warn(sh.round.job, fmt.Sprintf("node %s returned a non-finite delta for %s, which is finite elsewhere: check that machine", n.name, sh.Name))
		}
		n.miscomputes = true
		m.blame(n, fmt.Errorf("training %s: its delta was not finite, though it is finite elsewhere", sh.Name))
	}
}
