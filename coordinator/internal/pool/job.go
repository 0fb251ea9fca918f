package pool

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	"github.com/gaggle/gaggle/coordinator/internal/sched"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

// JobConfig says what a job trains on, and where.
type JobConfig struct {
	// Name labels the job's spans in the timeline.
	Name string
	// Nodes is the job's own fixed list.
	Nodes []nodefile.Entry
	// Members adds the pool's members, as they come and go. A job that has no
	// list besides waits for one, rather than failing while none is alive.
	Members bool
	// Local adds this process.
	Local  bool
	Shards []*remote.Shard
	// Log gets the warnings that are meant for the job's user.
	Log *slog.Logger
}

// A Job runs one exchange at a time. Close may be called from any goroutine.
type Job struct {
	pool   *Pool
	id     sched.JobID
	name   string
	log    *slog.Logger
	shards []*remote.Shard

	members bool // it trains on the pool's members

	otherRows atomic.Bool

	// Only the goroutine in Exchange uses these.
	kind      ml.Kind
	described []sched.ShardSpec // for tasks of that kind

	// The pool's lock guards these.
	exchange *exchange
	spares   spares
}

// Open starts to probe the job's nodes. The job must be closed.
func (p *Pool) Open(config JobConfig) *Job {
	p.mu.Lock()
	defer p.unlock()
	p.lastJob++
	j := &Job{pool: p, id: p.lastJob, name: config.Name, log: cmp.Or(config.Log, p.log), shards: config.Shards, members: config.Members}
	if p.closed {
		return j
	}
	p.jobs[j.id] = j
	open := sched.Open{Job: j.id, Members: config.Members}
	for _, address := range config.Nodes {
		open.Nodes = append(open.Nodes, p.nodeAt(address).ref())
	}
	if config.Local {
		open.Nodes = append(open.Nodes, sched.NodeRef{ID: sched.Self})
	}
	p.step(open)
	return j
}

// Close stops the job's work. An Exchange that is running returns ErrClosed.
func (j *Job) Close() {
	p := j.pool
	p.mu.Lock()
	defer p.unlock()
	if p.jobs[j.id] == j {
		j.end(ErrClosed)
		p.step(sched.Close{Job: j.id})
		delete(p.jobs, j.id)
		j.spares = nil
	}
}

// UsedOtherRows reports whether an answer has counted that this process's rows do not give.
func (j *Job) UsedOtherRows() bool { return j.otherRows.Load() }

// Exchange is a [family.Exchange] of the given round. It calls fold on the caller's
// goroutine, as soon as all earlier shards have been folded.
func (j *Job) Exchange(ctx context.Context, round int, task family.Task, fold func(shard, rows int, answer family.Answer)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	e, err := j.begin(round, task)
	if err != nil {
		return err
	}
	p := j.pool
	var ready []family.Answer
	for {
		select {
		case <-e.news:
		case <-ctx.Done():
			j.abort(e)
			return ctx.Err()
		}
		p.mu.Lock()
		j.spares.put(ready...)
		first, over, err, warnings := e.taken, e.over, e.err, e.warnings
		ready, e.warnings = e.takePrefix(ready[:0]), nil
		p.mu.Unlock()

		for _, text := range warnings {
			j.log.Warn(text)
		}
		if err != nil {
			return err
		}
		for i, answer := range ready {
			fold(first+i, j.shards[first+i].Rows(), answer)
		}
		if over {
			j.recycle(ready)
			return nil
		}
	}
}

func (j *Job) begin(round int, task family.Task) (*exchange, error) {
	e := newExchange(j, round, task)
	if j.described == nil || j.kind != task.Kind() {
		j.kind, j.described = task.Kind(), describe(e.task, j.shards)
	}
	window, form := e.window(), string(j.kind)+" "+family.Form(task)

	p := j.pool
	p.mu.Lock()
	defer p.unlock()
	switch {
	case p.closed || p.jobs[j.id] != j:
		return nil, ErrClosed
	case j.exchange != nil:
		return nil, errors.New("the job is already running an exchange")
	}
	j.exchange = e
	p.step(sched.Submit{Job: j.id, Shards: j.described, Window: window, Form: form, Sticky: j.costlyToMove(task)})
	return e, nil
}

// costlyToMove reports whether a shard's next node would have to be sent a large block, or to derive its state anew.
func (j *Job) costlyToMove(task family.Task) bool {
	const manyRows = 1 << 15
	_, keepsState := task.(family.AbridgedTask)
	return keepsState || len(j.shards) > 0 && j.shards[0].Rows() >= manyRows
}

func (j *Job) abort(e *exchange) {
	p := j.pool
	p.mu.Lock()
	defer p.unlock()
	if j.exchange == e {
		j.end(ErrClosed)
		p.step(sched.Abort{Job: j.id})
	}
}

func (j *Job) recycle(answers []family.Answer) {
	j.pool.mu.Lock()
	defer j.pool.mu.Unlock()
	j.spares.put(answers...)
}

// end needs the pool's lock.
func (j *Job) end(err error) {
	if e := j.exchange; e != nil {
		j.exchange, e.over, e.err = nil, true, err
		e.wake()
	}
}
