package sched

import "time"

// A binding joins a job to a node, and holds what the job knows of it.
type binding struct {
	job        *job
	node       *node
	group      *group // nil until a probe has told of the node
	listed     bool   // the job named the node itself, rather than having it as a member
	onlyChecks bool   // the node is Self, which only checks non-finite answers for this job
	gone       bool   // the job has closed or the member has left, though a task may still run
	served     bool   // the node has been up during the job
	counted    counts

	// In group.ready, quick bindings have rank 0 and slow ones follow, the least slow
	// first. Among equals the emptiest node goes first, and then they take turns.
	rank   float64
	filled float64 // the share of its slots that are taken
	seq    int
	index  int

	skipped, unreachable, refused bool // it is in the job's list of that name

	proven                        map[string]process // by form, the one whose answer was verified
	first                         *call              // the task whose answer is to prove it
	leftOut                       error              // why it gets none of the job's work
	warnedOfRows, warnedOfDissent bool

	retestsMove bool // a retest has moved shards, which is too dear to do often

	samples samples
	shelved map[string]samples // by form, from when the job last left it
	used    time.Duration      // the job's share of the node so far
	tasks   int
	endedAt time.Duration // of its last task
}

func (b *binding) before(t *binding) bool {
	switch {
	case b.rank != t.rank:
		return b.rank < t.rank
	case b.filled != t.filled:
		return b.filled < t.filled
	}
	return b.seq < t.seq
}

func (b *binding) place() *int { return &b.index }

// counts are what bindings add up to, kept so that no decision has to visit them all.
type counts struct {
	live             int
	unknown          int
	down             int
	downAfterServing int // down, after having served
	retrying         int // down, and being probed
	computesWrongly  int
	quick            int // up, responsive and not known to be slow
	timed            int
	// The sums, over the slots of timed bindings, of their rate and its square.
	rate, rateSquared float64
}

func (t *counts) add(u counts, sign int) {
	t.live += sign * u.live
	t.unknown += sign * u.unknown
	t.down += sign * u.down
	t.downAfterServing += sign * u.downAfterServing
	t.retrying += sign * u.retrying
	t.computesWrongly += sign * u.computesWrongly
	t.quick += sign * u.quick
	t.timed += sign * u.timed
	t.rate += float64(sign) * u.rate
	t.rateSquared += float64(sign) * u.rateSquared
	if t.timed == 0 {
		t.rate, t.rateSquared = 0, 0 // sheds the rounding error
	}
}

func (b *binding) counts() (t counts) {
	n := b.node
	switch {
	case b.gone || b.onlyChecks || b.leftOut != nil:
	case n.state == unknown:
		t.unknown = 1
	case n.state == down:
		t.down, t.downAfterServing, t.retrying, t.computesWrongly = 1, count(b.served), count(n.probe != nil), count(n.computesWrongly)
	default:
		t.live = 1
		if n.stuck() {
			break
		}
		t.quick = count(n.slowness == 0)
		if b.samples.n > 0 {
			rate, slots := 1/b.samples.pace, float64(n.info.Slots)
			t.timed, t.rate, t.rateSquared = 1, slots*rate, slots*rate*rate
		}
	}
	return t
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

func (m *Machine) bind(b *binding) *binding {
	b.seq, b.proven, b.shelved = m.nextSeq(), map[string]process{}, map[string]samples{}
	b.job.bindings, b.node.bindings = append(b.job.bindings, b), append(b.node.bindings, b)
	m.refreshBinding(b)
	return b
}

func (m *Machine) unbind(b *binding) {
	b.gone = true
	b.node.bindings = without(b.node.bindings, b)
	m.refreshBinding(b)
	m.touched = append(m.touched, b.node)
}

// refresh must follow every change to a node. It brings the counts and queues
// of the node's jobs up to date.
func (m *Machine) refresh(n *node) {
	for _, b := range n.bindings {
		m.refreshBinding(b)
	}
}

func (m *Machine) refreshBinding(b *binding) {
	j, n := b.job, b.node
	b.served = b.served || n.state == up
	if n.known && !b.group.holds(n) {
		if b.group != nil {
			b.group.ready.remove(b)
			j.addLive(b.group, -b.counted.live)
		}
		b.group = j.groupOf(n)
		j.addLive(b.group, b.counted.live)
	}
	if t := b.counts(); t != b.counted {
		j.addLive(b.group, t.live-b.counted.live)
		j.counts.add(b.counted, -1)
		j.counts.add(t, +1)
		fellBehind := t.quick < b.counted.quick
		b.counted = t
		if !b.gone {
			j.updateTypical()
		}
		if fellBehind && j.moving.armed() {
			m.reconsider(j) // Others may now take the shards that it holds.
		}
	}
	if n.state == down && n.misses > 0 && !b.unreachable {
		b.unreachable, j.unreachable = true, append(j.unreachable, b)
	}

	if n.free() && !b.gone && !b.skipped && b.leftOut == nil {
		b.rank, b.filled = b.currentRank(), float64(len(n.calls))/float64(n.info.Slots)
		b.group.ready.put(b)
	} else if b.group != nil {
		b.group.ready.remove(b)
	}
}

func (m *Machine) skip(b *binding) {
	b.skipped, b.job.skipped = true, append(b.job.skipped, b)
	m.refreshBinding(b)
}

// reconsider must follow every change to the shards that wait.
func (m *Machine) reconsider(j *job) {
	for _, b := range j.skipped {
		b.skipped = false
		m.refreshBinding(b)
	}
	j.skipped = j.skipped[:0]
}
