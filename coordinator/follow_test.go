package coordinator_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
)

// follow runs a job, taking the next step each time that it waits. A nil step interrupts it.
func follow(t *testing.T, job coordinator.Job, steps ...func()) (*coordinator.Result, []int, error) {
	c, _ := newCoordinator(t, coordinator.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var waitedAt []int
	job.Local, job.Progress = true, func(p coordinator.Progress) {
		if !p.Waiting {
			return
		}
		if waitedAt = append(waitedAt, p.Round); len(steps) == 0 || steps[0] == nil {
			cancel()
			return
		}
		steps[0]()
		steps = steps[1:]
	}
	result, err := c.Train(ctx, job)
	return result, waitedAt, err
}

func arrive(t *testing.T, dir string, n int) func() {
	return func() { write(t, shardPath(dir, n), rowsOf(uint64(n), 30)) }
}

func finish(t *testing.T, dir string) func() {
	return func() { write(t, dir+"/_SUCCESS", "") }
}

func TestEachArrivalIsFollowedByTheJobsRounds(t *testing.T) {
	dir := smallFolder(t, 0)
	result, waitedAt, err := follow(t, coordinator.Job{Params: small(t, dir, "follow=true")},
		arrive(t, dir, 1), arrive(t, dir, 2), func() { arrive(t, dir, 3)(); finish(t, dir)() })
	require.NoError(t, err)
	require.Equal(t, []int{0, 6, 12}, waitedAt)
	require.Equal(t, 18, result.Round)
	require.Equal(t, 3, result.Shards)
}

func TestAFinishedFolderTrainsAsIfNotFollowed(t *testing.T) {
	dir := smallFolder(t, 3)
	finish(t, dir)()
	want, _ := trainLocally(t, coordinator.Job{Params: small(t, dir)})
	got, _ := trainLocally(t, coordinator.Job{Params: small(t, dir, "follow=true")})
	requireSameModel(t, want, got)
}

func TestARestartMissesNoArrivalAndCountsNoneTwice(t *testing.T) {
	for _, model := range []string{"model=classic", "model=mlp"} {
		dir := smallFolder(t, 2)
		want, _, err := follow(t, coordinator.Job{Params: small(t, dir, model, "follow=true")}, arrive(t, dir, 0), arrive(t, dir, 4), finish(t, dir))
		require.NoError(t, err)

		dir = smallFolder(t, 2)
		job := coordinator.Job{Params: small(t, dir, model, "follow=true"), Checkpoints: openCheckpoints(t, t.TempDir())}
		interruptAfter(t, 6, job)
		arrive(t, dir, 0)()
		interruptAfter(t, 8, job)
		_, waitedAt, err := follow(t, job, nil)
		require.ErrorIs(t, err, context.Canceled)
		require.Equal(t, []int{12}, waitedAt)
		arrive(t, dir, 4)()
		got, _, err := follow(t, job, finish(t, dir))
		require.NoError(t, err)
		require.Equal(t, 12, got.ResumedFrom)
		requireSameModel(t, want, got)
	}
}

func TestAShardDeliveredAgainIsNoArrival(t *testing.T) {
	dir := smallFolder(t, 0)
	arrive(t, dir, 1)()
	result, _, err := follow(t, coordinator.Job{Params: small(t, dir, "follow=true")}, func() { arrive(t, dir, 1)(); finish(t, dir)() })
	require.NoError(t, err)
	require.Equal(t, 6, result.Round)
}

func TestAFollowedJobResumesWhileItsPeriodHoldsItsShards(t *testing.T) {
	dir, checkpoints := smallFolder(t, 2), openCheckpoints(t, t.TempDir())
	finish(t, dir)()
	require.NoError(t, os.Chtimes(shardPath(dir, 1), time.Time{}, time.Now().Add(-3*time.Hour)))
	resumedFrom := func(dir, since string) int {
		result, _ := trainLocally(t, coordinator.Job{Params: small(t, dir, "follow=true", since), Checkpoints: checkpoints})
		return result.ResumedFrom
	}
	require.Zero(t, resumedFrom(dir, "since=4h"))
	require.Equal(t, 6, resumedFrom(dir+"/", "since=4h"))
	require.Zero(t, resumedFrom(dir, "since=2h"))
}

func TestAShardThatChangesAfterJoiningIsReadAgain(t *testing.T) {
	dir := smallFolder(t, 1)
	result, _, err := follow(t, coordinator.Job{Params: small(t, dir, "follow=true")}, arrive(t, dir, 1), finish(t, dir))
	require.NoError(t, err)
	require.Equal(t, 12, result.Round)
	require.Equal(t, 1, result.Shards)
}

func TestABadArrivalEndsTheJobByName(t *testing.T) {
	dir := smallFolder(t, 1)
	_, _, err := follow(t, coordinator.Job{Params: small(t, dir, "follow=true")}, func() { write(t, shardPath(dir, 2), "1,2,0\n") })
	require.ErrorContains(t, err, "train_letters2.txt")
}
