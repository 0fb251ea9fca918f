package sched_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	"github.com/gaggle/gaggle/coordinator/internal/sched"
)

// A world drives a machine against simulated nodes in simulated time, and checks
// the invariants after every step. The scenarios and the simulation share it.
type world struct {
	fail    func(format string, args ...any)
	log     func(topic, format string, args ...any)
	random  *rand.Rand
	config  sched.Config
	machine *sched.Machine
	now     time.Duration
	agenda  []appointment
	steps   int
	jitter  float64 // a task takes up to this share longer

	nodes  []*simNode // the first is this process
	byID   map[sched.NodeID]*simNode
	lastID sched.NodeID
	jobs   []*simJob
	calls  map[sched.CallID]*simCall
}

type appointment struct {
	at time.Duration
	do func()
}

func newWorld(config sched.Config, seed uint64, fail func(string, ...any)) *world {
	config.Self.Abilities = local
	self := &simNode{name: "local", kind: local, slots: config.Self.Slots, task: 4 * time.Millisecond, known: true, steady: true}
	return &world{
		fail: fail, log: func(string, string, ...any) {}, random: rand.New(rand.NewPCG(seed, 0)),
		config: config, machine: sched.New(config),
		nodes: []*simNode{self}, byID: map[sched.NodeID]*simNode{sched.Self: self}, calls: map[sched.CallID]*simCall{},
	}
}

func (w *world) after(delay time.Duration, do func()) {
	at := w.now + delay
	i := sort.Search(len(w.agenda), func(i int) bool { return w.agenda[i].at > at })
	w.agenda = slices.Insert(w.agenda, i, appointment{at, do})
}

// run goes on until the condition holds or the time is up.
func (w *world) run(limit time.Duration, done func() bool) {
	for !done() {
		at, ticking := w.machine.Deadline()
		switch {
		case len(w.agenda) > 0 && w.agenda[0].at <= limit && (!ticking || w.agenda[0].at <= at):
			next := w.agenda[0]
			w.now, w.agenda = next.at, w.agenda[1:]
			next.do()
		case ticking && at <= limit:
			w.now = at
			w.step(sched.Tick{})
		default:
			w.now = limit
			return
		}
	}
}

func (w *world) step(event sched.Event) {
	if w.steps++; w.steps > 2_000_000 {
		w.fail("the machine is in a busy loop")
	}
	for _, a := range w.machine.Step(w.now, event) {
		w.perform(a)
	}
	if at, ok := w.machine.Deadline(); ok && at <= w.now {
		w.fail("a deadline is already past")
	}
	for _, n := range w.nodes {
		if n.takenForPython() && n.connected && len(n.calls) == 0 {
			w.fail("the idle Python node %s is held by a connection", n.name)
		}
	}
	live := slices.DeleteFunc(w.machine.Nodes(), func(n sched.Status) bool { return n.State == sched.Down })
	if len(live) > 0 && !slices.ContainsFunc(live, func(n sched.Status) bool { return !n.Slow }) {
		w.fail("every live node is slow")
	}
}

func (w *world) ref(n *simNode) sched.NodeRef {
	if !n.known {
		w.lastID++
		n.id, n.known, n.believed, w.byID[w.lastID] = w.lastID, true, python, n
	}
	return sched.NodeRef{ID: n.id, Name: n.name}
}

func (w *world) perform(a sched.Action) {
	n, c := w.byID[a.Node], w.calls[a.Call]
	switch a.Op {
	case sched.Probe:
		w.log("probes", "probe %s", n.name)
		w.probe(w.newCall(a))
	case sched.Ask:
		w.ask(w.newCall(a))
	case sched.Train:
		if a.Node == sched.Self {
			c = w.newCall(a)
			c.accepted = true
		}
		w.checkTask(c, w.jobs[a.Job], a.Shard)
		if c.compare = a.CompareRows; a.Recompute {
			c.recomputedAt = w.now + w.nodes[0].task
		}
		w.train(c)
	case sched.Verify:
		c.recomputedAt = cmp.Or(c.recomputedAt, w.now+w.nodes[0].task)
		w.verify(c)
	case sched.Drop:
		w.endCall(c)
	case sched.Cancel:
		c.cancelled = true
		w.after(0, func() { w.interrupt(c, errors.New("cancelled")) })
	case sched.HangUp:
		w.log("connections", "hang up on %s", n.name)
		n.connected = len(n.calls) > 0
	case sched.Ended:
		w.ended(c, a.Outcome)
	case sched.Done:
		w.roundDone(w.jobs[a.Job])
	case sched.GiveUp:
		w.finish(w.jobs[a.Job], a.Err)
	case sched.Warn:
		w.log("", "%s is warned: %s", w.jobs[a.Job].name, a.Text)
	case sched.Lost:
		w.log("", "%s is down: %v", n.name, a.Err)
	case sched.Back:
		w.log("", "%s is back", n.name)
	case sched.Dead:
		w.log("dead", "%s is reported dead", n.name)
	case sched.Forget:
		w.log("", "%s is forgotten", n.name)
		if len(n.calls) > 0 || n.member {
			w.fail("%s is forgotten while in use", n.name)
		}
		n.known = false
		delete(w.byID, a.Node)
	}
}

