package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/gaggle/gaggle/jobs/internal/store"
	"github.com/gaggle/gaggle/model"
)

// startNext starts every job whose turn has come.
func (q *Queue) startNext() {
	for q.ctx.Err() == nil {
		id, ok := q.line.Next()
		if !ok {
			return
		}
		q.start(q.entries[id])
	}
}

func (q *Queue) start(e *entry) {
	ctx, stop := context.WithCancel(q.ctx)
	e.State, e.stop, e.stopped = string(Running), stop, make(chan struct{})
	e.givesWay, e.waitingSince, q.stalledSince = false, time.Time{}, time.Time{}
	if e.Started.IsZero() {
		e.Started = time.Now()
	}
	e.onSites = sitesOf(e.Params)
	q.noteAwaited(e)
	q.touch(e)
	// Saved before any work, so that a crash which the work causes is counted.
	q.saveOrRetry(e)

	attempt := &Attempt{ID: e.id(), Spec: e.Spec, Dir: q.folder.work(e.ID), queue: q, entry: e, redactor: q.newRedactor(e)}
	attempt.Log = attempt.newLog()
	record, waiting := e.Record, e.caller
	q.workers.Go(func() {
		defer stop()
		q.settle(attempt, q.work(ctx, attempt, record, waiting))
	})
}

// work runs a job and saves its result, without the mutex.
func (q *Queue) work(ctx context.Context, attempt *Attempt, record store.Record, waiting *caller) (err error) {
	defer func() {
		// One job's fault must not end the others.
		if cause := recover(); cause != nil {
			q.config.Log.Error("job panicked", "job", record.ID, "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("a fault in gaggle: %v; the coordinator's log has the details", cause)
		}
	}()
	var outcome Outcome
	if waiting != nil {
		outcome, err = waiting.run(ctx, attempt)
	} else {
		outcome, err = q.runSubmitted(ctx, attempt, record)
	}
	if err != nil {
		return err
	}
	if outcome.Model == nil {
		if outcome.Model, err = model.New(outcome.Schema, outcome.Learner); err != nil {
			return fmt.Errorf("saving the model: %w", err)
		}
	}
	if err := q.keepReport(ctx, attempt, record, outcome); err != nil {
		return err
	}
	return q.finish(ctx, attempt, outcome)
}

func (q *Queue) runSubmitted(ctx context.Context, attempt *Attempt, record store.Record) (Outcome, error) {
	run := q.config.Runners[record.Kind]
	if run == nil {
		return Outcome{}, fmt.Errorf("this coordinator runs no jobs of the kind %q", record.Kind)
	}
	// A first attempt reads the record too, so it cannot differ from a later one.
	if err := json.Unmarshal(record.Params, &attempt.Params); err != nil {
		return Outcome{}, err
	}
	if attempt.Params.OnSites() {
		if err := attempt.recordSites(ctx); err != nil {
			return Outcome{}, err
		}
	}
	attempt.Params, attempt.Coordinator = q.locate(attempt.Params)
	if err := os.MkdirAll(attempt.Dir, 0o700); err != nil {
		return Outcome{}, fmt.Errorf("making the job's folder: %w", err)
	}
	return run(ctx, attempt)
}

// settle records how an attempt ended, and passes its turn on.
func (q *Queue) settle(attempt *Attempt, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	e := attempt.entry
	e.stop, e.waitsForShards, e.waitsForDisk = nil, false, false
	q.line.Remove(e.ID)
	switch {
	case e.state() == Cancelled:
		q.remove(q.folder.model(e.ID))
		q.remove(q.folder.report(e.ID))
		q.saveOrRetry(e)
	case e.state() == Finished:
		if !e.unsaved {
			e.history = nil
		}
	case q.ctx.Err() != nil && e.Kind == thriftKind:
		q.end(e, Cancelled, stoppedUnderCaller)
	case q.ctx.Err() != nil, e.givesWay:
		e.State = string(Pending)
		q.line.Add(e.ID, 1, 0)
		q.touch(e)
		q.saveOrRetry(e)
	default:
		cause := attempt.redactor.public(err.Error())
		if !attempt.redactor.open && cause != err.Error() {
			q.config.Log.Warn("the job's cause in full", "job", e.ID, "cause", err)
		}
		q.end(e, Failed, shorten(cause, maxText))
	}
	close(e.stopped)
	e.caller.release()
	q.startNext()
}

// usedParams names the data as the request did, not by where an upload is kept.
func usedParams(requested json.RawMessage, outcome Outcome) json.RawMessage {
	var given struct {
		Data, Validate string
		MoreData       []string `json:"more_data"`
	}
	if json.Unmarshal(requested, &given) != nil {
		return nil
	}
	outcome.Params.Data, outcome.Params.MoreData, outcome.Params.Validate = given.Data, given.MoreData, given.Validate
	used, _ := json.Marshal(outcome.Params) // A job that finished has finite parameters.
	return used
}
