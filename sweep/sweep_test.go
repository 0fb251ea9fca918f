package sweep_test

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/sweep"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const shards = "testdata/shards"

func newSweep(t testing.TB, ranges map[string]string) sweep.Sweep {
	cluster := coordinator.New(coordinator.Config{})
	t.Cleanup(cluster.Close)
	return sweep.Sweep{
		Coordinator: cluster, Dir: t.TempDir(), Spec: sweep.Spec{Ranges: ranges, MaxRounds: 9},
		Job: coordinator.Job{Params: params.Params{Data: shards, Epochs: new(2)}, Local: true},
	}
}

func usual() map[string]string { return map[string]string{"eta": "1e-4..1e-2", "hidden": "3/6"} }

func run(t testing.TB, s sweep.Sweep) *sweep.Result {
	t.Helper()
	result, err := s.Run(t.Context())
	require.NoError(t, err)
	return result
}

func TestTheBestTrialWinsAndNoRoundIsTrainedTwice(t *testing.T) {
	for _, model := range []ml.Kind{ml.Classic, ml.MLP} {
		s := newSweep(t, usual())
		s.Job.Params.Model = model
		result := run(t, s)

		require.Len(t, result.Trials, 9+5+3)
		best := result.Trials[result.Best-1]
		for _, trial := range result.Trials {
			require.LessOrEqual(t, *best.Error, *trial.Error)
			eta, err := strconv.ParseFloat(trial.Values["eta"], 64)
			require.NoError(t, err)
			require.True(t, 1e-4 <= eta && eta <= 1e-2, eta)
		}
		require.Equal(t, *best.Error, result.Winner.ValidationError())
		require.Equal(t, result.Budget, result.Spent)
		require.LessOrEqual(t, len(s.Coordinator.Timeline()), (result.Budget+best.BestRound)*result.Winner.Shards, "promoted trials go on from their checkpoints")
	}
}

func TestTheValidationRowsChooseNothing(t *testing.T) {
	want := run(t, newSweep(t, usual()))
	s := newSweep(t, usual())
	s.Job.Params.Validate = filepath.Join(t.TempDir(), "other.txt")
	require.NoError(t, os.WriteFile(s.Job.Params.Validate, []byte("5,5,5,5,0\n5,5,5,5,1\n5,5,5,5,2\n"), 0o644))
	got := run(t, s)
	require.Equal(t, want.Status, got.Status)
	require.InDelta(t, 2.0/3, got.ValidationError, 1e-12)
}

func TestATrialThatDivergesLoses(t *testing.T) {
	result := run(t, newSweep(t, map[string]string{"eta": "1e-3/1e200"}))
	require.Equal(t, "1e-3", result.Trials[result.Best-1].Values["eta"])
	for _, trial := range result.Trials {
		require.Equal(t, trial.Values["eta"] == "1e200", trial.State == "failed")
	}
	_, err := newSweep(t, map[string]string{"eta": "1e200..1e201"}).Run(t.Context())
	require.ErrorContains(t, err, "diverged; search lower values of eta")
}

func TestATrialThatIsTooLargeLosesUntilTheLimitIsRaised(t *testing.T) {
	small := coordinator.New(coordinator.Config{Dialer: wire.Dialer{Limits: wire.Limits{Weights: 2000}}})
	defer small.Close()
	s := newSweep(t, map[string]string{"hidden": "3/100"})
	usual := s.Coordinator
	for _, s.Coordinator = range []*coordinator.Coordinator{small, usual} {
		for _, trial := range run(t, s).Trials {
			loses := s.Coordinator == small && trial.Values["hidden"] == "100"
			require.Equal(t, loses, trial.State == "failed")
			require.Equal(t, loses, strings.Contains(trial.Cause, "--max-weights"))
		}
	}

	s.Coordinator, s.Spec.Ranges["hidden"] = small, "101..200"
	_, err := s.Run(t.Context())
	require.ErrorContains(t, err, "--max-weights")
}

func TestATrialWhoseNodeDiesDoesNotLose(t *testing.T) {
	want := run(t, newSweep(t, usual()))
	s := newSweep(t, usual())
	dying := nodetest.Start(t, nodetest.Config{Script: nodetest.Always(nodetest.CutOff)})
	s.Job.Local, s.Job.Nodes = false, []dataset.Node{dying.Entry(), nodetest.Start(t, nodetest.Config{}).Entry()}
	require.Equal(t, want.Status, run(t, s).Status)
	require.NotEmpty(t, dying.Trains())
}

func TestTooFewShardsForPythonNodesIsExplained(t *testing.T) {
	s := newSweep(t, usual())
	s.Job.Params.Data = t.TempDir()
	require.NoError(t, os.CopyFS(s.Job.Params.Data, os.DirFS(shards)))
	require.NoError(t, os.Remove(filepath.Join(s.Job.Params.Data, "train_letters5.txt")))
	s.Job.Local, s.Job.Nodes = false, []dataset.Node{nodetest.Start(t, nodetest.Config{}).Entry()}
	_, err := s.Run(t.Context())
	require.ErrorIs(t, err, coordinator.ErrNoNodes)
	require.ErrorContains(t, err, "five or more shards")
}

