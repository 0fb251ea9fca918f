package sched

import (
	"cmp"
	"slices"
	"time"
)

// lookAhead bounds the search among shards that wait for another attempt. A node
// that can take none of so many gets no fresh ones either: it would fail them too.
const lookAhead = 64

// A plan is what all exchanges over the same shards have in common.
type plan struct {
	shards  []ShardSpec
	rows    []float64 // the mean stands in where a shard's are unknown
	allRows float64
	covered int // each shard before it is known to fit a live node

	sizes map[string]*sizes // by form
	// visited marks a verified answer from a node's own file, or else that its file was compared.
	visited map[visit]bool
	// By shard, a node that has found other rows there, and one whose answer from its own file was refuted.
	reportedBy, disputedBy map[int]string
	// holders has the binding that was last given or last finished each shard, and holdings counts them.
	holders  []*binding
	holdings map[*binding]int
}

func newPlan(shards []ShardSpec) *plan {
	p := &plan{
		shards: shards, rows: make([]float64, len(shards)), holders: make([]*binding, len(shards)), holdings: map[*binding]int{},
		sizes: map[string]*sizes{}, visited: map[visit]bool{}, reportedBy: map[int]string{}, disputedBy: map[int]string{},
	}
	rows, counted := 0, 0
	for _, sh := range shards {
		rows, counted = rows+sh.Rows, counted+count(sh.Rows > 0)
	}
	mean := max(1, float64(rows)/float64(max(1, counted)))
	for i, sh := range shards {
		p.rows[i] = cmp.Or(float64(sh.Rows), mean)
		p.allRows += p.rows[i]
	}
	return p
}

func (p *plan) describes(shards []ShardSpec) bool {
	return len(shards) == len(p.shards) && &shards[0] == &p.shards[0]
}

type exchange struct {
	job    *job
	plan   *plan
	form   string
	sticky bool
	sizes  *sizes // of the answers to tasks of this form
	shards []shard
	// retries holds, in order, the shards that have been handed out and need another
	// attempt, because all so far have failed, are overdue or are speculative.
	retries []*shard
	// familiar has, in a sticky exchange, the shards that each binding held when it began.
	familiar map[*binding][]*shard

	fresh     int
	freshRows float64
	done      int
	prefix    int // the shards before it are done
	window    int
	movedAt   time.Duration // when a quick node last took or finished a shard
}

type shard struct {
	*ShardSpec
	exchange  *exchange
	index     int
	rows      float64
	taken     bool // it has been handed out
	done      bool
	waiting   bool // it is in exchange.retries
	attempts  []*call
	held      int // answers that are still to be judged
	verifying bool
	failures  *shardFailures // nil until an attempt has gone wrong
}

func newExchange(j *job, e Submit, now time.Duration) *exchange {
	p := j.plan
	if p.sizes[e.Form] == nil {
		p.sizes[e.Form] = newSizes()
	}
	x := &exchange{
		job: j, plan: p, form: e.Form, sticky: e.Sticky, sizes: p.sizes[e.Form], shards: make([]shard, len(p.shards)),
		fresh: len(p.shards), freshRows: p.allRows, window: cmp.Or(e.Window, len(p.shards)), movedAt: now,
	}
	for i := range x.shards {
		x.shards[i] = shard{ShardSpec: &p.shards[i], exchange: x, index: i, rows: p.rows[i]}
	}
	if e.Sticky {
		x.familiar = map[*binding][]*shard{}
		for i, b := range p.holders {
			x.familiar[b] = append(x.familiar[b], &x.shards[i])
		}
	}
	return x
}

// open reports whether an answer for the shard would still count.
func (sh *shard) open() bool { return !sh.done && sh.exchange.job.exchange == sh.exchange }

// demand is how many tasks the exchange could start now.
func (x *exchange) demand() int { return x.fresh + len(x.retries) }

func (x *exchange) nextRetries() []*shard { return x.retries[:min(len(x.retries), lookAhead)] }

// nextFresh is the first shard not yet handed out that fits a group.
func (x *exchange) nextFresh(g *group) *shard {
	fitting := x.job.fitOf(g).shards
	for g.next < len(fitting) && x.shards[fitting[g.next]].taken {
		g.next++
	}
	if g.next == len(fitting) || x.windowIsFull() && fitting[g.next] != x.prefix {
		return nil
	}
	return &x.shards[fitting[g.next]]
}

func (x *exchange) windowIsFull() bool { return x.done-x.prefix+len(x.job.held) >= x.window }

func (x *exchange) hasWorkFor(g *group) bool {
	return x.nextFresh(g) != nil || slices.ContainsFunc(x.nextRetries(), func(sh *shard) bool { return sh.fits(g) })
}

// pick is the shard that a binding would get. Second attempts go first, since they
// hold up the answers of all later shards.
func (x *exchange) pick(b *binding) *shard {
	for _, sh := range x.nextRetries() {
		if sh.allows(b) {
			return sh
		}
	}
	for _, sh := range [...]*shard{x.nextFamiliar(b), x.nextFresh(b.group)} {
		if sh != nil && len(x.retries) <= lookAhead && sh.allows(b) {
			return sh
		}
	}
	return nil
}

func (sh *shard) allows(b *binding) bool {
	if !sh.fits(b.group) || sh.excluded(b.node) || b.onlyChecks && !sh.needsSelf() || b.leftOut != nil || sh.awaitsOthers(b) {
		return false
	}
	if len(sh.attempts) > 0 && b.job.typical == 0 && b.tasks > 0 {
		return false // most likely the tasks are just long, and a copy would take threads from one
	}
	for _, c := range sh.attempts {
		// One slow node has no reason to race another that is on time.
		if c.node == b.node || !c.overdue && b.slow() {
			return false
		}
	}
	return sh.failures == nil || b.node.id == Self || !sh.leftToSelf()
}

// take notes that a shard from pick is being handed out.
func (x *exchange) take(sh *shard) {
	if !sh.taken {
		sh.taken = true
		x.fresh--
		x.freshRows -= sh.rows
	}
}

// updateRetries must follow every change to the attempts at a shard.
func (m *Machine) updateRetries(sh *shard) {
	x := sh.exchange
	m.reconsider(x.job)
	if x.job.exchange != x {
		return
	}
	covered := sh.held > 0 || slices.ContainsFunc(sh.attempts, func(c *call) bool { return !c.overdue && !c.speculative })
	if waiting := !sh.done && !covered; waiting != sh.waiting {
		sh.waiting = waiting
		i, _ := slices.BinarySearchFunc(x.retries, sh.index, func(other *shard, index int) int { return other.index - index })
		if waiting {
			x.retries = slices.Insert(x.retries, i, sh)
		} else {
			x.retries = slices.Delete(x.retries, i, i+1)
		}
	}
}

// complete records the first good answer for a shard.
func (m *Machine) complete(sh *shard) {
	x := sh.exchange
	sh.done = true
	x.done++
	for x.prefix < len(x.shards) && x.shards[x.prefix].done {
		x.prefix++
	}
	x.job.outage = outage{}
	for _, loser := range slices.Clone(sh.attempts) {
		m.overtaken(loser)
	}
	m.blameNonFinite(sh)
	m.updateRetries(sh)
	if x.done == len(x.shards) {
		m.endExchange(x.job)
		m.emit(Action{Op: Done, Job: x.job.id})
	}
}
