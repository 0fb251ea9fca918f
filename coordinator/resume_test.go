package coordinator_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/learn/params"
)

func openCheckpoints(t *testing.T, dir string) *coordinator.Checkpoints {
	checkpoints, err := coordinator.OpenCheckpoints(dir)
	require.NoError(t, err)
	t.Cleanup(func() { checkpoints.Close() })
	return checkpoints
}

func interruptAfter(t *testing.T, round int, job coordinator.Job) {
	t.Helper()
	c, _ := newCoordinator(t, coordinator.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	job.Local, job.Progress = true, func(p coordinator.Progress) {
		if p.Round == round {
			cancel()
		}
	}
	_, err := c.Train(ctx, job)
	require.ErrorIs(t, err, context.Canceled)
}

func TestAnInterruptedJobEndsWithTheSameModel(t *testing.T) {
	dir := smallFolder(t, 3)
	for _, model := range []string{"model=classic", "model=mlp"} {
		want, _ := trainLocally(t, coordinator.Job{Params: small(t, dir, model)})
		job := coordinator.Job{Params: small(t, dir, model), Checkpoints: openCheckpoints(t, t.TempDir())}
		interruptAfter(t, 2, job)
		interruptAfter(t, 4, job)
		for _, from := range []int{4, 6} {
			got, logged := trainLocally(t, job)
			require.Equal(t, from, got.ResumedFrom)
			require.Contains(t, logged, "resuming from the checkpoint")
			requireSameModel(t, want, got)
		}
	}
}

func TestMoreRoundsContinueAFinishedJobAndFewerDoNotSpoilIt(t *testing.T) {
	dir, checkpoints := smallFolder(t, 3), openCheckpoints(t, t.TempDir())
	trainLocally(t, coordinator.Job{Params: small(t, dir), Checkpoints: checkpoints})
	for _, test := range []struct {
		rounds   string
		from, to int
	}{{"rounds=9", 6, 6}, {"rounds=3", 0, 3}, {"rounds=10", 9, 9}} {
		want, _ := trainLocally(t, coordinator.Job{Params: small(t, dir, test.rounds)})
		got, _ := trainLocally(t, coordinator.Job{Params: small(t, dir, test.rounds), Checkpoints: checkpoints})
		require.True(t, test.from <= got.ResumedFrom && got.ResumedFrom <= test.to, "resumed from %d", got.ResumedFrom)
		requireSameModel(t, want, got)
	}
}

func TestAnMLPContinuesExactlyOnlyWithinItsPlannedRounds(t *testing.T) {
	dir := smallFolder(t, 3)
	long, short := small(t, dir, "model=mlp", "rounds=9"), small(t, dir, "model=mlp")
	want, _ := trainLocally(t, coordinator.Job{Params: long})

	checkpoints := openCheckpoints(t, t.TempDir())
	trainLocally(t, coordinator.Job{Params: short, PlannedRounds: 9, Checkpoints: checkpoints})
	got, _ := trainLocally(t, coordinator.Job{Params: long, Checkpoints: checkpoints})
	require.Equal(t, 6, got.ResumedFrom)
	requireSameModel(t, want, got)

	checkpoints = openCheckpoints(t, t.TempDir())
	trainLocally(t, coordinator.Job{Params: short, Checkpoints: checkpoints})
	got, logged := trainLocally(t, coordinator.Job{Params: long, Checkpoints: checkpoints})
	require.Equal(t, 6, got.ResumedFrom)
	require.Contains(t, logged, "will differ from one trained for 9")
}

func TestAnotherJobNeverResumes(t *testing.T) {
	for name, change := range map[string]func(dir string) params.Params{
		"eta":     func(dir string) params.Params { return small(t, dir, "eta=0.002") },
		"epochs":  func(dir string) params.Params { return small(t, dir, "epochs=4") },
		"hidden":  func(dir string) params.Params { return small(t, dir, "hidden=6") },
		"classes": func(dir string) params.Params { return small(t, dir, "classes=3") },
		"a cell": func(dir string) params.Params {
			write(t, shardPath(dir, 1), "1"+rowsOf(1, 50))
			return small(t, dir)
		},
		"a new shard": func(dir string) params.Params {
			write(t, shardPath(dir, 3), rowsOf(3, 10))
			return small(t, dir)
		},
		"the validation rows": func(dir string) params.Params {
			write(t, dir+"/validate_letters.txt", rowsOf(9, 10))
			return small(t, dir)
		},
	} {
		dir, checkpoints := smallFolder(t, 2), openCheckpoints(t, t.TempDir())
		trainLocally(t, coordinator.Job{Params: small(t, dir), Checkpoints: checkpoints})
		got, logged := trainLocally(t, coordinator.Job{Params: change(dir), Checkpoints: checkpoints})
		require.Zero(t, got.ResumedFrom, name)
		require.Contains(t, logged, "no checkpoint fits", name)
	}
}

func TestTheSameRowsResumeFromAnotherFolderAndWithOtherLineEnds(t *testing.T) {
	checkpoints := openCheckpoints(t, t.TempDir())
	trainLocally(t, coordinator.Job{Params: small(t, smallFolder(t, 2)), Checkpoints: checkpoints})
	moved := smallFolder(t, 2)
	write(t, shardPath(moved, 1), strings.ReplaceAll(rowsOf(1, 50), "\n", "\r\n"))
	got, _ := trainLocally(t, coordinator.Job{Params: small(t, moved), Checkpoints: checkpoints})
	require.Equal(t, 6, got.ResumedFrom)
}
