package sched

import (
	"math"
	"slices"
	"time"
)

// A sample is the time of one task. A pace is such a time in nanoseconds a row.
type sample struct {
	took time.Duration
	rows float64
}

// samples are a binding's timings.
type samples struct {
	n      int
	latest [4]sample // the newest first
	// The sums fade with each task. Dividing sums lets large shards count most,
	// since a small one's time is mostly the fixed cost of a call.
	took, rows float64
	pace       float64
}

func (ss *samples) add(one sample) {
	const fade, outlier = 7.0 / 8, 3
	took := float64(one.took)
	if ss.n > 0 {
		took = min(took, outlier*ss.pace*one.rows+float64(slowMargin))
	}
	ss.took, ss.rows = fade*ss.took+took, fade*ss.rows+one.rows
	copy(ss.latest[1:], ss.latest[:])
	ss.latest[0], ss.n = one, min(ss.n+1, len(ss.latest))

	// If even the best of the latest is above the mean, the node has slowed down.
	best := math.Inf(1)
	for _, one := range ss.all() {
		best = min(best, float64(one.took)/one.rows)
	}
	ss.pace = max(ss.took/ss.rows, best)
}

func (ss *samples) all() []sample { return ss.latest[:ss.n] }
func (ss *samples) last() sample  { return ss.latest[0] }

// updateTypical sets the mean pace over the tasks that the job's nodes would do
// if all were kept busy. Slow nodes do few, so they hardly move it.
func (j *job) updateTypical() {
	if t := &j.counts; t.timed > 0 && t.rate > 0 && t.rateSquared > 0 {
		j.typical = t.rate / t.rateSquared
	}
}

// slow reports whether the node is clearly slower than the job's others. Until
// the job has timed it, earlier jobs' word is taken.
func (b *binding) slow() bool {
	j := b.job
	switch {
	case b.onlyChecks:
		return false
	case b.samples.n == 0:
		return b.node.slowness > 0 && j.counts.quick > 0
	case j.typical == 0:
		return false
	}
	margin := slowMargin
	if b.samples.n < 3 {
		margin = minSlack / 2 // the first tasks also pay for loading their shards
	}
	// Noise only ever adds time, so one good task clears the node.
	for _, sample := range b.samples.all() {
		if j.onTime(sample, margin) {
			return false
		}
	}
	return true
}

func (j *job) onTime(one sample, margin time.Duration) bool {
	return one.took <= time.Duration(slowFactor*j.typical*one.rows)+margin
}

// expect is how long a shard should take here, or 0 if the job has no timing.
func (b *binding) expect(sh *shard) time.Duration {
	pace := b.job.typical
	switch slow := b.slow(); {
	case slow && b.samples.n == 0:
		pace *= b.node.slowness
	case slow:
		pace = b.samples.pace
	default:
		pace = min(max(b.samples.pace, pace), 2*pace)
	}
	return time.Duration(min(pace*sh.rows, float64(longest)))
}

// currentRank must not depend on the job's typical time, which moves while a binding is queued.
func (b *binding) currentRank() float64 {
	switch {
	case b.node.retestDue || !b.slow():
		return 0
	case b.samples.n == 0:
		return b.node.slowness * float64(longest) // behind those that this job has timed
	default:
		return b.samples.pace
	}
}

// horizon is how long the job's nodes will need for what is left of the exchange,
// or for as much of it as may be finished ahead of this shard.
func (x *exchange) horizon(sh *shard) time.Duration {
	j := x.job
	horizon := j.estimate(sh)
	if j.counts.rate > 0 {
		horizon += time.Duration(min(x.freshRows, float64(x.window)*sh.rows) / j.counts.rate)
	}
	return horizon
}

// usefulAt is when a binding should be given a shard. A slow one is used at once if
// it will be done before the others, is due for a retest or has no quick rival,
// and otherwise only when the quick nodes have stopped making progress.
func (m *Machine) usefulAt(b *binding, sh *shard) time.Duration {
	if !b.slow() || b.node.retestDue || sh.leftToSlowNodes() {
		return 0
	}
	if expect := b.expect(sh); expect > 0 && expect <= sh.exchange.horizon(sh) {
		return 0
	}
	return sh.exchange.movedAt + b.job.estimate(sh) + longSlack
}

