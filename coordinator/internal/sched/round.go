package sched

import (
	"cmp"
	"slices"
	"time"
)

// lookAhead bounds the search among shards that wait for another attempt. A node
// that can take none of so many gets no fresh ones either: it would fail them too.
const lookAhead = 64

// A plan is what all rounds over the same shards have in common.
type plan struct {
	shards  []ShardSpec
	rows    []float64 // the mean stands in where a shard's are unknown
	allRows float64
	covered int // each shard before it is known to fit a live node
}

func newPlan(shards []ShardSpec) *plan {
	p := &plan{shards: shards, rows: make([]float64, len(shards))}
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

type round struct {
	job    *job
	shards []shard
	// again holds, in order, the shards that have been handed out and need another
	// attempt, because all so far have failed, are overdue or are spare.
	again []*shard

	fresh     int
	freshRows float64
	done      int
	prefix    int // the shards before it are done
	window    int
	movedAt   time.Duration // when a quick node last took or finished a shard
}

type shard struct {
	*ShardSpec
	round    *round
	index    int
	rows     float64
	taken    bool // it has been handed out
	done     bool
	waiting  bool // it is in round.again
	attempts []*call
	trouble  *trouble // nil until an attempt has gone wrong
}

func newRound(j *job, window int, now time.Duration) *round {
	p := j.plan
	r := &round{
		job: j, shards: make([]shard, len(p.shards)),
		fresh: len(p.shards), freshRows: p.allRows, window: cmp.Or(window, len(p.shards)), movedAt: now,
	}
	for i := range r.shards {
		r.shards[i] = shard{ShardSpec: &p.shards[i], round: r, index: i, rows: p.rows[i]}
	}
	return r
}

// open reports whether an answer for the shard would still count.
func (sh *shard) open() bool { return !sh.done && sh.round.job.round == sh.round }

// demand is how many tasks the round could start now.
func (r *round) demand() int { return r.fresh + len(r.again) }

func (r *round) nextAgain() []*shard { return r.again[:min(len(r.again), lookAhead)] }

// nextFresh is the first shard not yet handed out that fits a group.
func (r *round) nextFresh(g *group) *shard {
	fitting := r.job.fitOf(g).shards
	for g.next < len(fitting) && r.shards[fitting[g.next]].taken {
		g.next++
	}
	if g.next == len(fitting) || r.done-r.prefix >= r.window && fitting[g.next] != r.prefix {
		return nil
	}
	return &r.shards[fitting[g.next]]
}

func (r *round) hasWorkFor(g *group) bool {
	return r.nextFresh(g) != nil || slices.ContainsFunc(r.nextAgain(), func(sh *shard) bool { return sh.fits(g) })
}

// pick is the shard that a seat would get. Second attempts go first, since they
// hold up the deltas of all later shards.
func (r *round) pick(s *seat) *shard {
	for _, sh := range r.nextAgain() {
		if sh.allows(s) {
			return sh
		}
	}
	if sh := r.nextFresh(s.group); sh != nil && len(r.again) <= lookAhead && sh.allows(s) {
		return sh
	}
	return nil
}

func (sh *shard) allows(s *seat) bool {
	if !sh.fits(s.group) || sh.barred(s.node) || s.referee && !sh.needsReferee() {
		return false
	}
	if len(sh.attempts) > 0 && s.job.typical == 0 && s.tasks > 0 {
		return false // most likely the tasks are just long, and a copy would take threads from one
	}
	for _, c := range sh.attempts {
		// One slow node has no reason to race another that is on time.
		if c.node == s.node || !c.overdue && s.slow() {
			return false
		}
	}
	return sh.trouble == nil || s.node.id == Self || !sh.disputed()
}

// take notes that a shard from pick is being handed out.
func (r *round) take(sh *shard) {
	if !sh.taken {
		sh.taken = true
		r.fresh--
		r.freshRows -= sh.rows
	}
}

// review must follow every change to the attempts at a shard.
func (m *Machine) review(sh *shard) {
	r := sh.round
	m.unpark(r.job)
	if r.job.round != r {
		return
	}
	covered := slices.ContainsFunc(sh.attempts, func(c *call) bool { return !c.overdue && !c.spare })
	if waiting := !sh.done && !covered; waiting != sh.waiting {
		sh.waiting = waiting
		i, _ := slices.BinarySearchFunc(r.again, sh.index, func(other *shard, index int) int { return other.index - index })
		if waiting {
			r.again = slices.Insert(r.again, i, sh)
		} else {
			r.again = slices.Delete(r.again, i, i+1)
		}
	}
}

// complete records the first good answer for a shard.
func (m *Machine) complete(sh *shard) {
	r := sh.round
	sh.done = true
	r.done++
	for r.prefix < len(r.shards) && r.shards[r.prefix].done {
		r.prefix++
	}
	r.job.outage = outage{}
	for _, loser := range slices.Clone(sh.attempts) {
		m.overtaken(loser)
	}
	m.blameNonFinite(sh)
	m.review(sh)
	if r.done == len(r.shards) {
		m.endRound(r.job)
		m.emit(Action{Op: Done, Job: r.job.id})
	}
}
