package pool

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/gaggle/gaggle/coordinator/internal/sched"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/ml"
)

// JobConfig says what a job trains on, and where.
type JobConfig struct {
	// Name labels the job's spans in the timeline.
	Name string
	// Nodes is the job's own fixed list.
	Nodes []dataset.Node
	// Members adds the pool's members, as they come and go. A job that has no
	// list besides waits for one, rather than failing while none is alive.
	Members bool
	// Local adds this process.
	Local  bool
	Shards []*remote.Shard
	// Log gets the warnings that are meant for the job's user.
	Log *slog.Logger
}

// A Job runs one round at a time. Close may be called from any goroutine.
type Job struct {
	pool   *Pool
	id     sched.JobID
	name   string
	log    *slog.Logger
	shards []*remote.Shard

	// Only the goroutine in Round uses these.
	kind      ml.Kind
	described []sched.ShardSpec // for tasks of that kind

	// The pool's lock guards these.
	round  *round
	deltas deltaStore
}

// Open starts to probe the job's nodes. The job must be closed.
func (p *Pool) Open(config JobConfig) *Job {
	p.mu.Lock()
	defer p.unlock()
	p.lastJob++
	j := &Job{pool: p, id: p.lastJob, name: config.Name, log: cmp.Or(config.Log, p.log), shards: config.Shards}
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

// Close stops the job's work. A Round that is running returns ErrClosed.
func (j *Job) Close() {
	p := j.pool
	p.mu.Lock()
	defer p.unlock()
	if p.jobs[j.id] == j {
		j.end(ErrClosed)
		p.step(sched.Close{Job: j.id})
		delete(p.jobs, j.id)
		j.deltas = deltaStore{}
	}
}

// Round runs the task once on every shard. It calls add on the caller's
// goroutine, in shard order, as soon as all earlier shards have been added; add
// must not keep the delta. After an error, some shards may have been added.
func (j *Job) Round(ctx context.Context, number int, task ml.Task, add func(shard int, delta *ml.Delta)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r, err := j.begin(number, task)
	if err != nil {
		return err
	}
	p := j.pool
	var ready []*ml.Delta
	for {
		select {
		case <-r.news:
		case <-ctx.Done():
			j.abort(r)
			return ctx.Err()
		}
		p.mu.Lock()
		for _, added := range ready {
			j.deltas.put(added)
		}
		first, over, err, warnings := r.taken, r.over, r.err, r.warnings
		ready, r.warnings = r.takePrefix(ready[:0]), nil
		p.mu.Unlock()

		for _, text := range warnings {
			j.log.Warn(text)
		}
		if err != nil {
			return err
		}
		for i, delta := range ready {
			add(first+i, delta)
		}
		if over {
			j.recycle(ready)
			return nil
		}
	}
}

func (j *Job) begin(number int, task ml.Task) (*round, error) {
	r := newRound(j, number, task)
	if j.described == nil || j.kind != task.Kind() {
		j.kind, j.described = task.Kind(), describe(r.task, j.shards)
	}
	example := task.NewDelta()

	p := j.pool
	p.mu.Lock()
	defer p.unlock()
	switch {
	case p.closed || p.jobs[j.id] != j:
		return nil, ErrClosed
	case j.round != nil:
		return nil, errors.New("the job is already running a round")
	}
	j.round = r
	j.deltas.reshape(example)
	p.step(sched.Submit{Job: j.id, Shards: j.described, Window: j.deltas.window()})
	return r, nil
}

func (j *Job) abort(r *round) {
	p := j.pool
	p.mu.Lock()
	defer p.unlock()
	if j.round == r {
		j.end(ErrClosed)
		p.step(sched.Abort{Job: j.id})
	}
}

func (j *Job) recycle(deltas []*ml.Delta) {
	j.pool.mu.Lock()
	defer j.pool.mu.Unlock()
	for _, delta := range deltas {
		j.deltas.put(delta)
	}
}

// end needs the pool's lock.
func (j *Job) end(err error) {
	if r := j.round; r != nil {
		j.round, r.over, r.err = nil, true, err
		r.wake()
	}
}
