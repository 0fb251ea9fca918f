package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gaggle/gaggle/coordinator/internal/checkpoint"
	"github.com/gaggle/gaggle/coordinator/internal/pool"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/ml"
)

// A run is a job under way. One goroutine owns it.
type run struct {
	coordinator *Coordinator
	job         Job
	params      params.Params // with the defaults filled in
	family      *family.Family
	learner     family.Learner
	setup       family.Setup // with the defaults filled in

	data   *dataset.Set
	shards []*remote.Shard
	// arrivals records, by name, the shards that a followed folder gained or changed.
	arrivals map[string]checkpoint.ShardRecord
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
	r := &run{coordinator: c, job: job, arrivals: map[string]checkpoint.ShardRecord{}, noted: map[string]bool{}}
	var err error
	if r.family, err = families.Named(job.Params.Model); err != nil {
		return nil, err
	}
	setup := c.setupFor(r.family, job)
	if err := checkFit(r.family, setup, 0); err != nil {
		return nil, err
	}
	if r.learner, err = r.family.NewLearner(setup); err != nil {
		return nil, err
	}
	r.setup, r.params = setup, job.Params.With(setup.Values)
	if rows := sitesOf(job.Data); rows != nil {
		r.params = r.params.WithSites(rows.IDs())
	}
	r.use(job.Data)
	if i := slices.IndexFunc(r.data.Shards, func(p dataset.Shard) bool { return p.Block == nil }); i >= 0 && job.Checkpoints != nil && !c.config.DataOnNodes && job.Data.Sites == nil {
		return nil, fmt.Errorf("a checkpoint needs the contents of every shard, and %s cannot be read here", r.data.Shards[i].Path)
	}
	return r, nil
}

func (c *Coordinator) setupFor(f *family.Family, job Job) family.Setup {
	data := job.Data
	setup := family.Setup{
		Values: job.Params.Values(), Features: data.Features, Classes: data.Classes,
		Seed: c.source(job.Params).Seed, Schema: data.Schema, Target: data.Schema.Target, ClassRows: data.ClassRows,
		Categories: table.Categories(data.Schema),
		Table:      data.Shards[0].Path == "", AsReleased: job.AsReleased,
		// A table lists its classes, and a folder only shows some.
		AllClasses: data.Shards[0].Path == "" || data.Schema.Sharded,
		MaxWeights: c.config.Dialer.Limits.Weights, Workers: c.config.Workers, Log: job.Log,
		Sites: data.Sites != nil, Unlike: unlikeShards(f, data),
	}
	if setup.Sites {
		_, setup.ShardRows = data.Sites.Shards()
		return setup
	}
	for i, shard := range data.Shards {
		setup.ShardRows = append(setup.ShardRows, remote.NewShard(shard, i).Rows())
	}
	return setup
}

// use makes data the shards of the rounds to come.
func (r *run) use(data *dataset.Set) {
	r.closeTasks()
	known := make(map[ml.Block]*remote.Shard, len(r.shards))
	for _, shard := range r.shards {
		known[shard.Block] = shard
	}
	r.data, r.shards = data, make([]*remote.Shard, len(data.Shards))
	for i, shard := range data.Shards {
		// A shard that keeps its place keeps its hash too.
		if r.shards[i] = known[shard.Block]; r.shards[i] == nil || shard.Block == nil || r.shards[i].Index != i {
			r.shards[i] = remote.NewShard(shard, i)
		}
	}
	r.identity = r.lazyIdentity()

	for _, note := range data.Notes {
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
	if r.learner.Done() {
		return r.round()
	}
	return r.firstRound + max(*r.params.Rounds, 0)
}

// expectedRounds is the last round, or an earlier one if the learner expects to be done by then.
func (r *run) expectedRounds() int {
	if forecaster, ok := r.learner.(family.Forecaster); ok {
		return min(r.lastRound(), forecaster.ExpectedRounds())
	}
	return r.lastRound()
}

func (r *run) plannedRounds() int { return max(*r.params.Rounds, r.job.PlannedRounds) }

func (r *run) trainRound(ctx context.Context) error {
	start, round := time.Now(), r.round()
	at := ml.Position{Round: round, Step: round - r.firstRound, Steps: r.plannedRounds()}
	err := r.learner.Round(ctx, at, r.exchange(round))
	if errors.Is(err, family.ErrNotFinite) {
		err = fmt.Errorf("%w: %w", ErrDiverged, err)
	}
	if errors.Is(err, ErrDiverged) && r.params.Eta != nil {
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

// exchange runs a round's tasks where the job's rows are.
func (r *run) exchange(round int) family.Exchange {
	if rows := sitesOf(r.data); rows != nil {
		return rows.Exchange
	}
	if r.tasks == nil {
		r.tasks = r.coordinator.pool.Open(pool.JobConfig{
			Name: r.job.Name, Nodes: r.job.Nodes, Members: r.job.Members, Local: r.job.Local,
			Shards: r.shards, Log: r.job.Log,
		})
	}
	return func(ctx context.Context, task family.Task, fold func(int, int, family.Answer)) error {
		return r.tasks.Exchange(ctx, round, task, fold)
	}
}

// validate needs no scheduler, since the validation rows stay in this process or at their sites.
func (r *run) validate(ctx context.Context) (err error) {
	var sums metric.Sums
	if rows := validatingSites(r.data); rows != nil {
		sums, err = rows.Score(ctx, r.learner)
	} else {
		sums, err = r.learner.Score(ctx, r.coordinator.config.Workers, r.data.Validation.Block)
	}
	if err != nil {
		return fmt.Errorf("validating the model: %w", err)
	}
	r.errors = append(r.errors, sums.Score())
	return nil
}

func (r *run) progress() Progress {
	return Progress{
		Round: r.round(), Rounds: max(r.expectedRounds(), r.round()), Errors: slices.Clip(r.errors),
		Shards: len(r.shards), ResumedFrom: r.resumedFrom, Task: string(cmp.Or(r.data.Schema.Task, table.Classification)),
	}
}

// result scores the final model.
func (r *run) result(ctx context.Context) (*Result, error) {
	result := &Result{
		Progress: r.progress(), Params: r.params, Schema: r.data.Schema, Training: r.training,
		learner: r.learner, Learner: exported(r.learner),
		judge: &judge{family: r.family, weights: r.learner.Weights(), workers: r.coordinator.config.Workers, setup: r.setup, training: r.data},
	}
	log := r.job.Log
	if r.job.Trial {
		log = nil
	}
	var err error
	if result.Scores, err = result.Judge(ctx, r.data, log); err != nil {
		return nil, err
	}
	if r.tasks != nil && r.tasks.UsedOtherRows() {
		result.Scores.TrainingRows = 0 // Only the nodes know.
	}
	return result, nil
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
