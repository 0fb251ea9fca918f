package sched_test

import (
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator/internal/sched"
)

var (
	schedules = flag.Int("schedules", 2000, "how many random schedules TestSimulation runs")
	replay    = flag.Int("replay", -1, "run only this schedule, and print all that happens in it")
)

// TestSimulation runs random jobs on random clusters through random faults. The
// world checks each step; this checks how each job ends.
func TestSimulation(t *testing.T) {
	if *replay >= 0 {
		simulate(t, uint64(*replay), func(line string) { fmt.Println(line) })
		return
	}
	endings := map[string]int{}
	for seed := range uint64(*schedules) {
		for _, j := range simulate(t, seed, nil).jobs {
			endings[ending(j.err)]++
		}
	}
	t.Logf("jobs by their ending: %v", endings)
	if *schedules >= 1000 {
		require.Len(t, endings, 6, "the schedules must reach every ending")
	}
}

// In this schedule a dispute outlives its round, and the dissenter, by then a Go node, answers for the same shard again.
func TestDisputeDoesNotWaitForItsDissenter(t *testing.T) {
	require.NoError(t, simulate(t, 58154, nil).jobs[1].err)
}

func TestSameEventsGiveSameActions(t *testing.T) {
	trace := func(seed uint64) uint64 {
		sum := fnv.New64()
		simulate(t, seed, func(line string) { _, _ = sum.Write([]byte(line)) })
		return sum.Sum64()
	}
	for seed := range uint64(40) {
		require.Equal(t, trace(seed), trace(seed), "schedule %d", seed)
	}
}

func ending(err error) string {
	switch {
	case err == nil:
		return "done"
	case errors.Is(err, errCancelled):
		return "cancelled"
	case errors.Is(err, sched.ErrNoNodes):
		return "no nodes"
	case errors.Is(err, sched.ErrDiverged):
		return "diverged"
	case errors.Is(err, sched.ErrOtherRows):
		return "other rows"
	}
	return "bad shard"
}

