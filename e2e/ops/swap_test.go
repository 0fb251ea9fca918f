//go:build unix

package ops

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
)

// newMigration lists four Python nodes, and gives the swaps that take them to Go and one back.
func newMigration(t *testing.T) (s *site, pair *gaggletest.PythonPair, swaps [][]string) {
	s = newSite(t)
	pair = s.usePython()
	s.writeLetters()
	nodes := s.list(",0,python", ",0,python", ",0,python", ",0,python")
	for _, node := range nodes {
		swaps = append(swaps, []string{"swap", node, "go", "--data", "letters"})
	}
	return s, pair, append(swaps, []string{"swap", nodes[1], "python", "--data", "letters"})
}

func assertMigrated(s *site) {
	assert.Regexp(s.t, `^.*,0,go\n.*,0,python\n.*,0,go\n.*,0,go\n$`, s.read("my nodes.txt"))
	assert.Regexp(s.t, `^SERVER.*\n.* go +up .*\n.* python +up .*\n.* go +up .*\n.* go +up .*\n$`, s.mustCluster("status").Stdout)
}

func TestMigrationUnderTheGoCoordinator(t *testing.T) {
	t.Parallel()
	s, _, swaps := newMigration(t)
	s.mustCluster("start")
	nodes, err := dataset.Reader{}.Nodes(s.path("my nodes.txt"))
	require.NoError(t, err)

	// Go nodes would end the job within one swap, so the job is paced from its own
	// loop: a round runs while a node is away, and three once its successor is up.
	var swap *gaggletest.Process
	pace := func(at coordinator.Progress) {
		switch i := at.Round / 4; {
		case i >= len(swaps):
		case at.Round%4 == 1:
			swap = s.clusterInBackground(swaps[i]...)
			swap.Await(swaps[i][1] + " stopped")
		case at.Round%4 == 2:
			require.Zero(t, swap.Wait(), swap.Output())
		}
	}
	cluster := coordinator.New(coordinator.Config{Policy: 2})
	defer cluster.Close()
	result, err := cluster.Train(t.Context(), coordinator.Job{Params: params.Params{Data: s.path("letters")}, Nodes: nodes, Progress: pace})
	require.NoError(t, err)
	assert.Equal(t, standardErrors(t), result.Errors)
	assertMigrated(s)
}

func TestMigrationUnderThePythonCoordinator(t *testing.T) {
	t.Parallel()
	s, pair, swaps := newMigration(t)
	port := quietPort(t)
	s.mustCluster("start", "--coordinator", "python", "--port", port)
	// The job must outlast the swaps, however slow they are.
	pair.Client("127.0.0.1", port, "my nodes.txt", "letters", "1000", "15")

	const log = "run dir/coordinator.log"
	nextRound := func() int { return strings.Count(s.read(log), "Round: ") }
	for _, swap := range swaps {
		s.awaitText(log, fmt.Sprintf("Round: %d\n", nextRound()))
		s.mustCluster(swap...)
	}
	// The node that went back is held by the coordinator, which is no failure.
	returned := swaps[4][1]
	s.awaitText(stem(returned)+".log", `(?s)gaggle compute.*compute_node.py.*training, file`)
	s.mustCluster("start", "--coordinator", "python", "--port", port)
	s.awaitText(log, fmt.Sprintf("Round: %d\n", nextRound()))

	var errors []float64
	for _, line := range regexp.MustCompile(`(?m)^0\.\d+\n`).FindAllString(s.read(log), -1) {
		rate, err := strconv.ParseFloat(strings.TrimSpace(line), 64)
		require.NoError(t, err)
		errors = append(errors, rate)
	}
	require.GreaterOrEqual(t, len(errors), len(swaps))
	want := standardErrors(t)
	if len(errors) >= len(want) {
		want = errorsIn(t, []byte(s.mustRun(gaggletest.Binary(t), "train", "letters", "--json", "--rounds", strconv.Itoa(len(errors)))))
	}
	assert.Equal(t, want[1:1+len(errors)], errors)
	s.mustCluster("stop", "coordinator")
	assertMigrated(s)
}

