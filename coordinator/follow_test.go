package coordinator_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/learn/params"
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

func TestAShardThatChangesWhileItIsReadIsWaitedFor(t *testing.T) {
	dir := smallFolder(t, 0)
	write(t, shardPath(dir, 1), rowsOf(1, 20_000))
	// Old times make it look complete at every look.
	touch := func(second int64) { _ = os.Chtimes(shardPath(dir, 1), time.Time{}, time.Unix(1e9+second, 0)) }
	touch(0)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for second := int64(1); ctx.Err() == nil; second++ {
			touch(second)
		}
	}()
	result, _, err := follow(t, coordinator.Job{Params: small(t, dir, "follow=true", "rounds=1")}, func() { stop(); <-stopped; finish(t, dir)() }, func() {})
	stop()
	require.NoError(t, err)
	require.Equal(t, 1, result.Shards)
}

// logTo gives a job a log of its own.
func logTo(job *coordinator.Job) *journal {
	logged := new(journal)
	job.Log = slog.New(slog.NewTextHandler(logged, nil))
	return logged
}

func TestABadArrivalIsSetAsideUntilItIsMended(t *testing.T) {
	for name, text := range map[string]string{"narrow": "1,2,0\n", "malformed": "1,2,3,4,0\n1,x,3,4,0\n", "new class": "1,2,3,4,7\n"} {
		t.Run(name, func(t *testing.T) {
			dir := smallFolder(t, 1)
			want, _, err := follow(t, coordinator.Job{Params: small(t, dir, "model=mlp", "follow=true")}, arrive(t, dir, 3), arrive(t, dir, 2), finish(t, dir))
			require.NoError(t, err)

			dir = smallFolder(t, 1)
			job := coordinator.Job{Params: small(t, dir, "model=mlp", "follow=true"), Checkpoints: openCheckpoints(t, t.TempDir())}
			logged := logTo(&job)
			_, _, err = follow(t, job, func() { write(t, shardPath(dir, 2), text); write(t, shardPath(dir, 4), text); arrive(t, dir, 3)() })
			require.ErrorIs(t, err, context.Canceled)
			require.Regexp(t, "setting a shard aside.*train_letters2.txt", logged.String())

			// A shard that had joined keeps its rows when a bad file takes its place.
			write(t, shardPath(dir, 3), text)
			got, _, err := follow(t, job, arrive(t, dir, 2), finish(t, dir))
			require.NoError(t, err)
			requireSameModel(t, want, got)
			require.Contains(t, logged.String(), `set aside" shards="train_letters3.txt, train_letters4.txt"`)
		})
	}
}

func TestABadShardEndsOnlyAJobThatHasJustBeenStarted(t *testing.T) {
	dir := smallFolder(t, 0)
	job := coordinator.Job{Params: small(t, dir, "follow=true")}
	result, _, err := follow(t, job, func() { write(t, shardPath(dir, 2), "1,x,3,4,0\n1,x,3,4,0\n"); arrive(t, dir, 1)() }, finish(t, dir))
	require.NoError(t, err)
	require.Equal(t, 1, result.Shards)

	_, _, err = follow(t, job)
	require.ErrorContains(t, err, "train_letters2.txt")
}

func TestALabelBeyondTheClassicModelsOutputsIsPointedOut(t *testing.T) {
	dir := smallFolder(t, 1)
	job := coordinator.Job{Params: small(t, dir, "follow=true")}
	logged := logTo(&job)
	_, _, err := follow(t, job, func() { write(t, shardPath(dir, 2), "1,2,3,4,26\n") }, finish(t, dir))
	require.NoError(t, err)
	require.Regexp(t, "never predicts.*train_letters2.txt", logged.String())
}

func remove(t *testing.T, dir string, shards ...int) {
	for _, n := range shards {
		require.NoError(t, os.Remove(shardPath(dir, n)))
	}
}

