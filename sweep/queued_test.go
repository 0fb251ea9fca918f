package sweep_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/jobs"
	"github.com/gaggle/gaggle/sweep"
)

// There are no nodes, so every trial that starts stays running.
func TestAQueuedSweepRunsOnlyItsShareAndNothingOnceCancelled(t *testing.T) {
	cluster := coordinator.New(coordinator.Config{})
	defer cluster.Close()
	queue, err := jobs.Open(t.Context(), jobs.Config{
		Dir: t.TempDir(), Coordinator: cluster, MaxRunning: 3, Runners: map[string]jobs.Runner{sweep.Kind: sweep.RunQueued},
		IdleDetail: map[string]func(jobs.State, json.RawMessage) json.RawMessage{sweep.Kind: sweep.IdleDetail},
	})
	require.NoError(t, err)
	defer queue.Close()
	spec, err := json.Marshal(sweep.Spec{Ranges: usual(), Parallel: 256})
	require.NoError(t, err)

	for _, want := range []int{3, 1} {
		job, err := queue.Submit(jobs.Request{Kind: sweep.Kind, Params: params.Params{Data: shards}, Spec: spec})
		require.NoError(t, err)
		require.Eventually(t, func() bool {
			job, err = queue.Get(job.ID)
			return err != nil || job.Detail != nil
		}, gaggletest.Patience, time.Millisecond)
		require.Equal(t, want, strings.Count(string(job.Detail), `"running"`))
	}

	require.NoError(t, queue.Cancel("1"))
	job, err := queue.Get("1")
	require.NoError(t, err)
	require.Equal(t, 143, strings.Count(string(job.Detail), `"stopped"`))
}

func TestOnlyARunningSweepHasRunningTrials(t *testing.T) {
	detail := `{"trials":[{"state":"running"},{"state":"waiting"},{"state":"finished"},{"state":"failed"}]}`
	for state, want := range map[jobs.State]string{jobs.Pending: "pending waiting finished failed", jobs.Failed: "stopped stopped finished failed"} {
		var status sweep.Status
		require.NoError(t, json.Unmarshal(sweep.IdleDetail(state, []byte(detail)), &status))
		for i, word := range strings.Fields(want) {
			require.Equal(t, word, status.Trials[i].State)
		}
	}
}
