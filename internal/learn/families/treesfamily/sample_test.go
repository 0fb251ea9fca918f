package treesfamily_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
)

// The samples were written by the first version of the trees. Never regenerate them.

func samplePredictions(t *testing.T) (byLabel map[string][]float64) {
	text, err := os.ReadFile("testdata/predictions-v2.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &byLabel))
	return byLabel
}

func TestTheFirstModelFilesOpen(t *testing.T) {
	for _, label := range labels {
		require.InDeltaSlice(t, samplePredictions(t)[label], predictions(t, "testdata/"+label+"-v2.npz"), 1e-6)
	}
}

// sampleJob names every parameter, so that new defaults leave it the same job.
func sampleJob(t *testing.T, label string, rounds int) coordinator.Job {
	job := jobFor(t, label, rounds)
	for name, value := range map[string]string{"depth": "3", "bins": "16", "row_share": "0.8", "column_share": "1", "patience": "60"} {
		require.NoError(t, job.Params.Set(name, value))
	}
	return job
}

func TestTheFirstCheckpointResumes(t *testing.T) {
	dir, job := t.TempDir(), sampleJob(t, "size", 4)
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/checkpoint-v1")))
	var err error
	job.Checkpoints, err = coordinator.OpenCheckpoints(dir)
	require.NoError(t, err)
	defer job.Checkpoints.Close()

	result, file := train(t, job)
	require.Equal(t, 4, result.ResumedFrom)
	require.InDeltaSlice(t, samplePredictions(t)["size"], predictions(t, save(t, file)), 1e-6)

	job.Params.Rounds = new(12)
	result, _ = train(t, job)
	require.Equal(t, 4, result.ResumedFrom)
	require.Less(t, result.Errors[12], result.Errors[4])
}
