package sched_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gaggle/gaggle/coordinator/internal/sched"
)

const (
	roundTrip = 100 * time.Microsecond
	usualRows = 1000
)

// The abilities of simulated nodes. Any other value is a Go node too.
const (
	python sched.Abilities = "python"
	golang sched.Abilities = "go"
	older  sched.Abilities = "older" // a Go node that lacks a family
	local  sched.Abilities = "local"
)

// shardSpec describes a shard that fits every node but those in unfit.
func shardSpec(i, rows int, unfit map[sched.Abilities]string) sched.ShardSpec {
	return sched.ShardSpec{Name: fmt.Sprintf("s%d", i), Rows: rows, Unfit: func(a sched.Abilities) string { return unfit[a] }}
}

// A fault is what a node does with a task.
type fault string

const (
	sound     fault = ""
	breaks    fault = "breaks"   // the connection fails, or the answer is garbage
	hangs     fault = "hangs"    // no answer, though other calls get one
	rejects   fault = "rejects"  // it cannot train the shard
	nonFinite fault = "nan"      // it returns NaN
	shifts    fault = "ever-new" // it claims to be another kind of node
	zeros     fault = "zeros"    // it answers 0
	huge      fault = "huge"     // it answers with a number of its own beyond 1e200
	skews     fault = "skews"    // its answer is a little off, in a way of its own
)

// A simNode behaves as a node's process does.
type simNode struct {
	name     string
	kind     sched.Abilities
	slots    int
	task     time.Duration // for usualRows
	move     time.Duration // what a task takes more, unless this node was the last to finish one for that shard
	load     float64
	fault    fault
	faultyOn string // the one shard that the fault concerns, or "" for all
	ownRows  bool   // its files have other rows than the coordinator's, the same on all such nodes
	dead     bool
	frozen   bool
	steady   bool // it never has a fault

	life      int           // counts restarts
	busyUntil time.Duration // a Python node works through its queue whether or not anyone waits
	threads   []time.Duration
	held      []func() // answers that wait for a thaw

	// What the machine has been told, and what it has open.
	id            sched.NodeID
	known, member bool
	believed      sched.Abilities
	wasGo         bool // calls from when it was believed to be Go may be in flight
	probed        int  // the life that it was last probed in
	calls         []*simCall
	connected     bool
	refusing      bool
	refusingSince time.Duration
	acceptedAt    time.Duration
	sentNonFinite bool
	checked       bool // some answer of its was verified
}

func (n *simNode) believedKind() sched.Abilities {
	if n.kind == local {
		return local
	}
	return n.believed
}

func (n *simNode) takenForPython() bool { return n.believedKind() == python }

type simCall struct {
	id        sched.CallID
	op        sched.Op
	node      *simNode
	life      int
	waiting   bool // the machine awaits an event
	cancelled bool
	accepted  bool

	job             *simJob
	round, shard    int
	delta           float64
	sound           float64 // what this process computes
	recomputedAt    time.Duration
	python, compare bool
}

func (c *simCall) String() string {
	return fmt.Sprintf("%s/%d/%s", c.job.name, c.round, c.job.shards[c.shard].Name)
}

// serve answers a call after some work, unless something comes between.
func (w *world) serve(c *simCall, work time.Duration, answer func()) {
	n, op := c.node, c.op
	c.waiting = true
	switch {
	case n.dead:
		w.after(roundTrip, func() { w.interrupt(c, errors.New("connection refused")) })
		return
	case n.kind == python:
		n.busyUntil = max(n.busyUntil, w.now) + work
		work = n.busyUntil - w.now
	case n.kind == local:
		n.threads = append(n.threads, make([]time.Duration, n.slots-len(n.threads))...)
		first := slices.Index(n.threads, slices.Min(n.threads))
		n.threads[first] = max(n.threads[first], w.now) + work
		work = n.threads[first] - w.now - roundTrip
	}
	var deliver func()
	deliver = func() {
		switch {
		case !c.waiting || c.op != op || c.life != n.life:
		case n.frozen:
			n.held = append(n.held, deliver)
		default:
			c.waiting = false
			answer()
		}
	}
	w.after(max(0, work+roundTrip), deliver)
}

// interrupt ends a call with an error, unless it has been answered.
func (w *world) interrupt(c *simCall, err error) {
	if !c.waiting {
		return
	}
	c.waiting = false
	w.endCall(c)
	switch c.op {
	case sched.Probe:
		w.step(sched.Probed{Call: c.id, Err: err})
	case sched.Ask:
		w.step(sched.Asked{Call: c.id, Err: err})
	default:
		w.step(sched.Trained{Call: c.id, Result: sched.NodeError, Err: err})
	}
}

