package service

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/jobs"
)

func TestTheJobsCommand(t *testing.T) {
	t.Parallel()
	c := start(t, "--local", "--token", "sesame", "--root", "data", "--max-upload-size", "64KiB")
	run := func(status int, args ...string) gaggletest.Outcome {
		t.Helper()
		outcome := c.jobs(append(args, "--token", "sesame")...)
		require.Equal(t, status, outcome.Status, "%v: %s", args, outcome.Stderr)
		assert.NotRegexp(t, "[\x1b\u009b]", outcome.Stdout+outcome.Stderr)
		return outcome
	}
	const name = "cus\x1b[2J\u009btomers.csv"
	table, err := os.ReadFile(filepath.Join(gaggletest.Root(), "model", "testdata", "customers.csv"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(c.dir, name), table, 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(c.dir, "large.csv"), make([]byte, 4<<20), 0o644))

	assert.Contains(t, c.jobs("list").Stderr, "needs its token")
	assert.Equal(t, "1\n", run(0, "submit", name, "--upload", "--rounds", "3", "--hidden", "8").Stdout)
	var job jobs.Job
	require.NoError(t, json.Unmarshal([]byte(run(0, "wait", "1", "--json").Stdout), &job))
	assert.Equal(t, name, job.Name)
	assert.Len(t, job.Errors, 4)
	assert.Regexp(t, `1 +finished +train +3/3 .* cus\?\[2J\?tomers.csv`, run(0, "list").Stdout)
	assert.Regexp(t, `state +finished`, run(0, "show", "1").Stdout)

	run(0, "model", "1", "--out", "served.npz")
	require.Zero(t, gaggletest.Gaggle(t, c.dir, "train", name, "--rounds", "3", "--hidden", "8", "--out", "here.npz").Status)
	served, err := os.ReadFile(filepath.Join(c.dir, "served.npz"))
	require.NoError(t, err)
	here, err := os.ReadFile(filepath.Join(c.dir, "here.npz"))
	require.NoError(t, err)
	assert.Equal(t, here, served)
	require.NoError(t, os.Truncate(filepath.Join(c.dir, "state", "models", "1.npz"), int64(len(served)/2)))
	assert.Contains(t, run(1, "model", "1").Stderr, "the stored model of job 1 is damaged")
	assert.NoFileExists(t, filepath.Join(c.dir, "model-1.npz"))

	assert.Contains(t, run(1, "submit", name, "--upload", "--label", "nope", "--wait").Stderr, "job 2 failed: cus?[2J?tomers.csv has no column")
	assert.Contains(t, run(1, "wait", "2", "--json").Stdout, `"state":"failed"`)
	assert.Contains(t, run(1, "model", "2").Stderr, "only a finished job has a model")
	assert.NoFileExists(t, filepath.Join(c.dir, "model-2.npz"))
	run(0, "submit", "data", "--follow")
	assert.Contains(t, run(1, "delete", "3").Stderr, "cancel it first")
	run(0, "cancel", "3")
	assert.Contains(t, run(1, "wait", "3").Stderr, "job 3 was cancelled")
	run(0, "delete", "1", "2", "3")
	assert.JSONEq(t, `{"jobs": []}`, run(0, "list", "--json").Stdout)

	assert.Contains(t, run(1, "submit", "large.csv").Stderr, "outside the folder that --root allows")
	assert.Contains(t, run(1, "submit", "large.csv", "--upload").Stderr, "--max-upload-size")
	assert.Contains(t, run(1, "submit", "data", "--upload").Stderr, "is a folder")
	assert.Contains(t, run(1, "show", "9").Stderr, `there is no job "9"`)
	assert.Contains(t, run(2, "submit", "data", "--batch", "8").Stderr, "--batch applies only to the mlp model")
	assert.Contains(t, run(2, "show", "../nodes").Stderr, "not a job's id")
	assert.Contains(t, run(2, "list", "--state", "done").Stderr, "--state must be one of")

	thriftPort := gaggletest.Gaggle(t, c.dir, "jobs", "list", "--server", c.Address())
	assert.Equal(t, 1, thriftPort.Status)
	assert.Contains(t, thriftPort.Stderr, "--http address")
}

func TestAServiceThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	c := start(t)
	for _, want := range []struct {
		status int
		cause  string
		flags  []string
	}{
		{1, "in use by another process", []string{"--http", "0", "--state", "state"}},
		{1, "opening the HTTP port", []string{"--http", c.http, "--state", "other"}},
		{2, "missing.txt", []string{"--http", "0", "--state", "other", "--nodes", "missing.txt"}},
		{2, "needs --token", []string{"--http", "0.0.0.0:0", "--state", "other"}},
		{2, "--http needs --state", []string{"--http", "0"}},
		{2, "--local needs --http", []string{"--local"}},
		{2, "--max-jobs must be above 0", []string{"--http", "0", "--state", "other", "--max-jobs", "0"}},
	} {
		got := gaggletest.Gaggle(t, c.dir, append([]string{"coordinator", "0", "1", "--bind", "127.0.0.1"}, want.flags...)...)
		assert.Equal(t, want.status, got.Status, got.Stderr)
		assert.Contains(t, got.Stderr, want.cause)
	}
	assert.NoDirExists(t, filepath.Join(c.dir, "other"))
}
