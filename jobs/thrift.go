package jobs

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/jobs/internal/store"
)

const (
	thriftKind         = "thrift"
	stoppedUnderCaller = "the coordinator stopped while the Thrift caller waited"
)

// A TrainFunc runs a job to its end, as [coordinator.Coordinator.Train] does.
type TrainFunc = func(context.Context, coordinator.Job) (*coordinator.Result, error)

// A caller waits for its job on a Thrift connection.
type caller struct {
	job   coordinator.Job
	train TrainFunc

	// done closes when the job has ended and its work has stopped, or only waits for the disk.
	done   chan struct{}
	once   sync.Once
	result *coordinator.Result
	err    error
	// answered is set if the result is given before the job has ended.
	answered bool
}

// Through returns a function for [coordinator.Service.Run] that gives each job to
// train when its turn in the queue comes. The job keeps its own nodes and
// checkpoints, gains the coordinator's members, and is cancelled when its ctx ends.
func (q *Queue) Through(train TrainFunc) TrainFunc {
	return func(ctx context.Context, job coordinator.Job) (*coordinator.Result, error) {
		c := &caller{job: job, train: train, done: make(chan struct{})}
		q.mu.Lock()
		e, err := q.add(store.Record{Kind: thriftKind, Name: job.Params.Data}, job.Params, c)
		q.mu.Unlock()
		if err != nil {
			return nil, err
		}
		if job.Log != nil {
			job.Log.Info("job queued", "id", e.id())
		}

		select {
		case <-c.done:
		case <-ctx.Done():
			q.abandon(e)
		case <-q.ctx.Done():
			q.abandon(e)
		}
		<-c.done

		q.mu.Lock()
		defer q.mu.Unlock()
		e.caller = nil // It holds the model.
		switch {
		case e.state() == Finished, c.answered:
			return c.result, nil
		case e.state() == Failed:
			return nil, cmp.Or(c.err, errors.New(e.Cause))
		}
		return nil, errors.New("it was cancelled in the queue: " + e.Cause)
	}
}

// abandon cancels a job whose answer nobody will hear.
func (q *Queue) abandon(e *entry) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if e.state().Ended() {
		return
	}
	cause := "its Thrift caller has gone"
	// The end of the process may reach the caller's context before the queue's own.
	if q.process.Err() != nil || q.ctx.Err() != nil {
		cause = stoppedUnderCaller
	}
	q.end(e, Cancelled, cause)
	q.withdraw(e)
}

func (c *caller) run(ctx context.Context, attempt *Attempt) (Outcome, error) {
	job := c.job
	job.Name, job.Members, job.Log = attempt.ID, true, attempt.Log
	job.Progress = func(at coordinator.Progress) {
		attempt.reportRounds(at)
		if c.job.Progress != nil {
			c.job.Progress(at)
		}
	}
	c.result, c.err = c.train(ctx, job)
	return outcomeOf(c.result, c.err)
}

// answer lets the caller, if the job has one, go on with the result.
func (c *caller) answer() {
	if c != nil {
		c.answered = true
		c.release()
	}
}

// release lets the caller go on, if the job has one.
func (c *caller) release() {
	if c != nil {
		c.once.Do(func() { close(c.done) })
	}
}
