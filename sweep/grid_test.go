package sweep_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/sweep"
)

// The sample is a spec as the queue stores it. Never regenerate it.
func TestAGridTrainsEveryCombinationToTheEnd(t *testing.T) {
	stored, err := os.ReadFile("testdata/spec-v2.json")
	require.NoError(t, err)
	s := newSweep(t, nil)
	require.NoError(t, json.Unmarshal(stored, &s.Spec))
	var want, got []string
	for _, eta := range []string{"1e-4", "1e-3", "1e-2"} {
		for hidden := 3; hidden <= 6; hidden++ {
			want = append(want, fmt.Sprintf("--eta %s --hidden %d: finished at 2", eta, hidden))
		}
	}
	for _, trial := range run(t, s).Trials {
		got = append(got, fmt.Sprintf("%s: %s at %d", trial.Flags(), trial.State, trial.Rounds))
	}
	require.Equal(t, want, got)
}

func TestOnlyAGridIsStoredInFormat2(t *testing.T) {
	for grid, want := range map[bool]int{false: 1, true: 2} {
		spec, err := sweep.Spec{Ranges: map[string]string{"hidden": "3/6"}, Grid: grid}.Check()
		require.NoError(t, err)
		require.Equal(t, want, spec.Version)
	}
}

func TestAPlanThatTriesLittleSaysSo(t *testing.T) {
	twelve := map[string]string{"eta": "1e-4/1e-3/1e-2", "hidden": "3/4/5/6"}
	for _, c := range []struct {
		spec sweep.Spec
		want string
	}{
		{sweep.Spec{Ranges: twelve, MinRounds: 2, MaxRounds: 2}, "only 1 of the 12 combinations; --grid"},
		{sweep.Spec{Ranges: usual(), MinRounds: 2, MaxRounds: 2}, "only 1 of the ranges' values"},
		{sweep.Spec{Ranges: twelve, MinRounds: 2, MaxRounds: 2, Grid: true}, ""},
		{sweep.Spec{Ranges: usual(), MaxRounds: 9}, ""},
	} {
		s := newSweep(t, nil)
		var logged strings.Builder
		s.Spec, s.Job.Log = c.spec, slog.New(slog.NewTextHandler(&logged, nil))
		run(t, s)
		checked, err := c.spec.Check()
		require.NoError(t, err)
		plan, _ := checked.Plan()
		for _, said := range []string{logged.String(), plan.Warning} {
			require.Contains(t, said, c.want)
			require.Equal(t, c.want != "", strings.Contains(said, "tries only"))
		}
	}
}

func tinyGrid(t testing.TB, trials int) sweep.Sweep {
	etas := make([]string, trials)
	for i := range etas {
		etas[i] = fmt.Sprintf("%de-7", i+1)
	}
	s := newSweep(t, nil)
	s.Spec = sweep.Spec{Ranges: map[string]string{"eta": strings.Join(etas, "/")}, MaxRounds: 1, Grid: true}
	s.Job.Params.Hidden = []int{2}
	return s
}

// The time for a trial should not rise with their number.
func BenchmarkTrials(b *testing.B) {
	for _, trials := range []int{150, 1200, 9600} {
		b.Run(fmt.Sprint(trials), func(b *testing.B) {
			for b.Loop() {
				s := tinyGrid(b, trials)
				s.Progress = func(status sweep.Status) { _, _ = json.Marshal(status) }
				run(b, s)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*trials), "µs/trial")
		})
	}
}