// leftToSlowNodes reports whether every quick node is unfit for the shard or excluded from it.
func (sh *shard) leftToSlowNodes() bool {
	j := sh.exchange.job
	if sh.failures == nil && len(j.disputes) == 0 && sh.liveNodes() == j.counts.live {
		return false // which spares nearly every shard the search
	}
	return !slices.ContainsFunc(j.bindings, func(b *binding) bool { return sh.openTo(b) && !b.slow() })
}

// measure learns from a task that has ended well, or has been overtaken when overdue.
func (m *Machine) measure(c *call) {
	b, n, sh := c.binding, c.node, c.shard
	took := m.now - c.start
	const fade = 7.0 / 8
	n.rowsDone, n.secondsTaken = fade*n.rowsDone+float64(sh.Rows), fade*n.secondsTaken+max(took, time.Microsecond).Seconds()
	n.secondsDelayed *= fade
	if c.afterRefusal {
		if took < loadDelay {
			return // the node has another delay, so the time of the work is unknown
		}
		took, n.secondsDelayed = took-loadDelay, n.secondsDelayed+loadDelay.Seconds()
	}
	took = max(took, time.Microsecond)
	if c.overdue && !sh.open() {
		if _, running := m.calls[c.id]; running && took <= b.expect(sh) {
			return // a lower bound that says nothing new
		}
		// Waiting for more evidence would cost the job as much again each time.
		n.newlySlow = n.newlySlow || b.samples.n > 0 && !b.slow()
		b.samples = samples{}
	}
	latest := sample{took, sh.rows}
	switch onTime := b.job.onTime(latest, slowMargin); {
	case !onTime && c.moved && !c.overdue && b.job.typical > 0:
		m.measureMove(c)
		return
	case onTime && b.slow():
		b.samples = samples{} // it has sped up
	}
	b.samples.add(latest)
	m.refresh(n)
	m.compare(b)
}

// compare carries what one job has found of a node's speed over to the others.
func (m *Machine) compare(b *binding) {
	n := b.node
	switch {
	case b.samples.n == 0 || b.onlyChecks:
	case b.slow():
		n.slowness = b.samples.pace / b.job.typical
		m.planRetest(b)
	case b.job.counts.quick > 0 || b.job.counts.timed > 1: // alone, it is on time by definition
		n.slowness, n.newlySlow = 0, false
	}
	m.refresh(n)
}

// keepOneQuick clears the least slow nodes when no quicker one is left to be slow beside.
func (m *Machine) keepOneQuick() {
	live := func(n *node) bool { return n.state != down && n.shown() }
	if n := m.quick; n != nil && live(n) && n.slowness == 0 && m.nodes[n.id] == n {
		return
	}
	m.quick = nil
	for _, n := range m.byAge {
		if live(n) && (m.quick == nil || n.slowness < m.quick.slowness) {
			m.quick = n
		}
	}
	if m.quick == nil || m.quick.slowness == 0 {
		return
	}
	least := m.quick.slowness
	for _, n := range m.byAge {
		if n.slowness /= least; n.slowness <= slowFactor {
			n.slowness, n.newlySlow = 0, false
		}
		m.refresh(n)
	}
}

// planRetest sets when a slow node next gets a speculative task, to see if it still is.
func (m *Machine) planRetest(b *binding) {
	pause := min(max(retestFactor*b.samples.last().took, minRetestPause), maxRetestPause)
	switch {
	case b.node.newlySlow:
		pause = minRetestPause
	case b.samples.n == 0 || b.retestsMove:
		pause = maxRetestPause
	}
	b.node.retestDue = false
	m.arm(&b.node.retest, m.now+pause)
}

// switchTimings puts the job's timings aside for those of another form. Judged by the times of
// short tasks, a long one would seem overdue and its node slow.
func (m *Machine) switchTimings(j *job, form string) {
	// All are taken out first, since paces far apart would leave rounding errors in the job's sums.
	for _, b := range j.bindings {
		b.shelved[j.form], b.samples = b.samples, samples{}
		m.refreshBinding(b)
	}
	j.form, j.typical = form, 0
	for _, b := range j.bindings {
		b.samples = b.shelved[form]
		m.refreshBinding(b)
	}
}

func (m *Machine) forgetSpeed(n *node) {
	n.slowness, n.newlySlow, n.retestDue, n.rowsDone, n.secondsTaken, n.secondsDelayed = 0, false, false, 0, 0, 0
	m.timers.remove(&n.retest)
	for _, b := range n.bindings {
		b.samples = samples{}
		clear(b.shelved)
	}
}
