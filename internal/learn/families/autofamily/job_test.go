package autofamily_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/compute"
	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/model"
)

// orders has a number far from zero, one with gaps and a category. label gets what they add up to.
func orders(rows int, label func(sum float64) string) string {
	random, text := rand.New(rand.NewPCG(1, 2)), "time,weight,shop,label\n"
	for range rows {
		time, weight, shop := random.Float64(), random.NormFloat64(), random.IntN(4)
		cell := fmt.Sprintf("%.3f", weight)
		if random.IntN(10) == 0 {
			cell, weight = "", 2
		}
		sum := 3*time + weight + float64(shop%2) + 0.2*random.NormFloat64()
		text += fmt.Sprintf("%.2f,%s,%c,%s\n", 1e10+100*time, cell, 'a'+shop, label(sum))
	}
	return text
}

func price(sum float64) string { return fmt.Sprintf("%.1f", 5000+100*sum) }

func size(sum float64) string {
	return []string{"small", "medium", "large"}[int(min(max(sum/1.5, 0), 2))]
}

// jobOn takes pairs of a parameter's name and its value.
func jobOn(t *testing.T, table string, settings ...string) coordinator.Job {
	path := filepath.Join(t.TempDir(), "table.csv")
	require.NoError(t, os.WriteFile(path, []byte(table), 0o600))
	job := coordinator.Job{Params: coordinator.Params{Data: path, Model: "auto"}, Local: true}
	settings = append([]string{"label", "label", "rounds", "2", "ensemble", "2"}, settings...)
	for i := 0; i < len(settings); i += 2 {
		require.NoError(t, job.Params.Set(settings[i], settings[i+1]))
	}
	return job
}

type trained struct {
	*coordinator.Result
	file []byte
	log  string
}

func train(t *testing.T, job coordinator.Job, threads int) trained {
	t.Helper()
	c := coordinator.New(coordinator.Config{Workers: ml.NewWorkers(threads)})
	defer c.Close()
	var log, file bytes.Buffer
	job.Log = slog.New(slog.NewTextHandler(&log, nil))
	result, err := c.Train(t.Context(), job)
	require.NoError(t, err)
	m, err := result.Model()
	require.NoError(t, err)
	require.NoError(t, m.Write(&file))
	return trained{result, file.Bytes(), log.String()}
}

func (m trained) load(t *testing.T) *model.Model {
	path := filepath.Join(t.TempDir(), "model.npz")
	require.NoError(t, os.WriteFile(path, m.file, 0o600))
	loaded, err := model.Load(path)
	require.NoError(t, err)
	return loaded
}

func (m trained) metrics(t *testing.T) map[string]float64 {
	text, err := json.Marshal(m.Scores)
	require.NoError(t, err)
	var scores struct{ Metrics map[string]float64 }
	require.NoError(t, json.Unmarshal(text, &scores))
	return scores.Metrics
}

func startNode(t *testing.T) dataset.Node {
	node, err := compute.Listen(compute.Config{Wire: wire.ServerConfig{Bind: "127.0.0.1"}, CacheBytes: 1 << 24})
	require.NoError(t, err)
	var serving sync.WaitGroup
	serving.Go(func() { _ = node.Serve(t.Context()) })
	t.Cleanup(serving.Wait)
	return dataset.Node{Host: "127.0.0.1", Port: node.Port()}
}

var largeOrder = map[string]string{"time": "10000000090", "weight": "", "shop": "b"}

func TestItLearnsClassesAndSaysWhatItCombined(t *testing.T) {
	m := train(t, jobOn(t, orders(600, size)), 2)
	require.Less(t, m.ValidationError(), 0.17)
	require.InDelta(t, m.ValidationError(), m.metrics(t)["error"], 1e-12, "progress and the saved weights must agree")
	require.Regexp(t, `combined 2 sets of trees and 2 networks, weighted 0\.\d\d and 0\.\d\d; on \d+ rows held out .* log loss 0\.\d+, a network 0\.\d+`, m.log)
	prediction, err := m.load(t).Predict(largeOrder)
	require.NoError(t, err)
	require.Equal(t, "large", prediction.Label)
}

func TestItLearnsNumbers(t *testing.T) {
	m := train(t, jobOn(t, orders(600, price)), 2)
	require.Less(t, m.ValidationError(), 27.0, "the noise alone gives 20")
	require.InDelta(t, m.ValidationError(), m.metrics(t)["rmse"], 1e-3)
	require.Contains(t, m.log, "a set of trees has RMSE")
	prediction, err := m.load(t).Predict(largeOrder)
	require.NoError(t, err)
	require.InDelta(t, 5570, prediction.Value, 80)
}

func TestThreadsAndNodesDoNotChangeTheModel(t *testing.T) {
	// The shards are fewer than the networks, and then more.
	for _, shards := range []string{"2", "4"} {
		job := jobOn(t, orders(300, price), "shards", shards, "ensemble", "3", "rounds", "1")
		want := train(t, job, 1)
		require.Less(t, want.ValidationError(), 60.0)
		require.Equal(t, want.file, train(t, job, 3).file)
		// The trees' thousands of calls are too slow to make for both.
		if shards == "2" {
			job.Local, job.Nodes = false, []dataset.Node{startNode(t), startNode(t)}
			require.Equal(t, want.file, train(t, job, 1).file)
		}
	}
}

func TestAStoppedJobResumesToTheSameBytes(t *testing.T) {
	job := jobOn(t, orders(300, size), "rounds", "4")
	want := train(t, job, 2)
	var err error
	job.Checkpoints, err = coordinator.OpenCheckpoints(t.TempDir())
	require.NoError(t, err)
	defer job.Checkpoints.Close()

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	stopped := job
	stopped.Progress = func(at coordinator.Progress) {
		if at.Round == 2 {
			stop()
		}
	}
	c := coordinator.New(coordinator.Config{})
	defer c.Close()
	_, err = c.Train(ctx, stopped)
	require.ErrorIs(t, err, context.Canceled)

	for _, from := range []int{2, 4} {
		got := train(t, job, 2)
		require.Equal(t, from, got.ResumedFrom)
		require.Equal(t, want.file, got.file)
		require.Equal(t, want.Errors, got.Errors)
	}
}

func TestAFewRowsRepeatedAreAllTrainedOn(t *testing.T) {
	for copies, said := range map[int]string{9: "with equal weights", 50: "held out from training"} {
		m := train(t, jobOn(t, "a,b,label\n"+strings.Repeat("0,0,no\n0,1,yes\n1,0,yes\n1,1,no\n", copies), "holdout", "0"), 2)
		require.Zero(t, m.ValidationError())
		require.Contains(t, m.log, said)
	}
}

func TestNoiseIsNotLearnt(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	m := train(t, jobOn(t, orders(800, func(float64) string { return fmt.Sprint(random.IntN(5) == 0) }), "rounds", "4"), 2)
	require.InDelta(t, -0.2*math.Log(0.2)-0.8*math.Log(0.8), m.metrics(t)["log_loss"], 0.09)
}

func TestAModelOfNoRoundsIsSavedAndLoaded(t *testing.T) {
	prediction, err := train(t, jobOn(t, orders(100, size), "rounds", "0"), 1).load(t).Predict(largeOrder)
	require.NoError(t, err)
	require.InDelta(t, 1.0/3, prediction.Confidence, 1e-6)
}
