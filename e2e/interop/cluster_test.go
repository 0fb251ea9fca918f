//go:build unix

package interop

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func TestMain(m *testing.M) {
	rig.Overlap()
	m.Run()
}

// pythonTrained is in a Python node's log once for each task that it has begun.
const pythonTrained = "training, file: "

type language string

const (
	inGo     language = "go"
	inPython language = "python"
)

// A job is on the letters, with the standard epochs and eta.
type job struct{ rounds, hidden, classes int }

func standardJob(rounds int) job { return job{rounds, 20, 26} }

func (j job) flags() []string {
	return []string{"letters", "--rounds", strconv.Itoa(j.rounds), "--hidden", strconv.Itoa(j.hidden), "--classes", strconv.Itoa(j.classes)}
}

// standardErrors are the Python system's, before the first round and after each one.
func standardErrors(t *testing.T, rounds int) []float64 {
	text, err := os.ReadFile(filepath.Join(gaggletest.Root(), "testdata", "vectors", "standard-job.json"))
	require.NoError(t, err)
	var vectors struct{ Errors []float64 }
	require.NoError(t, json.Unmarshal(text, &vectors))
	return vectors.Errors[:rounds+1]
}

// A cluster has the letters and the Python programs on one machine.
type cluster struct {
	rig.Machine
	t      *testing.T
	python *gaggletest.PythonPair

	coordinator *gaggletest.Process
	speaks      language
}

func newCluster(t *testing.T, swapped bool) *cluster {
	m := rig.NewMachine(t)
	return &cluster{python: gaggletest.NewPythonPair(t, m.Dir, swapped), Machine: m.WithLetters(), t: t}
}

func (c *cluster) pythonNode() *gaggletest.Process { return c.python.Compute(rig.Port(c.t), "0") }

func (c *cluster) startCoordinator(speaks language, policy string) {
	if c.speaks = speaks; speaks == inGo {
		c.coordinator = c.Coordinator("0", policy)
	} else {
		c.coordinator = c.python.Coordinator(rig.Port(c.t), policy)
	}
}

func (c *cluster) startClient(speaks language, j job) *gaggletest.Process {
	if speaks == inGo {
		return c.Start(append([]string{"train", "--json", "--nodes", "nodes.txt", "--coordinator", c.coordinator.Address()}, j.flags()...)...)
	}
	return c.python.Client("127.0.0.1", c.coordinator.Port, "nodes.txt", "letters",
		strconv.Itoa(j.rounds), "15", strconv.Itoa(j.hidden), strconv.Itoa(j.classes), "0.0001")
}

// requireErrors checks the client's answer, and each round in the coordinator's log.
func (c *cluster) requireErrors(client *gaggletest.Process, want []float64) {
	c.t.Helper()
	last := want[len(want)-1]
	require.Equal(c.t, last, rig.Answer(c.t, client))
	if c.speaks == inGo {
		c.coordinator.Await("job finished")
		require.Equal(c.t, want, rig.Numbers(c.t, c.coordinator, `msg=round .*validation_error=(\S+)`))
		return
	}
	// It leaves out the error of the initial weights, and prints the last one twice.
	c.coordinator.Await(`validation:\n.+\n`)
	require.Equal(c.t, append(want[1:len(want):len(want)], last), rig.Numbers(c.t, c.coordinator, `(?m)^(0\.\d+)$`))
}

// startMix starts a node of each language, and a coordinator.
//
// The Python coordinator keeps every delta that it gets. A Go one may drop a
// slow node's, so its files are arranged for a round to need both nodes: only
// the Python node can open shard 2, and only the Go node may have shard 3.
func (c *cluster) startMix(speaks language, policy string, goFlags ...string) (python, gopher *gaggletest.Process) {
	python = c.pythonNode()
	if speaks == inPython {
		gopher = c.Node("0", "0", goFlags...)
		c.List(python, gopher)
		c.startCoordinator(speaks, policy)
		return python, gopher
	}
	gopher = rig.NewMachine(c.t).Node("0", "0", goFlags...)
	head := rig.NewMachine(c.t).WithLetters()
	require.NoError(c.t, os.Remove(head.Path("letters/train_letters2.txt")))
	require.NoError(c.t, os.Symlink("not-mounted", head.Path("letters/train_letters2.txt")))
	head.Write("letters/train_letters3.txt", "\n"+head.Read("letters/train_letters3.txt"))
	head.List(python, gopher)
	c.speaks, c.coordinator = speaks, head.Coordinator("0", policy)
	return python, gopher
}

func (c *cluster) requireMixedRun(client language, j job, want []float64, python, gopher *gaggletest.Process) {
	c.t.Helper()
	c.requireErrors(c.startClient(client, j), want)
	if c.speaks == inPython {
		python.Await(pythonTrained)
		gopher.Await(rig.Trained)
		return
	}
	python.AwaitCount(pythonTrained+"letters/train_letters2.txt", j.rounds)
	gopher.AwaitCount(rig.Trained, j.rounds)
	require.Zero(c.t, python.Count("train_letters3.txt"))
}