func TestAnInterruptedSweepResumes(t *testing.T) {
	want := run(t, newSweep(t, usual()))
	first := newSweep(t, usual())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	spent := 0
	first.Spec.Parallel, first.Progress = 1, func(status sweep.Status) {
		if spent = status.Spent; spent > status.Budget/2 {
			cancel()
		}
	}
	_, err := first.Run(ctx)
	require.ErrorIs(t, err, context.Canceled)

	second := newSweep(t, usual())
	second.Dir = first.Dir
	got := run(t, second)
	require.Equal(t, want.Status, got.Status)
	require.Equal(t, want.ValidationError, got.ValidationError)
	require.LessOrEqual(t, len(second.Coordinator.Timeline()), (got.Budget-spent+got.Winner.Round)*got.Winner.Shards)
}

// The sample was written by the first release. Never regenerate it.
func TestAFormat1JournalResumes(t *testing.T) {
	s := newSweep(t, usual())
	require.NoError(t, os.CopyFS(s.Dir, os.DirFS("testdata/journal-v1")))
	var logged strings.Builder
	s.Job.Log = slog.New(slog.NewTextHandler(&logged, nil))
	got := run(t, s)
	require.Contains(t, logged.String(), "resuming a sweep that has 22 results")
	// A new sweep draws the same trials, and settles their ties in another way.
	for i, fresh := range run(t, newSweep(t, usual())).Trials {
		if require.Equal(t, fresh.Values, got.Trials[i].Values); fresh.Rounds == got.Trials[i].Rounds {
			require.Equal(t, fresh.Error, got.Trials[i].Error)
		}
	}
	require.Equal(t, *got.Trials[got.Best-1].Error, got.Winner.ValidationError())
	require.LessOrEqual(t, len(s.Coordinator.Timeline()), 9*got.Winner.Shards, "only the winner is trained again")
}

func TestASweepWhoseShardHasGoneSaysThatItStartsAfresh(t *testing.T) {
	s := newSweep(t, usual())
	require.NoError(t, os.CopyFS(s.Dir, os.DirFS("testdata/journal-v1")))
	s.Job.Params.Data = t.TempDir()
	require.NoError(t, os.CopyFS(s.Job.Params.Data, os.DirFS(shards)))
	require.NoError(t, os.Remove(filepath.Join(s.Job.Params.Data, "train_letters5.txt")))
	var logged strings.Builder
	s.Job.Log = slog.New(slog.NewTextHandler(&logged, nil))
	run(t, s)
	require.Contains(t, logged.String(), "starting the sweep afresh")
}

func TestABadSettingIsNamed(t *testing.T) {
	for body, name := range map[string]string{
		`{"max_round":9}`:                                              "max_round",
		`{"factor":"three"}`:                                           "factor",
		`{"grid":true}`:                                                "grid",
		`{"grid":true,"ranges":{"eta":"0.1..1"}}`:                      "eta",
		`{"grid":true,"random":true,"ranges":{"eta":"1/2"}}`:           "grid",
		`{"grid":true,"ranges":{"hidden":"1..200","epochs":"1..200"}}`: "grid",
		`{"factor":1}`:                                                 "factor",
		`{"min_rounds":10,"max_rounds":9}`:                             "min_rounds",
		`{"max_rounds":100000}`:                                        "min_rounds",
		`{"ranges":{"eta":"1..0.1"}}`:                                  "eta",
		`{"ranges":{"eta":"1..2..3"}}`:                                 "eta",
		`{"ranges":{"hidden":"0..8"}}`:                                 "hidden",
		`{"ranges":{"hidden":"8/8,8"}}`:                                "hidden",
		`{"ranges":{"batch":"8/16"}}`:                                  "batch",
		`{"ranges":{"seed":"1/2"}}`:                                    "seed",
		`{"parameters":{"model":"auto"}}`:                              "model",
		`{"parameters":3}`:                                             "parameters",
		`{"parameters":{"rounds":3}}`:                                  "rounds",
		`{"parameters":{"etta":3}}`:                                    "etta",
		`{"parameters":{"eta":1},"ranges":{"eta":"1/2"}}`:              "eta",
	} {
		request, err := sweep.ParseRequest([]byte(body))
		if err == nil {
			_, err = request.ForQueue(func(p params.Params) (params.Params, error) { return p.For(param.Folder) })
		}
		var blamed *param.Error
		require.ErrorAs(t, err, &blamed, body)
		require.Equal(t, name, blamed.Name, body)
	}
}

func TestTheCSVHasEveryTrial(t *testing.T) {
	var status sweep.Status
	require.NoError(t, json.Unmarshal([]byte(`{"best":2,"trials":[
		{"id":1,"bracket":1,"values":{"hidden":"8,4","eta":"9"},"state":"failed","cause":"=diverged"},
		{"id":2,"bracket":2,"values":{"hidden":"8","eta":"1e-05"},"state":"finished","rounds":9,"best_round":7,"error":0.25}]}`), &status))
	var text strings.Builder
	require.NoError(t, status.WriteCSV(&text))
	records, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
	require.NoError(t, err)
	require.Equal(t, [][]string{
		{"trial", "bracket", "eta", "hidden", "rounds", "best_round", "held_out_error", "state", "best", "cause"},
		{"1", "1", "9", "8,4", "0", "0", "", "failed", "false", "'=diverged"},
		{"2", "2", "1e-05", "8", "9", "7", "0.25", "finished", "true", ""},
	}, records)
}
