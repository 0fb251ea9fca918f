package sched

import "time"

// A seat is one job's view of one node.
type seat struct {
	job     *job
	node    *node
	group   *group // nil until a probe has told of the node
	listed  bool   // the job named the node itself, rather than having it as a member
	referee bool   // the node is Self, in a job that trains elsewhere
	gone    bool   // the job has closed or the member has left, though a task may still run
	served  bool   // the node has been up during the job
	counted tally

	// In group.ready, quick seats have rank 0 and slow ones follow, the least slow
	// first. Among equals the emptiest node goes first, and then they take turns.
	rank   float64
	filled float64 // the share of its slots that are taken
	turn   int
	index  int

	parked, absent, refused bool // it is in the job's list of that name

	samples samples
	used    time.Duration // the job's share of the node so far
	tasks   int
	endedAt time.Duration // of its last task
}

func (s *seat) before(t *seat) bool {
	switch {
	case s.rank != t.rank:
		return s.rank < t.rank
	case s.filled != t.filled:
		return s.filled < t.filled
	}
	return s.turn < t.turn
}

func (s *seat) place() *int { return &s.index }

// A tally is what seats add up to, kept so that no decision has to visit them all.
type tally struct {
	live        int
	unknown     int
	down        int
	lapsed      int // down, after having served
	retrying    int // down, and being probed
	miscomputes int
	quick       int // up, responsive and not known to be slow
	timed       int
	// The sums, over the slots of timed seats, of their rate and its square.
	rate, rateSquared float64
}

func (t *tally) add(u tally, sign int) {
	t.live += sign * u.live
	t.unknown += sign * u.unknown
	t.down += sign * u.down
	t.lapsed += sign * u.lapsed
	t.retrying += sign * u.retrying
	t.miscomputes += sign * u.miscomputes
	t.quick += sign * u.quick
	t.timed += sign * u.timed
	t.rate += float64(sign) * u.rate
	t.rateSquared += float64(sign) * u.rateSquared
	if t.timed == 0 {
		t.rate, t.rateSquared = 0, 0 // sheds the rounding error
	}
}

func (s *seat) tally() (t tally) {
	n := s.node
	switch {
	case s.gone || s.referee:
	case n.state == unknown:
		t.unknown = 1
	case n.state == down:
		t.down, t.lapsed, t.retrying, t.miscomputes = 1, count(s.served), count(n.probe != nil), count(n.miscomputes)
	default:
		t.live = 1
		if n.stuck() {
			break
		}
		t.quick = count(n.slowness == 0)
		if s.samples.n > 0 {
			rate, slots := 1/s.samples.pace, float64(n.info.Slots)
			t.timed, t.rate, t.rateSquared = 1, slots*rate, slots*rate*rate
		}
	}
	return t
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (m *Machine) addSeat(s *seat) *seat {
	s.turn = m.nextTurn()
	s.job.seats, s.node.seats = append(s.job.seats, s), append(s.node.seats, s)
	m.refreshSeat(s)
	return s
}

func (m *Machine) removeSeat(s *seat) {
	s.gone = true
	s.node.seats = without(s.node.seats, s)
	m.refreshSeat(s)
	m.touched = append(m.touched, s.node)
}

// refresh must follow every change to a node. It brings the tallies and queues
// of the node's jobs up to date.
func (m *Machine) refresh(n *node) {
	for _, s := range n.seats {
		m.refreshSeat(s)
	}
}

func (m *Machine) refreshSeat(s *seat) {
	j, n := s.job, s.node
	s.served = s.served || n.state == up
	if n.known && !s.group.holds(n) {
		if s.group != nil {
			s.group.ready.remove(s)
			j.addLive(s.group, -s.counted.live)
		}
		s.group = j.groupOf(n)
		j.addLive(s.group, s.counted.live)
	}
	if t := s.tally(); t != s.counted {
		j.addLive(s.group, t.live-s.counted.live)
		j.tally.add(s.counted, -1)
		j.tally.add(t, +1)
		s.counted = t
		if !s.gone {
			j.updateTypical()
		}
	}
	if n.state == down && n.misses > 0 && !s.absent {
		s.absent, j.absent = true, append(j.absent, s)
	}

	if n.free() && !s.gone && !s.parked {
		s.rank, s.filled = s.currentRank(), float64(len(n.calls))/float64(n.info.Slots)
		s.group.ready.put(s)
	} else if s.group != nil {
		s.group.ready.remove(s)
	}
}

func (m *Machine) park(s *seat) {
	s.parked, s.job.parked = true, append(s.job.parked, s)
	m.refreshSeat(s)
}

// unpark must follow every change to the shards that wait.
func (m *Machine) unpark(j *job) {
	for _, s := range j.parked {
		s.parked = false
		m.refreshSeat(s)
	}
	j.parked = j.parked[:0]
}
