package autofamily_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/model"
)

// The samples are from this command. Users have such files, so never make them again.
//
//	gaggle train orders.csv --label label --model auto --rounds 4 --ensemble 2 --checkpoint checkpoint-v1 --out model-v2.npz

func requireSamplePredictions(t *testing.T, m *model.Model) {
	t.Helper()
	var confidences []float64
	for _, row := range [][3]string{{"10000000020", "", "a"}, {"10000000030", "0.7", "b"}, {"10000000050", "0.2", "new"}} {
		prediction, err := m.Predict(map[string]string{"time": row[0], "weight": row[1], "shop": row[2]})
		require.NoError(t, err)
		confidences = append(confidences, prediction.Confidence)
	}
	require.InDeltaSlice(t, []float64{0.961584, 0.752980, 0.650919}, confidences, 1e-5)
}

func TestTheFirstModelFileStillOpensWhole(t *testing.T) {
	m, err := model.Load("testdata/model-v2.npz")
	require.NoError(t, err)
	requireSamplePredictions(t, m)

	sample, err := os.ReadFile("testdata/model-v2.npz")
	require.NoError(t, err)
	var written bytes.Buffer
	require.NoError(t, m.Write(&written))
	require.Equal(t, sample, written.Bytes())
}

func TestTheFirstCheckpointStillResumes(t *testing.T) {
	table, err := os.ReadFile("testdata/orders.csv")
	require.NoError(t, err)
	job, folder := jobOn(t, string(table), "rounds", "4"), t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("testdata/checkpoint-v1")))
	job.Checkpoints, err = coordinator.OpenCheckpoints(folder)
	require.NoError(t, err)
	defer job.Checkpoints.Close()

	resumed := train(t, job, 1)
	require.Equal(t, 4, resumed.ResumedFrom)
	requireSamplePredictions(t, resumed.load(t))
}