func TestShardsThatHaveGoneStayInAJobThatResumes(t *testing.T) {
	for _, model := range []string{"model=classic", "model=mlp"} {
		dir := smallFolder(t, 2)
		want, _, err := follow(t, coordinator.Job{Params: small(t, dir, model, "follow=true")},
			arrive(t, dir, 3), arrive(t, dir, 1), arrive(t, dir, 4), finish(t, dir))
		require.NoError(t, err)

		dir = smallFolder(t, 2)
		job := coordinator.Job{Params: small(t, dir, model, "follow=true"), Checkpoints: openCheckpoints(t, t.TempDir())}
		logged := logTo(&job)
		_, _, err = follow(t, job, arrive(t, dir, 3), arrive(t, dir, 1))
		require.ErrorIs(t, err, context.Canceled)
		remove(t, dir, 1, 3)
		_, _, err = follow(t, job, arrive(t, dir, 4))
		require.ErrorIs(t, err, context.Canceled)
		require.Contains(t, logged.String(), `kept copies" shards="train_letters1.txt, train_letters3.txt"`)

		remove(t, dir, 2, 4)
		got, _, err := follow(t, job, finish(t, dir))
		require.NoError(t, err)
		requireSameModel(t, want, got)
		require.NotContains(t, logged.String(), "know nothing")
	}
}

func copiesIn(t *testing.T, dir string) []string {
	files, err := filepath.Glob(dir + "/*.rows")
	require.NoError(t, err)
	return files
}

func TestAShardWithoutASoundCopyIsNotForgottenInSilence(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":   func([]byte) []byte { return nil },
		"cut short": func(b []byte) []byte { return b[:len(b)-1] },
		"flipped":   func(b []byte) []byte { b[len(b)-9] ^= 1; return b },
	} {
		dir, saved := smallFolder(t, 2), t.TempDir()
		job := coordinator.Job{Params: small(t, dir, "follow=true"), Checkpoints: openCheckpoints(t, saved)}
		logged := logTo(&job)
		interruptAfter(t, 6, job)
		path := copiesIn(t, saved)[0]
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, damage(content), 0o644))
		remove(t, dir, 1)

		result, _, err := follow(t, job, finish(t, dir))
		require.NoError(t, err)
		require.Zero(t, result.ResumedFrom, name)
		require.Regexp(t, "(?s)damaged copy.*will know nothing.* shards=train_letters1.txt", logged.String(), name)
	}
}

func TestCopiesOfAShardThatKeepsChangingDoNotPileUp(t *testing.T) {
	dir, saved := smallFolder(t, 1), t.TempDir()
	var steps []func()
	for seed := range uint64(5) {
		steps = append(steps, func() { write(t, shardPath(dir, 2), rowsOf(seed, 30)) })
	}
	_, _, err := follow(t, coordinator.Job{Params: small(t, dir, "follow=true"), Checkpoints: openCheckpoints(t, saved)}, append(steps, finish(t, dir))...)
	require.NoError(t, err)
	require.Len(t, copiesIn(t, saved), 2)
}

// The time for an arrival should not rise with their number.
func BenchmarkArrivals(b *testing.B) {
	for _, arrivals := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(arrivals), func(b *testing.B) {
			c := coordinator.New(coordinator.Config{Log: slog.New(slog.DiscardHandler)})
			defer c.Close()
			for range b.N {
				b.StopTimer()
				dir := b.TempDir()
				deliver := func(path string) {
					require.NoError(b, os.WriteFile(path, []byte("1,2,0\n2,1,1\n"), 0o644))
					require.NoError(b, os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)))
				}
				deliver(dir + "/validate_letters.txt")
				deliver(shardPath(dir, 0))
				job := coordinator.Job{Local: true, Params: params.Params{Data: dir, Follow: true, Rounds: new(1), Epochs: new(1), Hidden: []int{1}}}
				job.Progress = func(p coordinator.Progress) {
					if p.Waiting {
						for n := range arrivals {
							deliver(shardPath(dir, n+1))
						}
						deliver(dir + "/_SUCCESS")
						b.StartTimer()
					}
				}
				result, err := c.Train(b.Context(), job)
				require.NoError(b, err)
				require.Equal(b, arrivals+1, result.Shards)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*arrivals), "µs/arrival")
		})
	}
}
