package pool

import (
	"context"
	"errors"
	"time"

	"github.com/gaggle/gaggle/coordinator/internal/sched"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/learn/family"
)

// A call is a probe, or an ask, the task that may follow it and its verification. One goroutine
// at a time makes it, and owns its offer and its answer until it reports back.
type call struct {
	id     sched.CallID
	op     sched.Op // what to do next: Probe, Ask, Train or Verify
	node   *node
	ctx    context.Context
	cancel context.CancelFunc
	offer  offer

	exchange    *exchange
	shard       *remote.Shard
	answer      family.Answer
	start, end  time.Duration
	compareRows bool
	refuted     bool
	reference   func() (*family.Reference, error) // nil until it may be needed
}

// perform carries out an action as far as it can without blocking.
func (p *Pool) perform(a sched.Action, now time.Duration) {
	switch a.Op {
	case sched.Probe, sched.Ask:
		p.start(p.newCall(a), a.Op)
	case sched.Train:
		c, j := p.calls[a.Call], p.jobs[a.Job]
		if a.Node == sched.Self {
			c = p.newCall(a)
			c.offer = p.self
		}
		c.exchange, c.shard, c.answer, c.start = j.exchange, j.shards[a.Shard], j.spares.get(), now
		if c.compareRows = a.CompareRows; a.Recompute {
			reference := p.recomputation(c)
			c.reference = reference
			p.running.Go(func() { _, _ = reference() }) // The Verify gets the result.
		}
		p.start(c, a.Op)
	case sched.Verify:
		c := p.calls[a.Call]
		if c.reference == nil {
			c.reference = p.recomputation(c)
		}
		p.start(c, a.Op)
	case sched.Drop:
		c := p.calls[a.Call]
		c.offer.Drop()
		p.endCall(c)
	case sched.Cancel:
		p.calls[a.Call].cancel()
	case sched.HangUp:
		p.nodes[a.Node].client.CloseIdle()
	case sched.Ended:
		c := p.calls[a.Call]
		p.timeline.add(c, p.epoch, a.Outcome)
		if c.refuted && a.Outcome == sched.Counted {
			c.exchange.job.otherRows.Store(true)
		}
		c.exchange.receive(a.Shard, c.answer, a.Outcome == sched.Counted)
		p.endCall(c)
	case sched.Done:
		p.jobs[a.Job].end(nil)
	case sched.GiveUp:
		p.jobs[a.Job].end(a.Err)
	case sched.Warn:
		p.warnJob(p.jobs[a.Job], a.Text)
	case sched.Lost, sched.Back:
		p.logHealth(p.nodes[a.Node], a.Err)
	case sched.Dead:
		p.dead = append(p.dead, p.nodes[a.Node])
	case sched.Forget:
		p.forget(p.nodes[a.Node])
	}
}

func (p *Pool) newCall(a sched.Action) *call {
	c := &call{id: a.Call, node: p.nodes[a.Node]}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	p.calls[c.id] = c
	return c
}

func (p *Pool) start(c *call, op sched.Op) {
	c.op = op
	p.running.Add(1)
	p.starting = append(p.starting, c)
}

func (p *Pool) endCall(c *call) {
	c.cancel()
	delete(p.calls, c.id)
}

// work makes a call, reports it, and goes on with a call that follows from it.
func (p *Pool) work(c *call) {
	for c != nil {
		event, over := p.make(c)
		p.mu.Lock()
		p.step(event)
		if over {
			p.endCall(c)
		} else if p.closed {
			c.offer.Drop()
		}
		p.removeDead()
		c = p.handOver()
		p.running.Done()
	}
}

// make blocks for the call's next stage. Unless the call is over, an action will end it.
func (p *Pool) make(c *call) (event sched.Event, over bool) {
	switch c.op {
	case sched.Probe:
		info, err := c.node.client.Probe(c.ctx)
		return sched.Probed{Call: c.id, Info: infoOf(info), Err: err}, true
	case sched.Ask:
		o, accepted, err := c.node.client.ask(c.ctx)
		c.offer = o
		return sched.Asked{Call: c.id, Accepted: accepted, Err: err, Changed: errors.Is(err, remote.ErrChanged)}, err != nil
	case sched.Verify:
		return p.verify(c), false
	default:
		trained := c.train()
		c.end = time.Since(p.epoch)
		return trained, false
	}
}

func (c *call) train() sched.Trained {
	event, task := sched.Trained{Call: c.id}, c.exchange.task
	var err error
	if c.compareRows {
		var other bool
		if other, err = c.offer.HasOtherRows(c.ctx, c.shard); other {
			event.Rows = sched.OtherRows
		} else if err == nil {
			event.Rows = sched.NoOtherRows
		}
	}
	if err == nil {
		c.answer, err = c.offer.Train(c.ctx, task, c.shard, c.answer)
	}
	if event.Result, event.Err = resultOf(c.answer, err); event.Result == sched.Finite {
		event.Size = family.Size(task.Task, c.answer)
	}
	return event
}
