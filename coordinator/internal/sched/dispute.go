package sched

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// ErrOtherRows ends a job in which some nodes would train on their own rows and others on this process's.
var ErrOtherRows = errors.New("the nodes have other rows than this machine")

const useNodesData = "if the nodes hold the real shards, use --data-on-nodes"

// A dispute begins when a node that reads its own files answers otherwise than this process. It may
// be wrong or have other rows, so until that is known the shard goes only to other such nodes.
type dispute struct {
	shard    int
	dissents []*call
	size     float64 // of this process's answer
	deadline timer
}

func (sh *shard) dispute() *dispute {
	for _, d := range sh.exchange.job.disputes {
		if d.shard == sh.index {
			return d
		}
	}
	return nil
}

// awaitsOthers reports whether the shard is kept from a binding whose answer could not decide its dispute.
func (sh *shard) awaitsOthers(b *binding) bool { return !b.node.info.ReadsFiles && sh.dispute() != nil }

// dissents reports whether the binding is party to a dispute.
func (j *job) dissents(b *binding) bool {
	return slices.ContainsFunc(j.disputes, func(d *dispute) bool {
		return slices.ContainsFunc(d.dissents, func(c *call) bool { return c.binding == b })
	})
}

// sendsRows reports whether a node that trains on this process's rows has been up during the
// job, or this process has stood in for one.
func (j *job) sendsRows() bool {
	return j.trainedHere || slices.ContainsFunc(j.groups, func(g *group) bool { return g.served && !g.readsFiles && len(j.fitOf(g).shards) > 0 })
}

// errMixedRows is nil unless the job's model would come from two sets of rows.
func (j *job) errMixedRows() error {
	if evidence := cmp.Or(j.otherRows, j.believed); evidence != nil && j.sendsRows() {
		return fmt.Errorf("%w (%w): Python nodes train on their own, and Go nodes on this machine's; %s", ErrOtherRows, evidence, useNodesData)
	}
	return nil
}

// comparedRows takes what a node that is sent its rows has found under the shard's path.
func (m *Machine) comparedRows(c *call, rows Rows) {
	b, sh := c.binding, c.shard
	if rows == NotCompared || !c.verifiable() {
		return
	}
	j := b.job
	if j.plan.visited[c.visit()] = true; rows != OtherRows {
		return
	}
	if !b.warnedOfRows {
		b.warnedOfRows = true
		m.warn(j, fmt.Sprintf("node %s has other rows in its %s, and trains on this machine's instead; %s", c.node.name, sh.Name, useNodesData))
	}
	j.plan.reportedBy[sh.index] = c.node.name
	j.weighReports(sh)
}

// weighReports finds other rows where one node has seen them and another's answer suggests them.
func (j *job) weighReports(sh *shard) {
	if reporter, dissenter := j.plan.reportedBy[sh.index], j.plan.disputedBy[sh.index]; reporter != "" && dissenter != "" && j.otherRows == nil {
		j.otherRows = fmt.Errorf("%s reports them in %s, and the answer of %s differs there", reporter, sh.Name, dissenter)
	}
}

// dissent deals with a refuted answer from a node's own file.
func (m *Machine) dissent(c *call, e Verified) {
	b, n, sh := c.binding, c.node, c.shard
	j := b.job
	if !b.warnedOfDissent {
		b.warnedOfDissent = true
		m.warn(j, fmt.Sprintf("the answer of node %s for %s is not what this machine computes: the node is wrong, or has other rows under that path; %s", n.name, sh.Name, useNodesData))
	}
	j.plan.disputedBy[sh.index] = n.name
	j.weighReports(sh)

	d := sh.dispute()
	if d == nil {
		d = &dispute{shard: sh.index}
		d.deadline.fire = func() {}
		j.disputes = append(j.disputes, d)
	}
	twin := slices.IndexFunc(d.dissents, func(other *call) bool { return other.id == e.Twin })
	m.unhold(c)
	d.dissents, d.size = append(d.dissents, c), e.Size
	if twin < 0 {
		m.arm(&d.deadline, m.now+forceAfter+disputeTasks*c.took)
		sh.exclude(n, errors.New("its answer is not what this process computes"))
		m.updateRetries(sh)
		return
	}
	other := d.dissents[twin]
	j.otherRows = cmp.Or(j.otherRows, fmt.Errorf("%s and %s agree on %s", other.node.name, n.name, sh.Name))
	if j.sendsRows() {
		return // judge ends the job
	}
	m.trust(other)
	m.discard(other, Late)
	d.dissents = without(d.dissents, other)
	m.believe(j, d, c, true)
}

// awaitsVerdict reports whether an answer for the shard is held that will be judged while its dispute
// lasts. Most of a dissenter's will not: they wait for the dispute to end.
func (sh *shard) awaitsVerdict() bool {
	j := sh.exchange.job
	return slices.ContainsFunc(j.held, func(c *call) bool {
		return c.shard == sh && (c.verifying || c.isTestimony() || !j.dissents(c.binding))
	})
}

// closeDisputes ends a dispute that no further node can decide, and reports whether there was one.
func (m *Machine) closeDisputes(j *job) bool {
	for _, d := range j.disputes {
		if j.exchange == nil || j.exchange.shards[d.shard].awaitsVerdict() {
			continue
		}
		sh := &j.exchange.shards[d.shard]
		if d.deadline.armed() && (j.counts.unknown > 0 || slices.ContainsFunc(j.bindings, sh.openTo)) {
			continue
		}
		usable := slices.DeleteFunc(slices.Clone(d.dissents), func(c *call) bool { return !c.shard.open() || c.binding.leftOut != nil })
		if j.sendsRows() || len(usable) == 0 {
			m.closeDispute(j, d, nil, j.sendsRows())
			return true
		}
		oddness := func(c *call) float64 { return math.Abs(math.Log(c.size / d.size)) }
		m.believe(j, d, slices.MinFunc(usable, func(a, b *call) int { return cmp.Compare(oddness(a), oddness(b)) }), false)
		return true
	}
	return false
}

// believe counts a dissenting answer, as the Python coordinator would. From then on, this
// process's files no longer stand for the job's rows.
func (m *Machine) believe(j *job, d *dispute, c *call, outvotes bool) {
	m.closeDispute(j, d, c, outvotes)
	m.trust(c)
	j.believed = cmp.Or(j.believed, fmt.Errorf("the answer of %s for %s was used, though this machine computes another", c.node.name, c.shard.Name))
	m.accept(c)
}

// closeDispute drops every dissent but the winner, which may be nil. Those outvoted are left out.
func (m *Machine) closeDispute(j *job, d *dispute, winner *call, outvoted bool) {
	j.disputes = without(j.disputes, d)
	m.timers.remove(&d.deadline)
	for _, c := range d.dissents {
		if c == winner {
			continue
		}
		m.discard(c, Wrong)
		if b := c.binding; outvoted && b.leftOut == nil && (winner == nil || winner.binding != b) {
			if m.leaveOut(c); b.leftOut != nil {
				m.warn(j, fmt.Sprintf("node %s is left out of this job, since no other node shares its answer for %s", c.node.name, c.shard.Name))
			}
		}
	}
	m.reconsider(j)
}