func (w *world) newCall(a sched.Action) *simCall {
	n := w.byID[a.Node]
	if n.takenForPython() && n.probed == n.life && len(n.calls) > 0 && n.calls[0].life == n.life && !n.wasGo {
		w.fail("a second connection to the Python node %s", n.name)
	}
	c := &simCall{id: a.Call, op: a.Op, node: n, life: n.life}
	w.calls[c.id], n.calls, n.connected = c, append(n.calls, c), true
	return c
}

func (w *world) endCall(c *simCall) {
	c.node.calls = slices.DeleteFunc(c.node.calls, func(other *simCall) bool { return other == c })
	if c.op != sched.Train {
		delete(w.calls, c.id)
	}
}

// checkTask holds the rules for handing out a shard.
func (w *world) checkTask(c *simCall, j *simJob, shard int) {
	n := c.node
	c.op, c.job, c.round, c.shard, c.python = sched.Train, j, j.round, shard, n.takenForPython()
	w.log("tasks", "%s gets %s", n.name, c)
	switch {
	case !j.running || j.counted[shard]:
		w.fail("%s is not needed", c)
	case n.kind != local && !j.uses(n):
		w.fail("%s is not a node of %s", n.name, j.name)
	case n.kind == local && !j.uses(n) && !w.sawNonFinite():
		w.fail("%s trains in this process without cause", j.name)
	case j.shards[shard].Unfit(n.believedKind()) != "":
		w.fail("%s does not fit %s", c, n.name)
	}
	for _, other := range n.calls {
		if other != c && other.job == j && other.round == c.round && other.shard == shard && !other.cancelled {
			w.fail("%s is copied to the node that is running it", c)
		}
	}
	if !c.accepted && w.config.Policy != 1 && !j.forced {
		j.forced = slices.ContainsFunc(w.nodes, func(n *simNode) bool {
			return j.uses(n) && n.refusing && w.now >= n.refusingSince+10*time.Second
		})
		willing := slices.ContainsFunc(w.nodes, func(n *simNode) bool {
			fits := j.uses(n) && j.shards[shard].Unfit(n.kind) == ""
			return fits && j.diverges == 0 && n.steady && n.acceptedAt > 0 && w.now < n.acceptedAt+10*time.Second
		})
		if !j.forced || willing {
			w.fail("%s got %s though it refused", n.name, c)
		}
	}
}

func (w *world) sawNonFinite() bool {
	return slices.ContainsFunc(w.nodes, func(n *simNode) bool { return n.sentNonFinite })
}

func (w *world) ended(c *simCall, outcome sched.Outcome) {
	j := c.job
	delete(w.calls, c.id)
	if outcome != sched.Counted {
		w.log("losses", "%s on %s: %s", c, c.node.name, outcome)
		j.wasted++
		return
	}
	w.log("tasks", "%s finishes %s", c.node.name, c)
	if !j.running || c.round != j.round || j.counted[c.shard] || c.cancelled {
		w.fail("%s is counted twice, late, or after its cancellation", c)
	}
	w.checkAnswer(c)
	j.counted[c.shard], j.deltas[c.shard] = true, c.delta
	j.doneBy[c.node]++
	for ; j.folded < len(j.shards) && j.counted[j.folded]; j.folded++ {
		j.sum += j.deltas[j.folded]
	}
	held := -j.folded
	for _, counted := range j.counted {
		if counted {
			held++
		}
	}
	j.mostHeld = max(j.mostHeld, held)
}

// checkAnswer holds the rules for counting an answer.
func (w *world) checkAnswer(c *simCall) {
	j, n := c.job, c.node
	if c.delta != c.sound {
		j.misled = true
	}
	if !j.verifies || j.shards[c.shard].Unfit(local) != "" {
		return
	}
	refuted := slices.Contains(j.refuted, c)
	j.believes = j.believes || refuted
	j.sentRows = j.sentRows || !c.python
	switch {
	case j.believes && j.sentRows:
		w.fail("%s counts a refuted answer beside those of Go nodes", j.name)
	case c.python && !j.believes && !j.checked[visit{n, c.shard}]:
		w.fail("%s is counted, though no answer of %s for that shard was verified", c, n.name)
	case n.kind != local && !n.checked:
		w.fail("%s is counted, though no answer of %s was verified", c, n.name)
	}
}

type visit struct {
	node  *simNode
	shard int
}

