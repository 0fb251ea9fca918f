package sweep_test

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/sweep"
)

// loans has a class "bad" that grows likelier with x, and is never the likelier of the two.
func loans(t *testing.T, label, metric string) sweep.Sweep {
	random, rows := rand.New(rand.NewPCG(1, 2)), "x,z,amount,loan\n"
	for range 1500 {
		x, loan := random.Float64(), "good"
		if random.Float64() < 0.3*x*x {
			loan = "bad"
		}
		rows += fmt.Sprintf("%.3f,%.3f,%.2f,%s\n", x, random.Float64(), 100*x+10*random.NormFloat64(), loan)
	}
	s := newSweep(t, map[string]string{"eta": "0.003/0.01/0.1"})
	s.Spec.Grid, s.Spec.MaxRounds, s.Spec.Metric = true, 3, metric
	s.Job.Params = params.Params{Data: filepath.Join(t.TempDir(), "loans.csv"), Label: label, Hidden: []int{8}, Epochs: new(2)}
	require.NoError(t, os.WriteFile(s.Job.Params.Data, []byte(rows), 0o644))
	return s
}

func TestTiesGoToTheLogLoss(t *testing.T) {
	result := run(t, loans(t, "loan", ""))
	require.Equal(t, *result.Trials[1].Error, *result.Trials[2].Error)
	require.Less(t, *result.Trials[2].LogLoss, *result.Trials[1].LogLoss)
	require.Equal(t, 3, result.Best)
	require.Equal(t, result.ValidationError, *result.Scores.Metrics.Error)
}

func TestAMetricRanksTheTrials(t *testing.T) {
	for _, c := range []struct {
		label, metric string
		sign          float64
	}{{"loan", "auc", -1}, {"loan", "log_loss", 1}, {"amount", "mae", 1}, {"amount", "r2", -1}} {
		result := run(t, loans(t, c.label, c.metric))
		for _, trial := range result.Trials {
			require.LessOrEqual(t, c.sign**result.Trials[result.Best-1].Score, c.sign**trial.Score, c.metric)
		}
		var listed strings.Builder
		require.NoError(t, result.WriteCSV(&listed))
		require.Contains(t, listed.String(), ",cause,held_out_"+c.metric+"\n")
	}
}

func TestAMetricThatTheDataLacksIsRefused(t *testing.T) {
	threeClasses := newSweep(t, usual())
	threeClasses.Spec.Metric = "auc"
	for cause, s := range map[string]sweep.Sweep{
		"metric must be rmse, mae or r2 for a regression, not auc": loans(t, "amount", "auc"),
		`or r2, not "f1"`:                         loans(t, "loan", "f1"),
		"metric auc needs a label of two classes": threeClasses,
	} {
		_, err := s.Run(t.Context())
		require.ErrorContains(t, err, cause)
	}
}

// Never regenerate the sample.
func TestAFormat2JournalResumes(t *testing.T) {
	s := newSweep(t, usual())
	s.Spec.Metric = "log_loss"
	require.NoError(t, os.CopyFS(s.Dir, os.DirFS("testdata/journal-v2")))
	var logged strings.Builder
	s.Job.Log = slog.New(slog.NewTextHandler(&logged, nil))
	got := run(t, s)
	require.Contains(t, logged.String(), "resuming a sweep")
	require.InDelta(t, *got.Winner.Scores.Metrics.LogLoss, *got.Trials[got.Best-1].Score, 1e-9)
	require.LessOrEqual(t, len(s.Coordinator.Timeline()), 9*got.Winner.Shards, "only the winner is trained again")
}