func TestSwapLetsAGoNodeFinishItsTask(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	node := s.list(",1")[0]
	s.with("GAGGLE_LOAD_DELAY=3s").mustCluster("start")
	listed, err := dataset.Reader{}.Nodes(s.path("my nodes.txt"))
	require.NoError(t, err)
	set, err := dataset.Reader{}.Load(t.Context(), dataset.Source{Model: ml.Classic})
	require.NoError(t, err)

	client := remote.New(listed[0], remote.Config{})
	defer client.Close()
	task := remote.NewTask(family.NewDeltaTask(&classic.Task{Weights: classic.InitialWeights(16, 20, 26), Eta: 1e-4, Epochs: 1}))
	shard := remote.NewShard(set.Shards[0], 0)
	ctx, cancel := context.WithTimeout(t.Context(), gaggletest.Patience)
	defer cancel()
	var delta ml.Delta
	_, err = client.Train(ctx, task, shard, &delta)
	require.NoError(t, err, "sending the shard")
	offer, err := client.Ask(ctx)
	require.NoError(t, err)

	// After a refusal, the task takes the whole delay.
	swap := s.clusterInBackground("swap", node, "go")
	_, err = offer.Train(ctx, task, shard, &delta)
	require.NoError(t, err)
	assert.Zero(t, swap.Wait(), swap.Output())
}

func TestSwapKeepsTheOldNodeIfTheNewOneIsWrong(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.usePython()
	s.writeLetters()
	node := s.list("")[0]
	s.mustCluster("start")
	before, file := s.status(), s.read("my nodes.txt")

	// This interpreter sees other data under the same path.
	require.NoError(t, os.CopyFS(s.path("elsewhere/letters"), os.DirFS(s.path("letters"))))
	require.NoError(t, os.Symlink(s.path("gen-py"), s.path("elsewhere/gen-py")))
	s.write("elsewhere/letters/train_letters3.txt", s.read("letters/train_letters4.txt"))
	astray := s.with("REAL="+gaggletest.Python(t, "sys"), "PYTHON="+s.write("astray", "#!/bin/sh\ncd elsewhere && exec \"$REAL\" \"$@\"\n"))
	failed(t, astray.cluster("swap", node, "python", "--data", "letters"), "train_letters3.txt", "failed the check", node+" is unchanged")
	failed(t, s.with("PYTHON=false").cluster("swap", node, "python"), "ended at once", node+" is unchanged")

	assert.Equal(t, before, s.status())
	assert.Equal(t, file, s.read("my nodes.txt"))
}

func TestSwapRollsBack(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.usePython()
	node := s.list(",0,python")[0]
	s.mustCluster("start")
	file := s.read("my nodes.txt")

	// This gaggle passes its trial, and then misbehaves. The way back needs no PYTHON_NODES.
	faulty := func(when, fault string) *site {
		wrapper := s.write("faulty", fmt.Sprintf("#!/bin/sh\n[ \"$1 $2\" != '%s' ] || { %s; }\nexec \"$REAL\" \"$@\"\n", when, fault))
		return s.with("REAL="+gaggletest.Binary(t), "GAGGLE="+wrapper, "PYTHON_NODES=")
	}
	assertAsBefore := func() {
		rows := s.status()
		assert.Equal(t, map[string]row{node: {"python", "up", rows[node].pid, ""}}, rows)
		assert.Positive(t, rows[node].pid)
		assert.Equal(t, file, s.read("my nodes.txt"))
	}
	failed(t, faulty("compute "+portOf(node), "echo out of order; exit 1").cluster("swap", node, "go"), "    out of order", node+" is python again")
	assertAsBefore()
	failed(t, faulty("nodes set", "exit 1").cluster("swap", node, "go"), node+" is python again")
	assertAsBefore()

	swap := faulty("compute "+portOf(node), "echo hanging; exec sleep 600").asTerminalJob("cluster.sh", "swap", node, "go")
	s.awaitText(stem(node)+".log", "\nhanging\n")
	assert.Equal(t, 130, swap.signalGroup(syscall.SIGINT))
	assertAsBefore()
	assert.Contains(t, s.with("GAGGLE_STOP_TIMEOUT=20").mustCluster("stop").Stderr, node+" stopped")
}

func TestSwapAdoptsANodeStartedByHand(t *testing.T) {
	t.Parallel()
	gaggletest.Program(t, "ps")
	s := newSite(t)
	pair := s.usePython()
	nodes := s.list("", "")
	byHand, bystander := pair.Compute(portOf(nodes[0]), "0"), pair.Compute(portOf(nodes[1]), "0")

	failed(t, s.cluster("swap", nodes[0], "go"), "add --adopt")
	s.mustCluster("swap", nodes[0], "go", "--adopt")
	byHand.Wait()
	rows := s.status()
	assert.Equal(t, row{"go", "up", rows[nodes[0]].pid, ""}, rows[nodes[0]])
	assert.Equal(t, row{"python", "up", 0, "not started from run dir"}, rows[nodes[1]])

	bystander.Kill()
	s.mustCluster("swap", nodes[1], "go")
	s.mustCluster("status")
}
