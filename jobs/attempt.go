package jobs

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/model"
)

// A Runner does the work of one kind of job, and returns soon after ctx ends. If
// the process stops first, it is called again in the next one, with the same folder.
type Runner func(ctx context.Context, attempt *Attempt) (Outcome, error)

// An Attempt is one call of a [Runner].
type Attempt struct {
	ID string
	// Params and Spec are the request's. Coordinator can read the paths in Params.
	Params      params.Params
	Spec        json.RawMessage
	Coordinator *coordinator.Coordinator
	// Dir is the job's own folder, until the job ends.
	Dir string
	// Log writes to the job's notices as well as the server's log.
	Log *slog.Logger

	queue    *Queue
	entry    *entry
	redactor redactor
}

// An Outcome is a job's result. The queue saves the model.
type Outcome struct {
	ValidationError float64
	// Scores may be nil.
	Scores *coordinator.Scores
	// Params has every default filled in.
	Params params.Params
	// Model, if it is nil, is made from Learner and Schema.
	Model   *model.Model
	Learner ml.Learner
	Schema  *dataset.Schema
	// Result, if it is not nil, gives the job a report.
	Result *coordinator.Result
}

// Progress is how far a job has come. Its slices are kept, so they must not change.
type Progress struct {
	// Round must rise as the work advances, since a job that stays where it was
	// through many crashes is given up.
	Round, Rounds int
	Errors        []float64
	// Task is "classification" or "regression", whose errors are RMSEs.
	Task string
	// Detail is whatever else the kind has to show.
	Detail json.RawMessage

	shards, resumedFrom int
	waitsForShards      bool
}

// Job is a job for a.Coordinator that runs where the queue's jobs do.
func (a *Attempt) Job(p params.Params) coordinator.Job {
	return coordinator.Job{Name: a.ID, Params: p, Members: true, Local: a.queue.config.Local, Log: a.Log}
}

// Report shows progress at once. It reaches the disk within seconds. Any goroutine may call it.
func (a *Attempt) Report(progress Progress) {
	a.update(func(e *entry) {
		e.Round, e.Rounds, e.Shards, e.ResumedFrom = progress.Round, progress.Rounds, progress.shards, progress.resumedFrom
		e.history.Errors, e.history.Detail, e.waitsForShards = progress.Errors, progress.Detail, progress.waitsForShards
		e.Task, e.LatestError = progress.Task, nil
		if n := len(progress.Errors); n > 0 {
			e.LatestError = new(progress.Errors[n-1])
		}
	})
}

// Share is how many trainings the job may have under way just now. The nodes are shared
// among trainings, so it is 1 while another job is at work.
func (a *Attempt) Share() int {
	q := a.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if slices.ContainsFunc(q.line.Running(), func(id uint64) bool { return id != a.entry.ID && !q.entries[id].waitsForShards }) {
		return 1
	}
	return q.config.MaxRunning
}

// update changes a job for as long as it is running.
func (a *Attempt) update(change func(*entry)) {
	a.queue.mu.Lock()
	defer a.queue.mu.Unlock()
	if e := a.entry; e.state() == Running {
		change(e)
		e.unsaved = true
		a.queue.touch(e)
	}
}

func (a *Attempt) reportRounds(at coordinator.Progress) {
	a.Report(Progress{
		Round: at.Round, Rounds: at.Rounds, Errors: at.Errors, Task: at.Task,
		shards: at.Shards, resumedFrom: at.ResumedFrom, waitsForShards: at.Waiting,
	})
}

// train is the [Runner] of plain training.
func train(ctx context.Context, a *Attempt) (Outcome, error) {
	checkpoints, err := coordinator.OpenCheckpoints(a.Dir)
	if err != nil {
		return Outcome{}, err
	}
	defer checkpoints.Close()
	job := a.Job(a.Params)
	job.Checkpoints, job.Progress = checkpoints, a.reportRounds
	return outcomeOf(a.Coordinator.Train(ctx, job))
}

func outcomeOf(result *coordinator.Result, err error) (Outcome, error) {
	if err != nil {
		return Outcome{}, err
	}
	trained, err := result.Model()
	return Outcome{ValidationError: result.ValidationError(), Scores: new(result.Scores), Params: result.Params, Model: trained, Result: result}, err
}
