package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gaggle/gaggle/coordinator/internal/checkpoint"
	"github.com/gaggle/gaggle/coordinator/internal/pool"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/ml"
)

// A run is a job under way. One goroutine owns it.
type run struct {
	coordinator *Coordinator
	job         Job
	params      params.Params // with the defaults filled in
	learner     ml.Learner

	data   *dataset.Set
	shards []*remote.Shard
	// arrivals records, by name, the shards that a followed folder gained or changed.
	arrivals map[string]checkpoint.Shard
	// firstRound is where the job's rounds count from: 0, or the latest arrival.
	firstRound int
	identity   func() identity

	errors      []float64
	resumedFrom int
	training    time.Duration
	noted       map[string]bool

	tasks *pool.Job         // opened by the first round on these shards
	saver *checkpoint.Saver // nil without checkpoints
}

func (c *Coordinator) newRun(job Job) (*run, error) {
	r := &run{coordinator: c, job: job, arrivals: map[string]checkpoint.Shard{}, noted: map[string]bool{}}
	var err error
	if r.learner, r.params, err = c.newLearner(job.Params, job.Data); err != nil {
		return nil, err
	}
	r.use(job.Data)
	if i := slices.IndexFunc(r.data.Shards, func(p dataset.Part) bool { return p.Block == nil }); i >= 0 && job.Checkpoints != nil {
		return nil, fmt.Errorf("a checkpoint needs the contents of every shard, and %s cannot be read here", r.data.Shards[i].Path)
	}
	return r, nil
}

// use makes data the shards of the rounds to come.
func (r *run) use(data *dataset.Set) {
	r.closeTasks()
	known := make(map[ml.Block]*remote.Shard, len(r.shards))
	for _, shard := range r.shards {
		known[shard.Part.Block] = shard
	}
	r.data, r.shards = data, make([]*remote.Shard, len(data.Shards))
	for i, part := range data.Shards {
		// A shard that keeps its place keeps its hash too.
		if r.shards[i] = known[part.Block]; r.shards[i] == nil || part.Block == nil || r.shards[i].Index != i {
			r.shards[i] = remote.NewShard(part, i)
		}
	}
	r.identity = r.lazyIdentity()

	notes := data.Notes
	if r.params.Model == ml.Classic && data.Classes > r.params.Classes {
		notes = append(slices.Clip(notes), fmt.Sprintf("the model has %d classes, so it never predicts the data's higher labels", r.params.Classes))
	}
	for _, note := range notes {
		if !r.noted[note] {
			r.noted[note] = true
			r.job.Log.Warn(note)
		}
	}
}

// begin sets the model to a checkpoint's, or measures the untrained one.
func (r *run) begin(ctx context.Context, saved *checkpoint.State) error {
	if saved != nil {
		if err := r.resume(saved); err != nil {
			return err
		}
	} else if err := r.validate(ctx); err != nil {
		return err
	}
	if r.job.Checkpoints != nil {
		r.saver = r.job.Checkpoints.store.NewSaver(r.round(), r.job.Log)
	}
	r.job.report(r.progress())
	return nil
}

func (r *run) round() int { return len(r.errors) - 1 }

func (r *run) lastRound() int {
	if *r.params.Epochs <= 0 {
		return 0 // No round could change the weights.
	}
	return r.firstRound + max(*r.params.Rounds, 0)
}

func (r *run) plannedRounds() int { return max(*r.params.Rounds, r.job.PlannedRounds) }

func (r *run) trainRound(ctx context.Context) error {
	start := time.Now()
	if r.tasks == nil {
		r.tasks = r.coordinator.pool.Open(pool.JobConfig{
			Name: r.job.Name, Nodes: r.job.Nodes, Members: r.job.Members, Local: r.job.Local,
			Shards: r.shards, Log: r.job.Log,
		})
	}
	round := r.round()
	task := r.learner.Task(ml.Position{Round: round, Step: round - r.firstRound, Steps: r.plannedRounds()})
	err := r.tasks.Round(ctx, round, task, func(shard int, delta *ml.Delta) {
		r.learner.Add(delta, rows(r.data.Shards[shard]))
	})
	if err == nil && !r.learner.EndRound() {
		err = fmt.Errorf("%w: the weights are no longer finite", ErrDiverged)
	}
	if errors.Is(err, ErrDiverged) {
		return fmt.Errorf("round %d: %w; try an eta below %g", round+1, err, *r.params.Eta)
	}
	if err != nil {
		return fmt.Errorf("round %d: %w", round+1, err)
	}
	if err := r.validate(ctx); err != nil {
		return err
	}
	r.training += time.Since(start)
	if err := r.save(); err != nil {
		return err
	}
	r.job.report(r.progress())
	return nil
}

func (r *run) validate(ctx context.Context) error {
	rate, err := r.learner.ErrorRate(ctx, r.coordinator.config.Workers, r.data.Validation.Block)
	if err != nil {
		return fmt.Errorf("validating the model: %w", err)
	}
	r.errors = append(r.errors, rate)
	return nil
}

func (r *run) progress() Progress {
	return Progress{
		Round: r.round(), Rounds: max(r.lastRound(), r.round()), Errors: slices.Clip(r.errors),
		Shards: len(r.shards), ResumedFrom: r.resumedFrom,
	}
}

func (r *run) result() *Result {
	return &Result{Progress: r.progress(), Params: r.params, Learner: r.learner, Schema: r.data.Schema, Training: r.training}
}

func (r *run) closeTasks() {
	if r.tasks != nil {
		r.tasks.Close()
		r.tasks = nil
	}
}

func (r *run) close() {
	r.closeTasks()
	if r.saver != nil {
		r.saver.Close()
	}
}
