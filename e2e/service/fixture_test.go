package service

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
	"github.com/gaggle/gaggle/internal/front/apiclient"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/jobs"
)

// A cluster is a coordinator that keeps its ports and its state through restarts.
type cluster struct {
	*gaggletest.Process
	t      *testing.T
	dir    string
	flags  []string
	http   string
	client *apiclient.Client
}

// start runs a coordinator in a folder that holds the shard folder "data".
func start(t *testing.T, flags ...string) *cluster {
	return startIn(t, workFolder(t), flags...)
}

func workFolder(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "data"), 0o755))
	for n, name := range []string{"validate_letters.txt", "train_letters1.txt", "train_letters2.txt", "train_letters3.txt"} {
		nodetest.WriteShard(t, filepath.Join(dir, "data", name), 60, 4, 3, uint64(n))
	}
	return dir
}

func startIn(t *testing.T, dir string, flags ...string) *cluster {
	c := &cluster{t: t, dir: dir, flags: flags, http: "0", Process: &gaggletest.Process{Port: "0"}}
	c.restart(dir)
	var err error
	c.client, err = apiclient.New(c.http, "")
	require.NoError(t, err)
	t.Cleanup(c.client.Close)
	return c
}

func (c *cluster) restart(workingFolder string) {
	args := []string{"coordinator", c.Port, "1", "--bind", "127.0.0.1", "--http", c.http, "--state", filepath.Join(c.dir, "state")}
	c.Process = gaggletest.Serve(c.t, workingFolder, slices.Concat(args, c.flags)...)
	c.http = c.Await(`msg=http port=(\d+)`)[1]
}

// node starts a compute node that cannot see the data.
func node(t *testing.T, load string, flags ...string) *gaggletest.Process {
	return gaggletest.Serve(t, t.TempDir(), append([]string{"compute", "0", load, "--bind", "127.0.0.1", "--threads", "1"}, flags...)...)
}

func (c *cluster) join() *gaggletest.Process { return node(c.t, "0", "--join", c.Address()) }

// joinSlowly adds a node whose every task takes a while, so that a job is sure to be caught running.
func (c *cluster) joinSlowly() *gaggletest.Process {
	return node(c.t, "1", "--load-delay", "100ms", "--join", c.Address())
}

func (c *cluster) jobs(args ...string) gaggletest.Outcome {
	c.t.Helper()
	return gaggletest.Gaggle(c.t, c.dir, slices.Concat([]string{"jobs"}, args, []string{"--server", "127.0.0.1:" + c.http})...)
}

func (c *cluster) submit(p params.Params) string {
	c.t.Helper()
	job, err := c.client.Submit(c.t.Context(), p)
	require.NoError(c.t, err)
	return job.ID
}

// await asks from the test's goroutine, so that done may fail the test.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(gaggletest.Patience); !done(); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "still waiting for %s", what)
	}
}

func (c *cluster) awaitJob(id string, wanted func(jobs.Job) bool) (job jobs.Job) {
	c.t.Helper()
	await(c.t, "job "+id, func() bool {
		job, _ = c.client.Get(c.t.Context(), id) // A Thrift caller may not have made it yet.
		require.False(c.t, job.ID != "" && job.State.Ended() && !wanted(job), "job %s is %s: %s", id, job.State, job.Cause)
		return wanted(job)
	})
	return job
}

func is(state jobs.State) func(jobs.Job) bool {
	return func(job jobs.Job) bool { return job.State == state }
}

func (c *cluster) nodes() []coordinator.NodeStatus {
	response, err := http.Get("http://127.0.0.1:" + c.http + "/api/nodes")
	require.NoError(c.t, err)
	defer response.Body.Close()
	var list struct{ Nodes []coordinator.NodeStatus }
	require.NoError(c.t, json.NewDecoder(response.Body).Decode(&list))
	return list.Nodes
}

func (c *cluster) awaitMembers(want ...*gaggletest.Process) {
	c.t.Helper()
	var wanted []string
	for _, process := range want {
		wanted = append(wanted, process.Address())
	}
	slices.Sort(wanted)
	await(c.t, fmt.Sprint("the members ", wanted), func() bool {
		var members []string
		for _, node := range c.nodes() {
			if node.Member {
				members = append(members, node.Address)
			}
		}
		slices.Sort(members)
		return slices.Equal(members, wanted)
	})
}

func (c *cluster) small(rounds int) params.Params {
	return params.Params{Data: filepath.Join(c.dir, "data"), Rounds: &rounds, Epochs: new(2), Hidden: []int{5}, Eta: new(0.001)}
}

// requireAsAlone compares a job's curve and model file with those of a run without a queue or a cluster.
func (c *cluster) requireAsAlone(id string, p params.Params) jobs.Job {
	c.t.Helper()
	alone := coordinator.New(coordinator.Config{})
	defer alone.Close()
	result, err := alone.Train(c.t.Context(), coordinator.Job{Params: p, Local: true})
	require.NoError(c.t, err)
	trained, err := result.Model()
	require.NoError(c.t, err)
	var want bytes.Buffer
	require.NoError(c.t, trained.Write(&want))

	job := c.awaitJob(id, is(jobs.Finished))
	require.Equal(c.t, result.Errors, job.Errors, "job %s", id)
	require.Equal(c.t, want.Bytes(), c.model(id), "job %s", id)
	return job
}

func (c *cluster) model(id string) []byte {
	response, err := http.Get("http://127.0.0.1:" + c.http + "/api/jobs/" + id + "/model")
	require.NoError(c.t, err)
	defer response.Body.Close()
	require.Equal(c.t, http.StatusOK, response.StatusCode)
	var file bytes.Buffer
	_, err = file.ReadFrom(response.Body)
	require.NoError(c.t, err)
	return file.Bytes()
}

func (c *cluster) awaitCheckpoint(id string) {
	c.t.Helper()
	await(c.t, "a checkpoint", func() bool {
		found, err := filepath.Glob(filepath.Join(c.dir, "state", "checkpoints", id, "*.ckpt"))
		require.NoError(c.t, err)
		return len(found) > 0
	})
}

func writeNodes(t *testing.T, path string, nodes ...*gaggletest.Process) {
	text := "# the cluster\n"
	for _, process := range nodes {
		text += "127.0.0.1," + process.Port + "\n"
	}
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}