// A simJob trains a model of one number, whose rounding shows any delta that is
// missing, repeated, stale or out of order.
type simJob struct {
	id       sched.JobID
	name     string
	nodes    []*simNode
	members  bool
	shards   []sched.ShardSpec
	rounds   int
	window   int
	sticky   bool
	cost     float64       // scales the time of its tasks
	pause    time.Duration // between rounds
	diverges int           // the round from which deltas are not finite; 0 for none
	verifies bool
	// otherCost, unless it is 0, is the cost in every third round, whose tasks have another form.
	otherCost float64

	refuted  []*simCall
	checked  map[visit]bool
	lastAt   map[int]*simNode // by shard
	verified int
	// It has counted a wrong answer; one that was refuted; one that came from this process's rows.
	misled, believes, sentRows bool

	open, running, over, forced bool
	round, folded               int
	counted                     []bool
	deltas                      []float64
	model, sum                  float64

	began, ended     time.Duration
	err              error
	doneBy           map[*simNode]int
	wasted, mostHeld int
}

func (j *simJob) uses(n *simNode) bool { return j.members && n.member || slices.Contains(j.nodes, n) }

func deltaOf(model float64, shard int) float64 { return 1 / (3 + model + float64(shard*shard)) }

func (j *simJob) modelWithoutFaults() (model float64) {
	for range j.rounds {
		sum := 0.0
		for shard := range j.shards {
			sum += deltaOf(model, shard)
		}
		model += sum
	}
	return model
}

func (w *world) addJob(j *simJob) {
	j.id, j.doneBy, j.checked, j.lastAt = sched.JobID(len(w.jobs)), map[*simNode]int{}, map[visit]bool{}, map[int]*simNode{}
	w.jobs = append(w.jobs, j)
}

func (w *world) startJob(j *simJob) {
	open := sched.Open{Job: j.id, Members: j.members}
	for _, n := range j.nodes {
		open.Nodes = append(open.Nodes, w.ref(n))
	}
	j.open, j.began = true, w.now
	w.step(open)
	w.submit(j)
}

func (w *world) submit(j *simJob) {
	if j.over {
		return
	}
	j.round++
	j.running, j.folded, j.sum = true, 0, 0
	j.counted, j.deltas = make([]bool, len(j.shards)), make([]float64, len(j.shards))
	submit := sched.Submit{Job: j.id, Shards: j.shards, Window: j.window, Sticky: j.sticky}
	if j.verifies {
		submit.Form = "sums"
	}
	if j.inOtherForm() {
		submit.Form += " other"
	}
	w.step(submit)
}

func (j *simJob) inOtherForm() bool { return j.otherCost > 0 && j.round%3 == 0 }

func (j *simJob) currentCost() float64 {
	if j.inOtherForm() {
		return j.otherCost
	}
	return j.cost
}

func (w *world) roundDone(j *simJob) {
	if !j.running || j.folded < len(j.shards) {
		w.fail("round %d of %s is done with only %d shards", j.round, j.name, j.folded)
	}
	w.log("rounds", "%s ends round %d", j.name, j.round)
	j.running, j.model = false, j.model+j.sum
	if j.round < j.rounds {
		w.after(j.pause, func() { w.submit(j) })
		return
	}
	if want := j.modelWithoutFaults(); j.model != want && !j.misled {
		w.fail("%s ends with the model %v, not %v", j.name, j.model, want)
	}
	w.finish(j, nil)
}

var errCancelled = errors.New("cancelled")

func (w *world) cancelJob(j *simJob) {
	if j.open && !j.over {
		j.running = false
		w.step(sched.Abort{Job: j.id})
		w.finish(j, errCancelled)
	}
}

func (w *world) finish(j *simJob, err error) {
	j.running, j.over, j.err, j.ended = false, true, err, w.now
	w.log("", "%s", j.report(w))
	w.after(0, func() {
		j.open = false
		w.step(sched.Close{Job: j.id})
	})
}

func (j *simJob) report(w *world) string {
	took := rounded(j.ended - j.began)
	if j.err != nil {
		return fmt.Sprintf("%s fails after %v: %v", j.name, took, j.err)
	}
	report := fmt.Sprintf("%s is done after %v, with shards from", j.name, took)
	for _, n := range w.nodes {
		if j.uses(n) || j.doneBy[n] > 0 {
			report += fmt.Sprintf(" %s=%d", n.name, j.doneBy[n])
		}
	}
	if j.verifies {
		report += fmt.Sprintf(", and %d verified", j.verified)
	}
	if j.misled {
		report += "; its model is not this process's"
	}
	return report
}

func rounded(d time.Duration) time.Duration { return d.Round(100 * time.Microsecond) }

func (w *world) allOver() bool {
	return !slices.ContainsFunc(w.jobs, func(j *simJob) bool { return !j.over || j.open })
}

func (w *world) setMember(n *simNode, member bool) {
	n.member = member
	w.step(sched.SetMember{Node: w.ref(n), Member: member})
}
