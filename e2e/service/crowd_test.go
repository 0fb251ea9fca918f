package service

import (
	"errors"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/front/apiclient"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/jobs"
	"github.com/gaggle/gaggle/ml"
)

func TestManyClientsThroughKillsAndChangingNodes(t *testing.T) {
	t.Parallel()
	const clients, each = 20, 10
	c := start(t, "--max-jobs", "6")
	// No two jobs are alike, so a mix-up shows.
	paramsOf := func(n int) params.Params {
		p := c.small(3 + n%5)
		p.Hidden, p.Eta = []int{3 + n%7}, new(0.0005+float64(n)*1e-6)
		if n%4 == 0 {
			p.Model, p.Seed, p.Eta = ml.MLP, &n, nil
		}
		return p
	}

	// Each client keeps a few jobs open, so that both kills meet submissions as well as running jobs.
	const ahead = 3
	var ids [clients * each]string
	crowd, ctx := errgroup.WithContext(t.Context())
	patiently := func(call func() (bool, error)) error {
		for deadline := time.Now().Add(gaggletest.Patience); time.Now().Before(deadline); {
			if done, err := call(); done && err == nil || err != nil && !errors.Is(err, apiclient.ErrNoAnswer) {
				return err
			}
			time.Sleep(50 * time.Millisecond)
		}
		return errors.New("a client has waited too long for the coordinator")
	}
	for client := range clients {
		crowd.Go(func() (err error) {
			for i := 0; i < each && err == nil; i++ {
				n := client*each + i
				err = patiently(func() (bool, error) {
					if i >= ahead {
						if earlier, err := c.client.Get(ctx, ids[n-ahead]); err != nil || !earlier.State.Ended() {
							return false, err
						}
					}
					job, err := c.client.Submit(ctx, paramsOf(n))
					ids[n] = job.ID
					return true, err
				})
			}
			return err
		})
	}

	awaitFinished := func(least int) {
		await(t, "more jobs to finish", func() bool {
			require.NoError(t, ctx.Err(), "a client has failed")
			finished, err := c.client.List(t.Context(), jobs.Finished)
			return err == nil && len(finished) >= least
		})
	}
	first, second := c.join(), c.join()
	awaitFinished(15)
	first.Signal(syscall.SIGTERM)
	awaitFinished(30)
	c.Kill()
	c.restart(c.dir)
	third := c.join()
	awaitFinished(55)
	second.Kill()
	awaitFinished(80)
	c.Kill()
	c.restart(t.TempDir())
	c.join()
	third.Signal(syscall.SIGTERM)
	require.NoError(t, crowd.Wait())

	for n, id := range ids {
		c.requireAsAlone(id, paramsOf(n))
	}
	all, err := c.client.List(t.Context(), "")
	require.NoError(t, err)
	assert.Len(t, all, len(ids), "no job is lost, and none is made twice")
	assert.Contains(t, c.Output(), "job finished", "the last process had work left")
}