// A schedule is a world with random contents.
type schedule struct {
	*world
	calm time.Duration // when the last change to a node happens
	// lies is set where nodes may give finite answers that are not this process's.
	lies bool
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func simulate(t *testing.T, seed uint64, record func(line string)) *schedule {
	r := rand.New(rand.NewPCG(seed, 1))
	config := sched.Config{
		Policy: oneOf(r, 1, 2, 2), TaskTimeout: 3 * time.Minute, Self: sched.Info{Slots: oneOf(r, 1, 2)},
	}
	s := &schedule{}
	s.world = newWorld(config, seed, func(format string, args ...any) {
		t.Fatalf("at %v, %s; see it with -args -replay %d", s.now, fmt.Sprintf(format, args...), seed)
	})
	if record != nil {
		s.log = func(_, format string, args ...any) {
			record(fmt.Sprintf("%12v ", s.now) + fmt.Sprintf(format, args...))
		}
	}
	s.jitter = oneOf(r, 0, 0.2, 1)
	s.lies = r.IntN(3) == 0
	span := oneOf(r, 30*time.Millisecond, time.Second, 20*time.Second)
	for i := range 1 + r.IntN(5) {
		s.addNode(fmt.Sprintf("n%d", i), span)
	}
	for i := range oneOf(r, 1, 1, 2, 3) {
		s.planJob(fmt.Sprintf("j%d", i), span)
	}

	// A job that has only the members may wait for ever, so it is cancelled once all else is over.
	s.run(24*time.Hour, func() bool {
		return s.now > s.calm && !slices.ContainsFunc(s.jobs, func(j *simJob) bool { return !j.over && !s.mayWait(j) })
	})
	for _, j := range s.jobs {
		if !j.over && !s.mayWait(j) {
			s.fail("%s never ends", j.name)
		}
		if j.over {
			s.checkEnding(j)
		}
		s.cancelJob(j)
	}
	s.checkNothingIsLeft()
	return s
}

func (s *schedule) addNode(name string, span time.Duration) {
	r := s.random
	n := &simNode{name: name}
	s.reroll(n)
	s.nodes = append(s.nodes, n)
	s.log("", "%+v", *n)
	if r.IntN(2) == 0 {
		s.setMember(n, true)
	}
	if n.steady = r.IntN(4) == 0; n.steady {
		return
	}
	s.rerollLies(n)
	for range r.IntN(6) {
		at := oneOf(r, 0, time.Duration(r.Int64N(int64(span))), time.Duration(r.Int64N(int64(span))))
		s.calm = max(s.calm, at)
		s.after(at, func() { s.disturb(n) })
	}
}

func (s *schedule) reroll(n *simNode) {
	r := s.random
	n.kind, n.slots = oneOf(r, golang, golang, older, sched.Abilities(n.name), python, python), 1
	if n.kind != python {
		n.slots = oneOf(r, 1, 2, 4)
	}
	n.task = oneOf(r, time.Millisecond, 4*time.Millisecond, 4*time.Millisecond, 200*time.Millisecond, 9*time.Second)
	n.load = oneOf(r, 0, 0, 0, 0.2, 0.8, 1)
}

func (s *schedule) rerollLies(n *simNode) {
	if s.lies {
		n.fault, n.faultyOn, n.ownRows = oneOf(s.random, sound, sound, zeros, huge, skews), oneOf(s.random, "", "", "s2"), s.random.IntN(3) == 0
	}
}

func (s *schedule) disturb(n *simNode) {
	r := s.random
	switch r.IntN(8) {
	case 0:
		s.kill(n)
	case 1:
		s.kill(n)
		s.reroll(n)
		n.dead, n.fault = false, sound
		s.rerollLies(n)
	case 2:
		n.frozen = !n.dead
	case 3:
		s.thaw(n)
		n.dead, n.fault = false, sound
	case 4:
		s.setMember(n, !n.member)
	default:
		n.fault, n.faultyOn = oneOf(r, breaks, hangs, rejects, nonFinite, shifts), oneOf(r, "", "", "s0", "s2")
	}
	s.log("", "%s is now: %v, task %v, load %v, dead %t, frozen %t, member %t, fault %q on %q",
		n.name, n.kind, n.task, n.load, n.dead, n.frozen, n.member, n.fault, n.faultyOn)
}

func (s *schedule) planJob(name string, span time.Duration) {
	r := s.random
	j := &simJob{
		name: name, verifies: s.lies || r.IntN(4) > 0, members: r.IntN(3) == 0, rounds: 1 + r.IntN(3), cost: oneOf(r, 1, 1, 1, 0.1, 2),
		window: oneOf(r, 0, 0, 2), pause: oneOf(r, 0, time.Millisecond), shards: make([]sched.ShardSpec, oneOf(r, 1, 3, 6, 11)),
	}
	if j.sticky = j.rounds == 3; j.sticky && j.verifies {
		j.otherCost = 1.5
	}
	for _, n := range s.nodes {
		if n.kind == local && r.IntN(8) == 0 || n.kind != local && r.IntN(4) > 0 && (!j.members || r.IntN(4) == 0) {
			j.nodes = append(j.nodes, n)
		}
	}
	goOnly, unreadable := oneOf(r, 0, 0, 0, 0.3, 1), oneOf(r, 0, 0, 0, 0.3)
	newFamily, held := r.IntN(5) == 0, oneOf(r, 0, 0, 0, 0, 0.5)
	for i := range j.shards {
		rows, unfit := oneOf(r, usualRows, usualRows, usualRows, 10, 2*usualRows), map[sched.Abilities]string{}
		if r.Float64() < goOnly {
			unfit[python] = "not plain"
		} else if r.Float64() < unreadable {
			unfit[local], rows = "unreadable", 0
		}
		if newFamily {
			unfit[older] = "unknown family"
		}
		if r.Float64() < held {
			holder := oneOf(r, s.nodes[1:]...)
			unfit = map[sched.Abilities]string{python: "held", golang: "held", older: "held", local: "held"}
			for _, n := range s.nodes {
				unfit[sched.Abilities(n.name)] = "held"
			}
			delete(unfit, holder.kind)
		}
		j.shards[i] = shardSpec(i, rows, unfit)
		s.log("", "%s/s%d: %d rows, unfit %v", name, i, rows, unfit)
	}
	if r.IntN(15) == 0 {
		j.diverges = 1 + r.IntN(j.rounds)
	}
	s.addJob(j)
	s.log("", "%s: members %t, %d nodes, window %d, diverges in %d", name, j.members, len(j.nodes), j.window, j.diverges)
	start := oneOf(r, 0, time.Duration(r.Int64N(int64(span))))
	s.calm = max(s.calm, start)
	s.after(start, func() { s.startJob(j) })
	if r.IntN(15) == 0 {
		s.after(start+time.Duration(r.Int64N(int64(span))), func() { s.cancelJob(j) })
	}
}

// served reports whether each of the job's shards fits one of its nodes that passes a test.
func (s *schedule) served(j *simJob, test func(*simNode) bool) bool {
	return !slices.ContainsFunc(j.shards, func(shard sched.ShardSpec) bool {
		return !slices.ContainsFunc(s.nodes, func(n *simNode) bool { return j.uses(n) && shard.Unfit(n.kind) == "" && test(n) })
	})
}

func (s *schedule) mayWait(j *simJob) bool {
	ownList := slices.ContainsFunc(j.nodes, func(n *simNode) bool { return n.kind != local })
	return j.members && !ownList && !s.served(j, func(n *simNode) bool { return !n.dead && !n.frozen && !j.wasRefuted(n) })
}

func (j *simJob) wasRefuted(n *simNode) bool {
	return slices.ContainsFunc(j.refuted, func(c *simCall) bool { return c.node == n })
}

func (j *simJob) checkable() bool {
	return !slices.ContainsFunc(j.shards, func(shard sched.ShardSpec) bool { return shard.Unfit(local) != "" })
}

func (s *schedule) checkEnding(j *simJob) {
	steady := s.served(j, func(n *simNode) bool { return n.steady })
	switch diverged := errors.Is(j.err, sched.ErrDiverged); {
	case errors.Is(j.err, errCancelled):
	case errors.Is(j.err, sched.ErrOtherRows):
		if !slices.ContainsFunc(j.refuted, func(c *simCall) bool { return c.python }) {
			s.fail("%s ends for other rows, though no Python node's answer differed", j.name)
		}
	case j.misled: // The rules below are about the job that this process's rows make.
	case j.diverges > 0 && (j.err == nil || steady && !diverged):
		s.fail("%s diverges, but ends with: %v", j.name, j.err)
	case j.diverges == 0 && diverged && j.checkable():
		s.fail("%s is said to diverge for a node's fault: %v", j.name, j.err)
	case j.diverges == 0 && j.err != nil && steady:
		s.fail("%s fails though it has healthy nodes: %v", j.name, j.err)
	}
}

func (s *schedule) checkNothingIsLeft() {
	// On a shard that this process cannot read, a false finite answer outweighs a true non-finite one.
	deceived := slices.ContainsFunc(s.jobs, func(j *simJob) bool { return j.diverges > 0 && j.misled && !j.checkable() })
	for _, status := range s.machine.Nodes() {
		if n := s.byID[status.Node]; status.Failures > 0 && n.steady && !deceived {
			s.fail("the healthy node %s was blamed: %v", n.name, status.LastError)
		}
	}
	s.run(s.now+time.Millisecond, func() bool { return false })
	for _, n := range s.nodes {
		for _, c := range n.calls {
			if c.op == sched.Train && !n.takenForPython() && c.life == n.life {
				s.fail("%s outlives its job on %s", c, n.name)
			}
		}
		if n.member {
			s.setMember(n, false)
		}
	}
	s.run(s.now+time.Hour, func() bool { return false })
	if _, ticking := s.machine.Deadline(); ticking || len(s.calls) > 0 || len(s.byID) > 1 {
		s.fail("an unused machine still has a timer (%t), %d calls and %d nodes", ticking, len(s.calls), len(s.byID)-1)
	}
}
