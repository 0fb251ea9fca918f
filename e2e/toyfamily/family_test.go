package toyfamily

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/compute"
	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/model"
	"github.com/gaggle/gaggle/sweep"
)

// toyJob trains on three clouds of points that overlap a little.
func toyJob(t *testing.T) coordinator.Job {
	random, rows := rand.New(rand.NewPCG(1, 2)), "x,y,cloud\n"
	for i := range 600 {
		rows += fmt.Sprintf("%.3f,%.3f,%c\n", random.NormFloat64()+4*float64(i%3), random.NormFloat64(), 'a'+i%3)
	}
	path := filepath.Join(t.TempDir(), "clouds.csv")
	require.NoError(t, os.WriteFile(path, []byte(rows), 0o600))
	return coordinator.Job{Params: coordinator.Params{Data: path, Model: toyName}, Local: true}
}

func newCoordinator(t *testing.T) *coordinator.Coordinator {
	c := coordinator.New(coordinator.Config{})
	t.Cleanup(c.Close)
	return c
}

func train(t *testing.T, job coordinator.Job) (*coordinator.Result, []byte) {
	t.Helper()
	result, err := newCoordinator(t).Train(t.Context(), job)
	require.NoError(t, err)
	return result, modelFile(t, result)
}

func modelFile(t *testing.T, result *coordinator.Result) []byte {
	t.Helper()
	trained, err := result.Model()
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, trained.Write(&file))
	return file.Bytes()
}

func startNode(t *testing.T) dataset.Node {
	node, err := compute.Listen(compute.Config{Wire: wire.ServerConfig{Bind: "127.0.0.1"}, CacheBytes: 1 << 20})
	require.NoError(t, err)
	var serving sync.WaitGroup
	serving.Go(func() { _ = node.Serve(t.Context()) })
	t.Cleanup(serving.Wait)
	return dataset.Node{Host: "127.0.0.1", Port: node.Port()}
}

func TestItTrainsAndIsSavedAndLoaded(t *testing.T) {
	result, file := train(t, toyJob(t))
	require.Len(t, result.Errors, 7)
	require.Less(t, result.ValidationError(), 0.1)

	path := filepath.Join(t.TempDir(), "toy.npz")
	require.NoError(t, os.WriteFile(path, file, 0o600))
	loaded, err := model.Load(path)
	require.NoError(t, err)
	prediction, err := loaded.Predict(map[string]string{"x": "8.1", "y": "0"})
	require.NoError(t, err)
	require.Equal(t, "c", prediction.Label)
}

func TestNodesGiveTheSameModelWhateverTheyRemember(t *testing.T) {
	job := toyJob(t)
	_, want := train(t, job)

	job.Local, job.Nodes = false, []dataset.Node{startNode(t)}
	_, got := train(t, job)
	require.Equal(t, want, got)
	require.Positive(t, stateFound.Load(), "a node that has the centres is not sent them again")

	forgetful.Store(true)
	defer forgetful.Store(false)
	stateMissed.Store(0)
	job.Nodes = append(job.Nodes, startNode(t))
	_, got = train(t, job)
	require.Equal(t, want, got)
	require.Positive(t, stateMissed.Load())
}

func TestItResumesUnderItsOwnParameters(t *testing.T) {
	job := toyJob(t)
	_, want := train(t, job)
	var err error
	job.Checkpoints, err = coordinator.OpenCheckpoints(t.TempDir())
	require.NoError(t, err)
	defer job.Checkpoints.Close()

	short := job
	short.Params.Rounds = new(2)
	train(t, short)
	result, got := train(t, job)
	require.Equal(t, 2, result.ResumedFrom)
	require.Equal(t, want, got)

	require.NoError(t, job.Params.Set("nudge", "0.5"))
	result, got = train(t, job)
	require.Zero(t, result.ResumedFrom)
	require.NotEqual(t, want, got)
}

func TestItIsSweptOverItsOwnRange(t *testing.T) {
	result, err := sweep.Sweep{Coordinator: newCoordinator(t), Job: toyJob(t), Spec: sweep.Spec{MaxRounds: 9}, Dir: t.TempDir()}.Run(t.Context())
	require.NoError(t, err)
	require.Less(t, result.ValidationError, 0.1)
	best := result.Trials[result.Best-1].Values
	require.Len(t, best, 1)
	require.Equal(t, best["nudge"], fmt.Sprint(nudge.Get(result.Winner.Params.Values())))
}

func TestItsParametersAreThoseOfAnyJob(t *testing.T) {
	const text = `{"model":"toy","rounds":3,"nudge":0.25}`
	var p coordinator.Params
	require.NoError(t, json.Unmarshal([]byte(text), &p))
	encoded, err := json.Marshal(p)
	require.NoError(t, err)
	require.Equal(t, text, string(encoded))

	other := p
	require.NoError(t, other.Set("nudge", "1"))
	require.Equal(t, 0.25, nudge.Get(p.Values()), "a copy is changed alone")
	require.EqualError(t, other.Set("nudge", "2"), `nudge must be a number from 0 to 1, not "2"`)

	other.Model = ml.MLP
	_, err = other.For(param.Table)
	require.EqualError(t, err, "nudge applies only to the toy model, and this job's is mlp")
	p.Epochs = new(1)
	_, err = p.For(param.Table)
	require.EqualError(t, err, "epochs applies only to the classic or mlp model, and this job's is toy")
}
