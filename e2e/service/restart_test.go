package service

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
	"github.com/gaggle/gaggle/jobs"
)

func TestAJobAndItsWaiterOutliveTheCoordinator(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGKILL: -1, syscall.SIGTERM: 0} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			c := start(t)
			relative := c.small(300)
			relative.Data = "data"
			id := c.submit(relative)
			waiter := gaggletest.Start(t, c.dir, gaggletest.Binary(t), "jobs", "--server", c.http, "wait", id)
			waiter.Await("waiting for a node")
			slow := c.joinSlowly()
			c.awaitCheckpoint(id)

			c.Signal(signal)
			assert.Equal(t, status, c.Wait())
			waiter.Await("does not answer")
			c.restart(t.TempDir())
			c.awaitMembers(slow)
			c.join()
			slow.Signal(syscall.SIGTERM)

			assert.Zero(t, waiter.Wait())
			assert.Contains(t, waiter.Output(), "validation error 0.")
			assert.Positive(t, c.requireAsAlone(id, c.small(300)).ResumedFrom)
			assert.NoDirExists(t, filepath.Join(c.dir, "state", "checkpoints", id))
		})
	}
}

func TestFollowMissesNoArrivalAcrossAKill(t *testing.T) {
	t.Parallel()
	run := func(interrupted bool) (jobs.Job, []byte) {
		c := start(t, "--local")
		arrive := func(name string, seed uint64) {
			staged := filepath.Join(c.dir, "staged")
			nodetest.WriteShard(t, staged, 60, 4, 3, seed)
			require.NoError(t, os.Chtimes(staged, time.Time{}, time.Now().Add(-time.Hour)))
			require.NoError(t, os.Rename(staged, filepath.Join(c.dir, "data", name)))
		}
		for _, name := range []string{"train_letters1.txt", "train_letters2.txt", "train_letters3.txt"} {
			require.NoError(t, os.Remove(filepath.Join(c.dir, "data", name)))
		}
		p := c.small(4)
		p.Follow = true
		id := c.submit(p)
		awaitRest := func(round int) {
			c.awaitJob(id, func(job jobs.Job) bool { return job.WaitingFor == "shards" && job.Round == round })
		}
		awaitRest(0)
		arrive("train_letters1.txt", 1)
		awaitRest(4)
		arrive("train_letters2.txt", 2)
		awaitRest(8)
		assert.Contains(t, c.jobs("list").Stdout, "running (waiting for shards)")

		if interrupted {
			await(t, "the checkpoint of round 8", func() bool {
				found, _ := filepath.Glob(filepath.Join(c.dir, "state", "checkpoints", id, "*08.ckpt")) // The pattern is sound.
				return len(found) > 0
			})
			c.Kill()
		}
		arrive("train_letters3.txt", 3)
		if interrupted {
			c.restart(t.TempDir())
		}
		awaitRest(12)
		require.NoError(t, os.WriteFile(filepath.Join(c.dir, "data", "_SUCCESS"), nil, 0o644))
		return c.awaitJob(id, is(jobs.Finished)), c.model(id)
	}

	calm, calmModel := run(false)
	killed, killedModel := run(true)
	assert.Equal(t, []int{8, 12, 3}, []int{killed.ResumedFrom, killed.Round, killed.Shards})
	assert.Equal(t, calm.Errors, killed.Errors)
	assert.Equal(t, calmModel, killedModel)
}