func (w *world) probe(c *simCall) {
	n := c.node
	w.serve(c, 0, func() {
		w.endCall(c)
		if !c.cancelled {
			n.believed, n.probed = n.kind, n.life
		}
		info := sched.Info{Abilities: n.kind, Slots: n.slots}
		if n.kind == python {
			info.Label, info.Serial, info.ReadsFiles = "Python nodes", true, true
		}
		w.step(sched.Probed{Call: c.id, Info: info})
		n.wasGo = n.kind != python || n.wasGo && len(n.calls) > 0
	})
}

var errChanged = errors.New("another kind of node is behind the port")

func (w *world) ask(c *simCall) {
	n := c.node
	w.serve(c, 0, func() {
		if n.kind != n.believed {
			w.endCall(c)
			w.step(sched.Asked{Call: c.id, Err: errChanged, Changed: true})
			return
		}
		if c.accepted = w.random.Float64() >= n.load; c.accepted {
			w.log("asks", "%s accepts", n.name)
			n.refusing, n.acceptedAt = false, w.now
			for _, j := range w.jobs {
				j.forced = j.forced && !j.uses(n)
			}
		} else if w.log("asks", "%s refuses", n.name); !n.refusing {
			n.refusing, n.refusingSince = true, w.now
		}
		w.step(sched.Asked{Call: c.id, Accepted: c.accepted})
	})
}

func (w *world) train(c *simCall) {
	n, j := c.node, c.job
	shard := j.shards[c.shard]
	scale := j.currentCost() * float64(cmp.Or(shard.Rows, usualRows)) / usualRows * (1 + w.jitter*w.random.Float64())
	work := time.Duration(float64(n.task) * scale)
	if j.lastAt[c.shard] != n {
		work += n.move
	}
	if !c.accepted {
		work += 3 * time.Second
	}
	event := sched.Trained{Call: c.id}
	c.delta = deltaOf(j.model, c.shard)
	if c.sound = c.delta; n.ownRows && n.kind == python {
		c.delta *= 1.5
	}
	if c.compare {
		if event.Rows = sched.NoOtherRows; n.ownRows {
			event.Rows = sched.OtherRows
		}
	}
	fault := n.fault
	if n.faultyOn != "" && n.faultyOn != shard.Name {
		fault = sound
	}
	if j.diverges > 0 && j.round >= j.diverges {
		c.sound, fault = math.NaN(), cmp.Or(fault, nonFinite)
	}
	own := float64(slices.Index(w.nodes, n))
	switch fault {
	case hangs:
		c.waiting = true
		return
	case breaks:
		event.Result, event.Err = sched.NodeError, errors.New("connection reset")
	case rejects:
		event.Result, event.Err, work = sched.ShardError, errors.New("no such file"), 0
	case shifts:
		event.Result, event.Err, work = sched.Changed, errChanged, 0
	case nonFinite:
		event.Result = sched.NonFinite
	case zeros:
		c.delta = 0
	case huge:
		c.delta = 1e200 * own
	case skews:
		c.delta *= 1 + own/100
	}
	event.Size = c.delta
	if event.Result != sched.Finite {
		c.delta = math.NaN()
	}
	w.serve(c, work, func() {
		j.lastAt[c.shard] = n
		n.sentNonFinite = n.sentNonFinite || event.Result == sched.NonFinite
		w.endCall(c)
		w.step(event)
	})
}

// verify takes as long as a task in this process, less any head start.
func (w *world) verify(c *simCall) {
	j := c.job
	j.verified++
	w.after(max(0, c.recomputedAt-w.now), func() {
		event := sched.Verified{Call: c.id, Size: c.sound}
		switch {
		case math.IsNaN(c.sound):
			event.Verdict = sched.Undecided
		case c.delta != c.sound:
			event.Verdict = sched.Refuted
			for _, other := range j.refuted {
				if other.round == c.round && other.shard == c.shard && other.delta == c.delta {
					event.Twin = other.id
				}
			}
			j.refuted = append(j.refuted, c)
		}
		c.node.checked, j.checked[visit{c.node, c.shard}] = true, true
		w.log("verdicts", "%s on %s is %s", c, c.node.name, [...]string{"confirmed", "refuted", "undecided"}[event.Verdict])
		w.step(event)
	})
}

// kill ends the node's process. Clearing dead starts a new one.
func (w *world) kill(n *simNode) {
	n.dead, n.frozen, n.held, n.busyUntil = true, false, nil, 0
	n.life++
	for _, c := range n.calls {
		w.after(0, func() { w.interrupt(c, errors.New("connection reset")) })
	}
}

func (w *world) thaw(n *simNode) {
	for _, deliver := range n.held {
		w.after(0, deliver)
	}
	n.frozen, n.held = false, nil
}
