//go:build compat

package compat

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// manyRounds take most of a minute on a slow node, and a moment without it.
const manyRounds = 200

var long = []string{"--rounds", strconv.Itoa(manyRounds)}

func TestAReleasedModelPredictsTheSame(t *testing.T) {
	t.Parallel()
	forSmallJobs(t, func(t *testing.T, job []string) {
		g := release(t).withData()
		g.train(job, "--rounds", "3")
		rows := map[string]string{"small": "small/validate_letters.txt", "table.csv": "table.csv", "hard.csv": "hard.csv"}[job[0]]
		predict := []string{"predict", "model.npz", rows, "--probabilities"}
		assert.Equal(t, g.run(predict...), g.upgraded().run(predict...))
	})
}

func requireResumed(t *testing.T, report string) {
	t.Helper()
	var job struct {
		Round int `json:"resumed_from_round"`
	}
	require.NoError(t, json.Unmarshal([]byte(report), &job))
	require.Positive(t, job.Round, "it began again")
	require.Less(t, job.Round, manyRounds, "the release was to be stopped half way")
}

func TestAReleasedCheckpointGoesOn(t *testing.T) {
	t.Parallel()
	forSmallJobs(t, func(t *testing.T, job []string) {
		g := release(t).withData()
		want := g.train(job, long...)

		train := slices.Concat([]string{"train", "--checkpoint", "saved"}, job, long)
		g.List(g.slowNode())
		stopped := g.start(slices.Concat(train, []string{"--nodes", "nodes.txt", "--policy", "1"})...)
		g.awaitFile("saved/*.ckpt")
		stopped.Kill()

		requireResumed(t, g.upgraded().run(append(train, "--json", "--out", "resumed.npz")...))
		assert.Equal(t, want, g.Digest("resumed.npz"))
	})
}

func TestAReleasedSweepGoesOn(t *testing.T) {
	t.Parallel()
	forSmallJobs(t, func(t *testing.T, job []string) {
		sweep := append(strings.Fields("sweep --eta 1e-4..1e-2 --max-rounds 9 --out best.npz --nodes nodes.txt --policy 1"), job...)
		// The work done is what tells a sweep that went on from one that began again.
		countTasks := func(g gaggle) int {
			node := release(t).node("--verbose")
			g.List(node)
			g.run(sweep...)
			node.Signal(syscall.SIGTERM)
			require.Zero(t, node.Wait())
			return node.Count("msg=trained")
		}
		whole := release(t).withData()
		all := countTasks(whole)

		g := release(t).withData()
		g.List(g.slowNode())
		stopped := g.start(sweep...)
		stopped.Await(`round [1-9]\d/`)
		g.awaitFile("cache/gaggle/*/sweep-*.json")
		stopped.Kill()

		require.NoError(t, os.CopyFS(g.Path("kept"), os.DirFS(g.Path("cache/gaggle"))))
		left := countTasks(g)
		require.Positive(t, left, "the release was to be stopped half way")
		require.Less(t, left, all, "the release kept no progress")

		require.NoError(t, errors.Join(os.Remove(g.Path("best.npz")), os.Remove(g.Path("best-trials.csv"))))
		require.NoError(t, os.CopyFS(g.Path("cache/gaggle"), os.DirFS(g.Path("kept"))))
		// A classic winner's best round is not its last here. It is trained again from whichever
		// round the background saver happened to catch, which may be any of the 9, on at most 3 shards.
		slack := 0
		if slices.Contains(job, "classic") {
			slack = 8 * 3
		}
		again := countTasks(g.upgraded())
		assert.InDelta(t, left, again, float64(slack), "it did not go on where the release would")
		assert.Less(t, again, all, "it began again")
		assert.Empty(t, g.files("cache/gaggle/*"), "the release's progress was left behind")
		assert.Equal(t, whole.Digest("best.npz"), g.Digest("best.npz"))
		assert.Equal(t, whole.Read("best-trials.csv"), g.Read("best-trials.csv"))
	})
}

func TestAReleasedStateFolderGoesOn(t *testing.T) {
	t.Parallel()
	const finished, sweep, pending = "1", "4", "5"
	running := []string{"2", "3"}
	finishOne := func(s service) { s.submit(smallJobs["classic on a table"], "--rounds", "1", "--wait") }
	fill := func(s service) {
		s.submit(smallJobs["classic on a folder"], long...)
		s.submit(smallJobs["mlp on a hard table"], append([]string{"--upload"}, long...)...)
		submitted := s.call(http.MethodPost, "/api/sweeps",
			`{"parameters": {"data": "small", "epochs": 1}, "ranges": {"eta": "1e-4..1e-2"}, "max_rounds": 27}`)
		require.Equal(t, http.StatusCreated, submitted.status, submitted.body)
		s.submit(smallJobs["mlp on a folder"], "--rounds", "2")
	}
	whole := release(t).withData().service("--local")
	finishOne(whole)
	fill(whole)

	g := release(t).withData()
	stopped := g.service("--max-jobs", "3")
	node := g.slowNode("--join", stopped.Address())
	finishOne(stopped)
	// The other jobs have a node only until they have saved something, or on a busy machine one would end.
	node.Kill()
	fill(stopped)
	node = g.slowNode("--join", stopped.Address())
	for _, id := range running {
		g.awaitFile("state/checkpoints/" + id + "/*.ckpt")
	}
	g.awaitFile("state/checkpoints/" + sweep + "/sweep-*.json")
	node.Kill()
	require.Contains(t, stopped.jobs("show", sweep, "--json"), `"state":"running"`)
	require.Contains(t, stopped.jobs("show", pending, "--json"), `"state":"pending"`)
	record := stopped.jobs("show", finished, "--json")
	stopped.Kill()

	s := g.upgraded().service("--local")
	assert.Empty(t, lost(flatten(t, record), flatten(t, s.jobs("show", finished, "--json"))))
	for _, id := range append([]string{finished, sweep, pending}, running...) {
		assert.Equal(t, whole.model(id), s.model(id), "job %s", id)
	}
	for _, id := range running {
		requireResumed(t, s.jobs("show", id, "--json"))
	}
	assert.Equal(t, "6", s.submit(smallJobs["classic on a folder"]), "ids are never used again")
}
