package pool

import (
	"slices"
	"sync"

	"github.com/gaggle/gaggle/coordinator/internal/sched"
	"github.com/gaggle/gaggle/internal/learn/family"
)

// A dissent is a copy of a refuted answer, whose own memory goes on to other tasks.
type dissent struct {
	call   sched.CallID
	shard  int
	answer family.Answer
}

// recomputation returns the means to compute the call's task in this process, once.
func (p *Pool) recomputation(c *call) func() (*family.Reference, error) {
	return sync.OnceValues(func() (*family.Reference, error) {
		return family.Recompute(c.ctx, c.exchange.task.Task, p.self.workers, c.shard.Block, c.shard.Index)
	})
}

// verify compares the call's answer with this process's, and with those refuted before it.
// A failure to compute is held against no node.
func (p *Pool) verify(c *call) sched.Verified {
	event := sched.Verified{Call: c.id, Verdict: sched.Undecided}
	reference, err := c.reference()
	if err != nil || !reference.Answer.Finite() {
		return event
	}
	compare := reference.Agree
	if c.offer.RoundsAlike() {
		compare = family.Identical
	}
	switch agree, err := compare(reference.Answer, c.answer); {
	case err != nil:
		return event
	case agree:
		event.Verdict = sched.Confirmed
		return event
	}
	e := c.exchange
	c.refuted = true
	event.Verdict, event.Size = sched.Refuted, family.Size(e.task.Task, reference.Answer)

	p.mu.Lock()
	earlier := slices.Clone(e.dissents)
	p.mu.Unlock()
	for _, other := range earlier {
		if other.shard != c.shard.Index {
			continue
		}
		if agree, _ := reference.Agree(other.answer, c.answer); agree {
			event.Twin = other.call
		}
	}
	if kept, err := copyOf(e.task, c.answer); err == nil {
		p.mu.Lock()
		e.dissents = append(e.dissents, dissent{c.id, c.shard.Index, kept})
		p.mu.Unlock()
	}
	return event
}

func copyOf(task family.Task, answer family.Answer) (family.Answer, error) {
	encoded, err := answer.AppendBinary(nil)
	if err != nil {
		return nil, err
	}
	return task.DecodeAnswer(encoded, nil)
}
