package treesfamily_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/compute"
	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/sweep"
)

// labels name the three tasks that [rowsFor] can set.
var labels = []string{"price", "late", "size"}

// rowsFor makes a table whose label depends on a number, on a category, and on whether a cell is missing.
func rowsFor(label string) (header string, rows []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1200 {
		age, shop, weight := random.Float64()*10, random.IntN(12), fmt.Sprintf("%.2f", random.NormFloat64())
		price := math.Sin(age) + float64(shop%3) + random.NormFloat64()/10
		if random.IntN(5) == 0 {
			weight, price = "", price+1
		}
		cell := map[string]string{"price": fmt.Sprintf("%.3f", 1e9+price), "late": fmt.Sprint(price > 1), "size": string("SML"[min(max(int(price), 0), 2)])}[label]
		rows = append(rows, fmt.Sprintf("%.3f,%c,%s,%s", age, 'a'+shop, weight, cell))
	}
	return "age,shop,weight," + label, rows
}

func writeTable(t *testing.T, header string, rows []string) string {
	path := filepath.Join(t.TempDir(), "table.csv")
	require.NoError(t, os.WriteFile(path, []byte(header+"\n"+strings.Join(rows, "\n")+"\n"), 0o600))
	return path
}

func jobFor(t *testing.T, label string, rounds int) coordinator.Job {
	header, rows := rowsFor(label)
	return coordinator.Job{Local: true, Params: coordinator.Params{
		Data: writeTable(t, header, rows), Label: label, Model: "trees", Rounds: &rounds, Eta: new(0.3), Ensemble: 2,
	}}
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
	trained, err := result.Model()
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, trained.Write(&file))
	return result, file.Bytes()
}

func startNode(t *testing.T) dataset.Node {
	node, err := compute.Listen(compute.Config{Wire: wire.ServerConfig{Bind: "127.0.0.1"}, CacheBytes: 1 << 20})
	require.NoError(t, err)
	var serving sync.WaitGroup
	serving.Go(func() { _ = node.Serve(t.Context()) })
	t.Cleanup(serving.Wait)
	return dataset.Node{Host: "127.0.0.1", Port: node.Port()}
}

func TestItLearnsNumbersAndClasses(t *testing.T) {
	for label, most := range map[string]float64{"price": 0.2, "late": 0.08, "size": 0.16} {
		result, _ := train(t, jobFor(t, label, 40))
		require.Less(t, result.ValidationError(), most, label)
		require.Greater(t, result.Errors[0], 3*most, label)
	}
}

func TestTheModelFileIsTheSameOnNodesInShardsAndInAnyOrder(t *testing.T) {
	nodes := []dataset.Node{startNode(t), startNode(t)}
	for _, label := range labels {
		job := jobFor(t, label, 5)
		_, want := train(t, job)

		header, rows := rowsFor(label)
		slices.Reverse(rows)
		job.Params.Data, job.Params.Shards, job.Local, job.Nodes = writeTable(t, header, rows), 3, false, nodes
		_, got := train(t, job)
		require.True(t, bytes.Equal(want, got), label)
	}
}

func TestTheModelFileIsTheSameWithoutVectorKernels(t *testing.T) {
	for _, label := range labels {
		job, dir := jobFor(t, label, 20), t.TempDir()
		_, want := train(t, job)
		ran := gaggletest.Run(t, dir, "env", "GAGGLE_KERNEL=go", gaggletest.Binary(t), "train", job.Params.Data,
			"--label", label, "--model", "trees", "--rounds", "20", "--eta", "0.3", "--ensemble", "2", "--out", "model.npz")
		require.Zero(t, ran.Status, ran.Stderr)
		got, err := os.ReadFile(filepath.Join(dir, "model.npz"))
		require.NoError(t, err)
		require.True(t, bytes.Equal(want, got), label)
	}
}

func TestItResumesToTheSameBytes(t *testing.T) {
	job := jobFor(t, "late", 200)
	require.NoError(t, job.Params.Set("patience", "3"))
	whole, want := train(t, job)
	require.Less(t, whole.Round, 200)

	var err error
	job.Checkpoints, err = coordinator.OpenCheckpoints(t.TempDir())
	require.NoError(t, err)
	defer job.Checkpoints.Close()
	short := job
	short.Params.Rounds = new(4)
	train(t, short)
	for _, from := range []int{4, whole.Round} {
		result, got := train(t, job)
		require.Equal(t, from, result.ResumedFrom)
		require.Equal(t, whole.Errors, result.Errors)
		require.True(t, bytes.Equal(want, got))
	}
}

func TestProgressCountsTowardsWhereTheTreesWillStop(t *testing.T) {
	job := jobFor(t, "late", 2000)
	require.NoError(t, job.Params.Set("patience", "20"))
	var totals []int
	job.Progress = func(at coordinator.Progress) { totals = append(totals, at.Rounds) }
	result, _ := train(t, job)
	for round := result.Round / 2; round < result.Round; round++ {
		require.Greater(t, totals[round], round)
		require.Less(t, totals[round], 3*result.Round)
	}
	require.Equal(t, result.Round, totals[result.Round])
}

func TestItSaysWhenAColumnHasTooManyCategories(t *testing.T) {
	var rows []string
	for i := range 1500 {
		rows = append(rows, fmt.Sprintf("few%d,many%d,%t", i%254, i%255, i%2 == 0))
	}
	var log bytes.Buffer
	job := jobFor(t, "late", 0)
	job.Params.Data, job.Log = writeTable(t, "a,b,late", rows), slog.New(slog.NewTextHandler(&log, nil))
	train(t, job)
	require.Contains(t, log.String(), "column 2 has 255 categories")
	require.NotContains(t, log.String(), "column 1 has")
}

func TestItIsSweptOverItsOwnRanges(t *testing.T) {
	job := jobFor(t, "price", 9)
	job.Params.Rounds, job.Params.Eta = nil, nil
	result, err := sweep.Sweep{Coordinator: newCoordinator(t), Job: job, Spec: sweep.Spec{MaxRounds: 9}, Dir: t.TempDir()}.Run(t.Context())
	require.NoError(t, err)
	require.Len(t, result.Trials[result.Best-1].Values, 4)
	require.Less(t, result.ValidationError, 0.5)
}

func TestSettingsThatDoNotSuitAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"model":"trees","eta":1.5}`:                "eta must be above 0 and at most 1",
		`{"model":"trees","data":"x","follow":true}`: "follow does not suit the trees model",
	} {
		var p coordinator.Params
		require.NoError(t, json.Unmarshal([]byte(text), &p))
		_, err := p.For(param.Folder)
		require.ErrorContains(t, err, want)
	}
}
