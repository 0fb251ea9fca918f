package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/sweep/internal/hyperband"
)

const diverged = "diverged"

// A search drives a tournament with real training. One goroutine owns it, and
// the trials' goroutines only call train.
type search struct {
	Sweep
	tournament *hyperband.Tournament
	journal    *journal
	ranking    ranking
	values     []values
	scores     map[int]score // each trial's latest
	budget     int
}

type trained struct {
	key   string
	score score
	// A transient score is not kept, since another process, with other limits, might not give it.
	transient bool
	err       error
}

func (s *search) run(ctx context.Context) (failure error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer s.journal.save()
	reports := newPace(len(s.values))
	// Trials that drew the same values wait for one training.
	running, ended := map[string][]int{}, make(chan trained)
	for {
		for failure == nil && len(running) < s.parallel() {
			trial, rounds, ok := s.tournament.Next()
			if !ok {
				break
			}
			key := scoreKey(s.values[trial], rounds)
			if known, ok := s.journal.Scores[key]; ok {
				s.record(trial, known)
			} else if running[key] = append(running[key], trial); len(running[key]) == 1 {
				go func() { ended <- s.measure(ctx, trial, rounds) }()
			}
		}
		if s.Progress != nil && failure == nil && reports.changed(len(running) == 0) {
			s.Progress(s.status())
		}
		if len(running) == 0 {
			return failure
		}

		var result trained
		select {
		case result = <-ended:
		case <-reports.overdue:
			reports.hurry()
			continue
		}
		trials := running[result.key]
		delete(running, result.key)
		if result.err != nil {
			failure = cmp.Or(failure, result.err)
			cancel()
			continue
		}
		if !result.transient {
			s.journal.add(result.key, result.score)
		}
		for _, trial := range trials {
			s.record(trial, result.score)
		}
	}
}

func (s *search) parallel() int {
	if s.share == nil {
		return s.Spec.Parallel
	}
	return min(s.Spec.Parallel, s.share())
}

func (s *search) record(trial int, result score) {
	if s.scores[trial] = result; result.Cause != "" {
		s.tournament.Fail(trial)
		return
	}
	loss, tie := s.ranking.losses(result)
	s.tournament.Score(trial, loss, tie)
}

func (s *search) measure(ctx context.Context, trial, rounds int) trained {
	ended := trained{key: scoreKey(s.values[trial], rounds)}
	switch result, err := s.train(ctx, trial, rounds); {
	case errors.Is(err, coordinator.ErrDiverged):
		// The error's own text names the shard and node that showed it first, which varies.
		ended.score.Cause = diverged
	case errors.Is(err, coordinator.ErrTooLarge):
		ended.score.Cause, ended.transient = err.Error(), true
		s.Job.Log.Warn("trials whose model is too large lose; the list of trials has each cause")
	case err != nil:
		ended.err = fmt.Errorf("trial %d (%s): %w", trial+1, s.values[trial], err)
	default:
		ended.score, ended.err = s.ranking.scoreOf(result, s.family)
	}
	return ended
}

func (s *search) train(ctx context.Context, trial, rounds int) (*coordinator.Result, error) {
	job := s.Job
	job.Name = fmt.Sprintf("%s/%d", job.Name, trial+1)
	var err error
	if job.Params, err = s.values[trial].applyTo(job.Params); err != nil {
		return nil, err
	}
	job.Params.Rounds = &rounds
	return s.Coordinator.Train(ctx, job)
}

// noWinner explains a sweep whose trials all lost.
func (s *search) noWinner() error {
	for trial := range s.values {
		if s.scores[trial].Cause == diverged {
			return errors.New("every trial that could train diverged; search lower values of eta")
		}
	}
	return fmt.Errorf("no trial could train; trial 1 (%s): %s", s.values[0], s.scores[0].Cause)
}

func (s *search) status() Status {
	status := Status{Metric: s.ranking.by.Name, Budget: s.budget, Trials: make([]Trial, 0, len(s.values))}
	for i, standing := range s.tournament.Standings() {
		trial := Trial{
			ID: i + 1, Bracket: standing.Bracket + 1, Values: s.values[i],
			State: string(standing.State), Rounds: standing.Rounds, BestRound: s.scores[i].Round, Cause: s.scores[i].Cause,
		}
		if standing.Rounds > 0 && standing.State != hyperband.Failed {
			trial.Error, trial.Score, trial.LogLoss = new(s.scores[i].Error), s.scores[i].Value, s.scores[i].LogLoss
		}
		status.Trials, status.Spent = append(status.Trials, trial), status.Spent+standing.Rounds
	}
	if best, ok := s.tournament.Best(); ok {
		status.Best = best + 1
	}
	return status
}
