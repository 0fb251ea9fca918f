package service

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/jobs"
)

func TestOnlyACoordinatorWithHTTPTakesJoins(t *testing.T) {
	t.Parallel()
	plain := gaggletest.Serve(t, t.TempDir(), "coordinator", "0", "1", "--bind", "127.0.0.1")
	node(t, "0", "--join", plain.Address()).Await("takes no joins; start it with --http")
}

func TestNodesJoinLeaveDieAndAreShutDown(t *testing.T) {
	t.Parallel()
	c := start(t)
	leaving, dying, staying := c.join(), c.join(), c.join()
	c.awaitMembers(leaving, dying, staying)
	leaving.Signal(syscall.SIGTERM)
	dying.Kill()
	c.awaitMembers(staying)

	done := gaggletest.Gaggle(t, c.dir, "nodes", "shutdown", "--server", "127.0.0.1:"+c.http)
	assert.Zero(t, done.Status, done.Stderr)
	assert.Contains(t, done.Stdout, staying.Address())
	assert.Zero(t, staying.Wait())
}

func TestEditsToTheNodesFileReachARunningJob(t *testing.T) {
	t.Parallel()
	dir, file := workFolder(t), filepath.Join(t.TempDir(), "nodes.txt")
	slow, quick := node(t, "1", "--load-delay", "100ms"), node(t, "0")
	writeNodes(t, file, slow)
	c := startIn(t, dir, "--nodes", file, "--root", "data")
	id := c.submit(c.small(300))
	c.awaitJob(id, func(job jobs.Job) bool { return job.Round > 0 })

	writeNodes(t, file)
	c.awaitJob(id, func(job jobs.Job) bool { return job.WaitingFor == "nodes" })
	writeNodes(t, file, quick)
	c.awaitMembers(quick)
	c.requireAsAlone(id, c.small(300))
}

func TestThriftJobsShareTheQueue(t *testing.T) {
	t.Parallel()
	c := start(t)
	writeNodes(t, filepath.Join(c.dir, "nodes.txt"), node(t, "0"))
	train := func(rounds string) *gaggletest.Process {
		return gaggletest.Start(t, c.dir, gaggletest.Binary(t), "train", "data", "--coordinator", c.Address(), "--nodes", "nodes.txt",
			"--rounds", rounds, "--epochs", "2", "--hidden", "5", "--eta", "0.001")
	}
	advancing := func(job jobs.Job) bool { return job.Round > 0 }

	assert.Zero(t, train("5").Wait())
	assert.Equal(t, "thrift", c.requireAsAlone("1", c.small(5)).Kind)

	caller := train("1000000")
	c.awaitJob("2", advancing)
	assert.Zero(t, c.jobs("cancel", "2").Status)
	assert.Equal(t, 1, caller.Wait())

	caller = train("1000000")
	c.awaitJob("3", advancing)
	caller.Kill()
	assert.Contains(t, c.awaitJob("3", is(jobs.Cancelled)).Cause, "caller has gone")

	caller = train("1000000")
	c.awaitJob("4", advancing)
	c.Signal(syscall.SIGTERM)
	assert.Zero(t, c.Wait())
	assert.Equal(t, 1, caller.Wait())
	c.restart(c.dir)
	assert.Contains(t, c.awaitJob("4", is(jobs.Cancelled)).Cause, "coordinator stopped")
}

func TestAListedPythonNodeWorksAndIsNotHeldWhileIdle(t *testing.T) {
	t.Parallel()
	dir := workFolder(t)
	python := gaggletest.NewPythonPair(t, dir, false).Compute("0", "0")
	writeNodes(t, filepath.Join(dir, "nodes.txt"), python)
	c := startIn(t, dir, "--nodes", "nodes.txt")
	job := c.awaitJob(c.submit(c.small(2)), is(jobs.Finished))
	assert.Equal(t, "python", c.nodes()[0].Kind)

	// It serves one connection at a time, so another coordinator gets an answer only if this one has let go.
	other := gaggletest.Gaggle(t, dir, "train", "data", "--nodes", "nodes.txt", "--rounds", "2", "--epochs", "2", "--hidden", "5", "--eta", "0.001")
	require.Zero(t, other.Status, other.Stderr)
	assert.Equal(t, fmt.Sprintf("validation error %.4g\n", *job.ValidationError), other.Stdout)
}

func TestAPythonClientWaitsItsTurnAndHearsOfACancel(t *testing.T) {
	t.Parallel()
	c := start(t, "--max-jobs", "1")
	python := gaggletest.NewPythonPair(t, c.dir, false)
	writeNodes(t, filepath.Join(c.dir, "nodes.txt"), node(t, "0"))
	call := func() *gaggletest.Process {
		return python.Client("127.0.0.1", c.Port, "nodes.txt", "data", "5", "2", "5", "26", "0.001")
	}
	ahead := c.submit(c.small(1)) // It has no node, so it keeps the only turn.
	cancelled := call()
	c.awaitJob("2", is(jobs.Pending))
	served := call()
	c.awaitJob("3", is(jobs.Pending))

	assert.Zero(t, c.jobs("cancel", "2").Status)
	assert.Equal(t, 1, cancelled.Wait())
	assert.Equal(t, "-1.0\n", cancelled.Output())
	assert.Zero(t, c.jobs("cancel", ahead).Status)
	assert.Zero(t, served.Wait())
	answer, err := strconv.ParseFloat(strings.TrimSpace(served.Output()), 64)
	require.NoError(t, err)
	assert.Equal(t, *c.requireAsAlone("3", c.small(5)).ValidationError, answer)
}
