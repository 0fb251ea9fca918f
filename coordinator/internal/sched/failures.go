package sched

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// shardFailures is what has gone wrong with one shard in one exchange.
type shardFailures struct {
	on        map[*node]*nodeFailures
	excluded  []*node // those that may not have it again, in order
	nonFinite []*node // those of them that returned a non-finite answer
}

// nodeFailures is one node's part of them.
type nodeFailures struct {
	cause  error // set once the node is excluded
	count  int
	lastAt time.Duration
}

func (sh *shard) failuresOn(n *node) *nodeFailures {
	if sh.failures == nil {
		sh.failures = &shardFailures{on: map[*node]*nodeFailures{}}
	}
	if sh.failures.on[n] == nil {
		sh.failures.on[n] = &nodeFailures{}
	}
	return sh.failures.on[n]
}

// exclude keeps a shard from a node for the rest of the exchange, without blaming the node.
func (sh *shard) exclude(n *node, cause error) {
	if f := sh.failuresOn(n); f.cause == nil {
		f.cause = cause
		sh.failures.excluded = append(sh.failures.excluded, n)
	}
}

func (sh *shard) excluded(n *node) bool {
	return sh.failures != nil && sh.failures.on[n] != nil && sh.failures.on[n].cause != nil
}

// countFailure blames a node for a failed task. The shard may come back to it, but
// not without end: it could be the shard that brings nodes down.
func (m *Machine) countFailure(c *call, cause error) {
	sh := c.shard
	if f := sh.failuresOn(c.node); f.count == 0 || m.now >= f.lastAt+outagePause {
		f.count, f.lastAt = f.count+1, m.now
		if f.count == maxFailures {
			sh.exclude(c.node, cause)
		}
	}
	m.blame(c.node, fmt.Errorf("training %s: %w", sh.Name, cause))
}

// exhausted reports whether no live node is left that may have the shard.
func (sh *shard) exhausted() bool {
	j := sh.exchange.job
	live := sh.liveNodes()
	if sh.failures == nil || len(sh.failures.excluded) < live {
		return live == 0
	}
	for _, n := range sh.failures.excluded {
		if b := n.bindingOf(j); b != nil && b.counted.live > 0 && sh.fits(b.group) {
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
	sh.exclude(c.node, errors.New("its delta is not finite"))
	sh.failures.nonFinite = append(sh.failures.nonFinite, c.node)
	if c.node.id == Self {
		m.giveUp(c.binding.job, sh.errDiverged())
	}
}

func (sh *shard) hasNonFinite() bool { return sh.failures != nil && len(sh.failures.nonFinite) > 0 }

func (sh *shard) fitsSelf() bool {
	self := sh.exchange.job.self
	return self.job.believed == nil && sh.fits(self.group) && !sh.excluded(self.node)
}

// leftToSelf reports whether only this process should compute the shard now.
func (sh *shard) leftToSelf() bool {
	return sh.hasNonFinite() && sh.fitsSelf() && (len(sh.failures.nonFinite) > 1 || !slices.ContainsFunc(sh.exchange.job.bindings, sh.responsiveAt))
}

// openTo reports whether the binding's node is live and may have the shard.
func (sh *shard) openTo(b *binding) bool {
	n := b.node
	return n.state == up && !b.onlyChecks && b.leftOut == nil && sh.fits(b.group) && !sh.excluded(n) && !sh.awaitsOthers(b)
}

// responsiveAt leaves out a node that may be frozen, which only the task timeout would show of a serial one.
func (sh *shard) responsiveAt(b *binding) bool { return sh.openTo(b) && !b.node.stuck() }

// needsSelf reports whether this process should train a shard of a job that
// otherwise trains elsewhere: to judge a non-finite answer, or to stand in for nodes that
// have lost one.
func (sh *shard) needsSelf() bool {
	j := sh.exchange.job
	return sh.leftToSelf() || j.selfStandsIn() && sh.liveNodes() == 0
}

func (j *job) selfStandsIn() bool { return j.counts.computesWrongly > 0 && j.believed == nil }

// blameNonFinite is called when a shard has turned out to have a finite answer.
func (m *Machine) blameNonFinite(sh *shard) {
	// After an answer that may have been wrong, the weights may be on the brink of overflow.
	if j := sh.exchange.job; !sh.hasNonFinite() || j.believed != nil && j.otherRows == nil {
		return
	}
	for _, n := range sh.failures.nonFinite {
		if m.nodes[n.id] != n || n.state == down {
			continue
		}
		if n.faults == 0 {
			advice := "check that machine"
			if n.info.ReadsFiles {
				advice = "the node is wrong, or has other rows under that path; " + useNodesData
			}
			m.warn(sh.exchange.job, fmt.Sprintf("node %s returned a non-finite delta for %s, which is finite elsewhere: %s", n.name, sh.Name, advice))
		}
		n.computesWrongly = true
		m.blame(n, fmt.Errorf("training %s: its delta was not finite, though it is finite elsewhere", sh.Name))
	}
}
