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

// samples are a seat's timings.
type samples struct {
	n      int
	latest [4]sample // the newest first
	// The sums fade with each task. Dividing sums lets large shards count most,
	// since a small one's time is mostly the fixed cost of a call.
	took, rows float64
	pace       float64
}

func (ss *samples) add(s sample) {
	const fade, hiccup = 7.0 / 8, 3
	took := float64(s.took)
	if ss.n > 0 {
		took = min(took, hiccup*ss.pace*s.rows+float64(slowMargin))
	}
	ss.took, ss.rows = fade*ss.took+took, fade*ss.rows+s.rows
	copy(ss.latest[1:], ss.latest[:])
	ss.latest[0], ss.n = s, min(ss.n+1, len(ss.latest))

	// If even the best of the latest is above the mean, the node has slowed down.
	best := math.Inf(1)
	for _, s := range ss.all() {
		best = min(best, float64(s.took)/s.rows)
	}
	ss.pace = max(ss.took/ss.rows, best)
}

func (ss *samples) all() []sample { return ss.latest[:ss.n] }
func (ss *samples) last() sample  { return ss.latest[0] }

// updateTypical sets the mean pace over the tasks that the job's nodes would do
// if all were kept busy. Slow nodes do few, so they hardly move it.
func (j *job) updateTypical() {
	if t := &j.tally; t.timed > 0 && t.rate > 0 && t.rateSquared > 0 {
		j.typical = t.rate / t.rateSquared
	}
}

// slow reports whether the node is clearly slower than the job's others. Until
// the job has timed it, earlier jobs' word is taken.
func (s *seat) slow() bool {
	j := s.job
	switch {
	case s.referee:
		return false
	case s.samples.n == 0:
		return s.node.slowness > 0 && j.tally.quick > 0
	case j.typical == 0:
		return false
	}
	margin := slowMargin
	if s.samples.n < 3 {
		margin = minSlack / 2 // the first tasks also pay for loading their shards
	}
	// Noise only ever adds time, so one good task clears the node.
	for _, sample := range s.samples.all() {
		if j.onTime(sample, margin) {
			return false
		}
	}
	return true
}

func (j *job) onTime(s sample, margin time.Duration) bool {
	return s.took <= time.Duration(slowFactor*j.typical*s.rows)+margin
}

// expect is how long a shard should take here, or 0 if the job has no timing.
func (s *seat) expect(sh *shard) time.Duration {
	pace := s.job.typical
	switch slow := s.slow(); {
	case slow && s.samples.n == 0:
		pace *= s.node.slowness
	case slow:
		pace = s.samples.pace
	default:
		pace = min(max(s.samples.pace, pace), 2*pace)
	}
	return time.Duration(min(pace*sh.rows, float64(longest)))
}

// currentRank must not depend on the job's typical time, which moves while a seat is queued.
func (s *seat) currentRank() float64 {
	switch {
	case s.node.trialDue || !s.slow():
		return 0
	case s.samples.n == 0:
		return s.node.slowness * float64(longest) // behind those that this job has timed
	default:
		return s.samples.pace
	}
}

// horizon is how long the job's nodes will need for what is left of the round,
// or for as much of it as may be finished ahead of this shard.
func (r *round) horizon(sh *shard) time.Duration {
	j := r.job
	horizon := j.estimate(sh)
	if j.tally.rate > 0 {
		horizon += time.Duration(min(r.freshRows, float64(r.window)*sh.rows) / j.tally.rate)
	}
	return horizon
}

// usefulAt is when a seat should be given a shard. A slow one is used at once if
// it will be done before the others, is due for a trial or has no quick rival,
// and otherwise only when the quick nodes have stopped making progress.
func (m *Machine) usefulAt(s *seat, sh *shard) time.Duration {
	if !s.slow() || s.node.trialDue || sh.leftToSlowNodes() {
		return 0
	}
	if expect := s.expect(sh); expect > 0 && expect <= sh.round.horizon(sh) {
		return 0
	}
	return sh.round.movedAt + s.job.estimate(sh) + patience
}

// leftToSlowNodes reports whether every quick node is unfit for the shard or barred from it.
func (sh *shard) leftToSlowNodes() bool {
	j := sh.round.job
	if sh.trouble == nil && sh.liveNodes() == j.tally.live {
		return false // which spares nearly every shard the search
	}
	return !slices.ContainsFunc(j.seats, func(s *seat) bool { return sh.openTo(s) && !s.slow() })
}

// measure learns from a task that has ended well, or has been overtaken when overdue.
func (m *Machine) measure(c *call) {
	s, n, sh := c.seat, c.node, c.shard
	took := m.now - c.start
	if c.laden {
		if took < loadDelay {
			return // the node has another delay, so the time of the work is unknown
		}
		took -= loadDelay
	}
	took = max(took, time.Microsecond)
	if c.overdue && !sh.open() {
		if _, running := m.calls[c.id]; running && took <= s.expect(sh) {
			return // a lower bound that says nothing new
		}
		// Waiting for more evidence would cost the job as much again each time.
		n.surprised = n.surprised || s.samples.n > 0 && !s.slow()
		s.samples = samples{}
	}
	latest := sample{took, sh.rows}
	if s.slow() && s.job.onTime(latest, slowMargin) {
		s.samples = samples{} // it has sped up
	}
	s.samples.add(latest)
	if speed := float64(sh.Rows) / took.Seconds(); s.samples.n == 1 {
		n.rowsPerSecond = speed
	} else {
		n.rowsPerSecond += (speed - n.rowsPerSecond) / 4
	}
	m.refresh(n)
	m.compare(s)
}

// compare carries what one job has found of a node's speed over to the others.
func (m *Machine) compare(s *seat) {
	n := s.node
	switch {
	case s.samples.n == 0 || s.referee:
	case s.slow():
		n.slowness = s.samples.pace / s.job.typical
		m.planTrial(s)
	case s.job.tally.quick > 0:
		n.slowness, n.surprised = 0, false
	}
	m.refresh(n)
}

// planTrial sets when a slow node next gets a spare task, to see if it still is.
func (m *Machine) planTrial(s *seat) {
	pause := min(max(trialFactor*s.samples.last().took, minTrialPause), maxTrialPause)
	switch {
	case s.node.surprised:
		pause = minTrialPause
	case s.samples.n == 0:
		pause = maxTrialPause
	}
	s.node.trialDue = false
	m.arm(&s.node.trial, m.now+pause)
}

func (m *Machine) forgetSpeed(n *node) {
	n.slowness, n.surprised, n.trialDue, n.rowsPerSecond = 0, false, false, 0
	m.timers.remove(&n.trial)
	for _, s := range n.seats {
		s.samples = samples{}
	}
}
