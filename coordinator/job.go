package coordinator

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/learn/explain"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/model"
)

// A Job says what to train and where.
type Job struct {
	// Name marks the job's tasks in the timeline.
	Name   string
	Params params.Params
	// Data, if set, is trained on in place of reading Params.Data.
	Data *dataset.Set

	// The job runs on Nodes, on the coordinator's Members as they come and go,
	// and, if Local, in this process.
	Nodes   []dataset.Node
	Members bool
	Local   bool

	// Checkpoints, if set, receives the job's progress, and the job goes on from
	// what it finds there.
	Checkpoints *Checkpoints
	// QuietResume leaves it unsaid whether a checkpoint was found, for a caller that expects either.
	QuietResume bool
	// Trial leaves out the warnings about the final model, for a caller that compares many.
	Trial bool
	// AsReleased takes the defaults of the first release, for work that it began.
	AsReleased bool
	// PlannedRounds stretches the learning-rate schedule beyond Params.Rounds, for
	// a job that may be continued up to that many.
	PlannedRounds int

	// Progress, if set, is called before the first round and after each one.
	Progress func(Progress)
	// Log receives what the job's owner should know.
	Log *slog.Logger
}

// Progress is a running job's state.
type Progress struct {
	// Round of Rounds are finished. Rounds grows when a followed folder gains a shard, and is an
	// estimate for a model that stops by itself.
	Round, Rounds int
	// Task is "classification" or "regression", once the data is read.
	Task string
	// Errors has the validation error, or a regression's RMSE, before the first round and after each one.
	// It may be kept, but not changed. It is empty until a followed folder has a shard.
	Errors []float64
	Shards int
	// ResumedFrom is the round that a checkpoint supplied, or 0.
	ResumedFrom int
	// Waiting means that a followed folder has nothing new to train on.
	Waiting bool
}

// A Result is a finished job.
type Result struct {
	Progress
	// Params has every default filled in.
	Params params.Params
	// Learner is set for the classic model and the mlp. [Result.Model] serves every family.
	Learner ml.Learner
	Schema  *dataset.Schema
	// Scores are those of the final model.
	Scores Scores
	// Training is the time spent in rounds, without reading or waiting for data.
	Training time.Duration

	learner family.Learner
	judge   *judge
}

// ValidationError is the share of the validation rows that the final model gets wrong, or its RMSE.
func (r *Result) ValidationError() float64 { return r.Errors[len(r.Errors)-1] }

// Model is the trained model, ready to be saved or to predict.
func (r *Result) Model() (*model.Model, error) {
	if r.learner == nil {
		return model.New(r.Schema, r.Learner) // Another program has made the result.
	}
	training, err := predict.NewTraining(r.judge.family, r.judge.setup.Values, r.judge.latest.scores, r.Errors)
	if err != nil {
		return nil, err
	}
	return model.FromParts(predict.Model{Schema: r.Schema, Weights: r.judge.weights, Training: training}), nil
}

// Explain finds what a report shows, on the validation rows. It is for gaggle's own packages.
func (r *Result) Explain(ctx context.Context) (*explain.Findings, error) {
	trained, err := r.Model()
	if err != nil {
		return nil, err
	}
	return r.judge.explain(ctx, trained.Parts())
}

// Score is what [Result.ValidationError] would be on other rows of the job's data.
func (r *Result) Score(ctx context.Context, rows dataset.Shard) (float64, error) {
	sums, err := r.learner.Score(ctx, ml.NewWorkers(1), rows.Block)
	return sums.Score(), err
}

// Judge scores the model on the validation rows of a set that has the job's schema, and warns on log
// of what its owner should doubt. log may be nil. [Result.Model] then carries these scores.
func (r *Result) Judge(ctx context.Context, data *dataset.Set, log *slog.Logger) (Scores, error) {
	return r.judge.scores(ctx, data, log)
}

// Train runs a job to its end. The result is the one that a run without faults
// gives; anything else is an error that names the cause.
func (c *Coordinator) Train(ctx context.Context, job Job) (*Result, error) {
	job.Log = cmp.Or(job.Log, c.config.Log)
	var err error
	if job.Params, err = c.Check(job.Params); err != nil {
		return nil, err
	}
	if job.Params.Follow {
		return c.follow(ctx, job)
	}
	r, saved, err := c.openRun(ctx, job)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.begin(ctx, saved); err != nil {
		return nil, err
	}
	for r.round() < r.lastRound() {
		if err := r.trainRound(ctx); err != nil {
			return nil, err
		}
	}
	return r.result(ctx)
}

func (j Job) report(progress Progress) {
	if j.Progress != nil {
		j.Progress(progress)
	}
}
