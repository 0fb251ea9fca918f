package sched

import (
	"cmp"
	"slices"
)

// A group is those of a job's nodes that have equal abilities, and so fit the
// same shards. Self is always a group of its own, since it is never asked.
type group struct {
	abilities  Abilities
	label      string
	self       bool
	readsFiles bool

	ready  heap[*binding] // the nodes that are free
	live   int            // how many are up, not counting a Self that only checks
	served bool           // one has been up during the job
	warned bool

	fit  *fit // nil until it is needed
	next int  // fit.shards[:next] have been handed out in this exchange
}

// A fit is what the shards of a plan have said of some abilities.
type fit struct {
	unfit  []string // by shard
	shards []int    // those that fit, in order
}

func (j *job) groupOf(n *node) *group {
	i := slices.IndexFunc(j.groups, func(g *group) bool { return g.holds(n) })
	if i < 0 {
		i = len(j.groups)
		j.groups = append(j.groups, &group{abilities: n.info.Abilities, label: n.info.Label, self: n.id == Self, readsFiles: n.info.ReadsFiles})
	}
	return j.groups[i]
}

func (g *group) holds(n *node) bool {
	return g != nil && g.abilities == n.info.Abilities && g.self == (n.id == Self)
}

func (j *job) addLive(g *group, more int) {
	if more != 0 {
		g.live, g.served = g.live+more, true
		if g.live == 0 && j.plan != nil {
			j.plan.covered = 0
		}
	}
}

func (j *job) fitOf(g *group) *fit {
	if g.fit == nil {
		g.fit = &fit{unfit: make([]string, len(j.plan.shards))}
		for i, spec := range j.plan.shards {
			if spec.Unfit != nil {
				g.fit.unfit[i] = spec.Unfit(g.abilities)
			}
			if g.fit.unfit[i] == "" {
				g.fit.shards = append(g.fit.shards, i)
			}
		}
	}
	return g.fit
}

// unfit says why the group's nodes cannot run a shard of the running exchange.
func (sh *shard) unfit(g *group) string { return sh.exchange.job.fitOf(g).unfit[sh.index] }

func (sh *shard) fits(g *group) bool { return sh.unfit(g) == "" }

// liveNodes counts the job's nodes that are up and fit the shard.
func (sh *shard) liveNodes() (live int) {
	for _, g := range sh.exchange.job.groups {
		if g.live > 0 && sh.fits(g) {
			live += g.live
		}
	}
	return live
}

// warnLeftOut tells the user of each group that fits no shard. A warning that
// names the nodes waits for the job's first probes, so as to name them all.
func (m *Machine) warnLeftOut(j *job) {
	for _, g := range j.groups {
		if g.live == 0 || g.warned || len(j.fitOf(g).shards) > 0 || g.label == "" && j.awaitsProbes() {
			continue
		}
		var names []string
		for _, b := range j.bindings {
			if b.group == g {
				names = append(names, b.node.name)
			}
		}
		g.warned = true
		m.warn(j, cmp.Or(g.label, "nodes like "+nameSome(names))+" are left out of this job: "+g.fit.unfit[0])
	}
}
