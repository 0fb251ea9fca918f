package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/sweep/internal/hyperband"
)

// heldOutShare of the training rows ranks the trials.
const heldOutShare = 0.2

// A Sweep is a search that is ready to run.
type Sweep struct {
	Coordinator *coordinator.Coordinator
	// Job has the fixed parameters, and says where the trials run.
	Job  coordinator.Job
	Spec Spec
	// Dir keeps the trials' checkpoints and results. A sweep goes on from what it finds there.
	Dir string
	// Progress, if set, is called when trials start or end. A large sweep gathers several such
	// changes into one call, and holds none back for more than half a second.
	Progress func(Status)

	// share, if set, bounds Spec.Parallel from moment to moment.
	share  func() int
	family *family.Family
}

// A Result is a finished sweep.
type Result struct {
	Status
	// Winner is the best trial's job, whose errors are on the held-out rows.
	Winner *coordinator.Result
	// ValidationError is the winner's error on the validation rows.
	ValidationError float64
	// Scores are the winner's on those rows.
	Scores coordinator.Scores
}

// Run runs the sweep to its end. A trial that diverges or is too large loses. Any other
// failure is not the trial's doing, and ends the sweep, which can then be resumed.
func (s Sweep) Run(ctx context.Context) (*Result, error) {
	space, err := s.prepare()
	if err != nil {
		return nil, err
	}
	trials := s.deal(space)
	all, err := s.load(ctx, trials)
	if err != nil {
		return nil, err
	}
	if s.Job.Checkpoints, err = coordinator.OpenCheckpoints(s.Dir); err != nil {
		return nil, err
	}
	defer s.Job.Checkpoints.Close()
	if all.Sites != nil {
		s.Job.WarnOfChangedSites(all) // Trials resume in silence.
	}
	search, err := s.newSearch(all, s.Spec.plan(space), trials)
	if err != nil {
		return nil, err
	}
	switch err := search.run(ctx); {
	case errors.Is(err, coordinator.ErrNoNodes) && plainShards(search.Job.Data) == 0 && plainShards(all) > 0:
		return nil, fmt.Errorf("%w; a sweep needs a Go node unless the data has five or more shards of similar size", err)
	case err != nil:
		return nil, err
	}

	result := &Result{Status: search.status()}
	if result.Best == 0 {
		return nil, search.noWinner()
	}
	best := result.Trials[result.Best-1]
	// Training repeats exactly, so this reads the winner's checkpoint or else makes the same model again.
	if result.Winner, err = search.train(ctx, best.ID-1, best.BestRound); err != nil {
		return nil, err
	}
	if result.Scores, err = result.Winner.Judge(ctx, all, s.Job.Log); err != nil {
		return nil, err
	}
	if all.Validation.Block == nil { // The rows are at sites, and have just been measured.
		result.ValidationError = *metric.Main(result.Scores.Task).Of(result.Scores.Metrics)
		return result, nil
	}
	result.ValidationError, err = result.Winner.Score(ctx, all.Validation)
	return result, err
}

// load reads the data by today's rules, unless the folder has a record of this sweep only under the first release's.
func (s Sweep) load(ctx context.Context, trials []values) (*dataset.Set, error) {
	all, err := s.Coordinator.LoadForTrials(ctx, s.Job, func(yield func(params.Params) bool) {
		for _, trial := range trials {
			// Values that cannot be applied end the sweep when their turn comes.
			if p, err := trial.applyTo(s.Job.Params); err == nil && !yield(p) {
				return
			}
		}
	})
	records, _ := fs.Glob(os.DirFS(s.Dir), "sweep-*.json")
	if len(records) == 0 || err == nil && slices.Contains(records, s.recordOf(all)) {
		return all, err
	}
	if old, _ := s.Coordinator.LoadAsReleased(ctx, s.Job.Params); old != nil && slices.Contains(records, s.recordOf(old)) {
		s.Job.Log.Warn("the sweep was begun by the first release, so it keeps that release's reading of the table; to search by today's, name another folder", "folder", s.Dir)
		return old, nil
	}
	return all, err
}

// recordOf names the sweep's journal on this data. It is "" for data that newSearch refuses.
func (s Sweep) recordOf(all *dataset.Set) string {
	ranking, err := newRanking(s.Spec.Metric, all)
	trained, otherErr := all.HoldOut(heldOutShare, s.seed())
	if err != nil || otherErr != nil {
		return ""
	}
	name, _ := journalName(s.Job.Params, s.Spec.MaxRounds, ranking, trained)
	return name
}

func (s Sweep) seed() uint64 { return uint64(*cmp.Or(s.Job.Params.Seed, new(param.DefaultSeed))) }

// plainShards counts the shards that Python nodes can train on.
func plainShards(data *dataset.Set) (n int) {
	for _, shard := range data.Shards {
		if shard.NotPlain == "" {
			n++
		}
	}
	return n
}

// prepare settles the spec and the model, before any data is read.
func (s *Sweep) prepare() (space, error) {
	var err error
	if s.Spec, err = s.Spec.Check(); err != nil {
		return nil, err
	}
	if s.Job.Params, err = s.Coordinator.Check(s.Job.Params); err != nil {
		return nil, err
	}
	if s.family, err = families.Named(s.Job.Params.Model); err != nil {
		return nil, err
	}
	ranges, err := s.Spec.rangesFor(s.Job.Params)
	if err != nil {
		return nil, err
	}
	s.Job.Log = slog.New(newOnceHandler(cmp.Or(s.Job.Log, slog.New(slog.DiscardHandler)).Handler()))
	s.Job.Log.Info(fmt.Sprintf("searching %s", values(ranges)))
	return parseSpace(ranges)
}

func (s Sweep) newSearch(all *dataset.Set, plan []hyperband.Bracket, trials []values) (*search, error) {
	ranking, err := newRanking(s.Spec.Metric, all)
	if err != nil {
		return nil, err
	}
	if s.Job.Data, err = all.HoldOut(heldOutShare, s.seed()); err != nil {
		return nil, fmt.Errorf("holding out rows to rank the trials: %w", err)
	}
	name, err := journalName(s.Job.Params, s.Spec.MaxRounds, ranking, s.Job.Data)
	if err != nil {
		return nil, err
	}
	journal, err := openJournal(s.Dir, name, s.Job.Log)
	if err != nil {
		return nil, err
	}
	if journal.Version < journalVersion {
		s.Job.AsReleased, ranking.asReleased = true, true
	}
	s.Job.QuietResume, s.Job.Trial, s.Job.PlannedRounds = true, true, s.Spec.MaxRounds

	return &search{
		Sweep: s, journal: journal, ranking: ranking, values: trials,
		tournament: hyperband.New(plan), budget: hyperband.Budget(plan), scores: map[int]score{},
	}, nil
}

// deal gives each trial its values.
func (s Sweep) deal(space space) (trials []values) {
	if s.Spec.Grid {
		return space.grid()
	}
	different := map[string]bool{}
	for _, bracket := range s.Spec.plan(space) {
		for _, dealt := range space.deal(s.seed(), len(trials), bracket[0].Trials) {
			trials, different[dealt.String()] = append(trials, dealt), true
		}
	}
	if warning := space.tooFew(len(different)); warning != "" {
		s.Job.Log.Warn(warning)
	}
	return trials
}
