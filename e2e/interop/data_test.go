//go:build unix

package interop

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// smallCluster has four small shards and one Python node.
func smallCluster(t *testing.T) (rig.Machine, *gaggletest.Process) {
	m := rig.NewMachine(t).WithSmall(4)
	return m, gaggletest.NewPythonPair(t, m.Dir, false).Compute(rig.Port(t), "0")
}

func onNodes(job ...string) []string { return slices.Concat(job, []string{"--nodes", "nodes.txt"}) }

func requireFailure(t *testing.T, job rig.Training, cause string) {
	t.Helper()
	require.Equal(t, 1, job.Wait(), job.Output())
	require.Regexp(t, "gaggle: .*"+cause, job.Output())
}

func TestPythonNodesGetOnlyPlainShards(t *testing.T) {
	t.Parallel()
	const shard = "small/train_letters2.txt"
	m, python := smallCluster(t)
	gopher := m.Node("0", "0")
	job, plain := []string{"small", "--rounds", "3", "--eta", "0.001"}, m.Read(shard)
	want := m.Train(job...).Result().Errors

	for form, text := range map[string]string{
		"a blank line":      strings.Replace(plain, "\n", "\n\n", 1),
		"a blank last line": plain + "\n",
		"a header":          "a,b,c,d,e,f,label\n" + plain,
		"a byte-order mark": "\ufeff" + plain,
		"decimals":          strings.ReplaceAll(plain, ",", ".0,"),
		"semicolons":        strings.ReplaceAll(plain, ",", ";"),
	} {
		m.Write(shard, text)
		m.List(python)
		requireFailure(t, m.Train(onNodes(job...)...), "train_letters2.txt.*Python nodes would misread it")
		m.List(python, gopher)
		require.Equal(t, want, m.Train(onNodes(job...)...).Result().Errors, form)
	}
	require.Zero(t, python.Count(shard))

	m.List(python)
	m.Write(shard, strings.NewReplacer("\n", "\r\n", ",", " , ").Replace(plain))
	require.Equal(t, want, m.Train(onNodes(job...)...).Result().Errors, "line ends and spaces are plain")
}

func TestAnMLPLeavesPythonNodesOut(t *testing.T) {
	t.Parallel()
	m, python := smallCluster(t)
	job := []string{"small", "--model", "mlp", "--hidden", "8", "--rounds", "60", "--epochs", "1"}
	want := m.Train(job...).Result()

	m.List(python)
	requireFailure(t, m.Train(onNodes(job...)...), "Python nodes train only the classic model")

	m.List(python, m.Node("0", "0"))
	rig.RequireSameModel(t, want, m.Train(onNodes(job...)...).Result())

	// So short a job can end before the Python node has said what it is.
	endless := m.Train(append(onNodes(job...), "--rounds", "1000000")...)
	endless.Await(`(?s)Python nodes are left out(?:.*?\nround ){3}`)
	endless.Kill()
	require.Equal(t, 1, endless.Count("Python nodes are left out"))
	require.Zero(t, python.Count(pythonTrained))
}

func TestAShardThatNoPythonNodeHasIsNamed(t *testing.T) {
	t.Parallel()
	m, python := smallCluster(t)
	require.NoError(t, os.Remove(m.Path("small/train_letters3.txt")))
	head := rig.NewMachine(t).WithSmall(4)
	head.List(python)
	job := head.Train(onNodes("small")...)
	requireFailure(t, job, "train_letters3.txt failed on every live node .*"+python.Address()+": the node cannot read")
}

func TestGoNodesNeedNoSharedFolder(t *testing.T) {
	t.Parallel()
	head, stale := rig.NewMachine(t).WithSmall(4), rig.NewMachine(t).WithSmall(4)
	stale.Write("small/train_letters1.txt", stale.Read("small/train_letters2.txt"))
	head.Write("table.csv", "a,b,c,d,e,f,kind\n"+head.Read("small/validate_letters.txt"))
	nodes := map[string]*gaggletest.Process{
		"no files":                     rig.NewMachine(t).Node("0", "0", "--root", "."),
		"other rows under those paths": stale.Node("0", "0"),
		"no room to keep a block":      rig.NewMachine(t).Node("0", "0", "--cache-size", "1"),
	}
	for _, job := range [][]string{
		{"small", "--rounds", "3"},
		{"small", "--rounds", "3", "--model", "mlp", "--hidden", "8"},
		{"table.csv", "--rounds", "3", "--hidden", "8", "--shards", "3"},
	} {
		want := head.Train(job...).Result()
		for has, node := range nodes {
			head.List(node)
			require.Equal(t, want, head.Train(onNodes(job...)...).Result(), "%v on a node with %s", job, has)
		}
	}
}

func TestARestartedNodeGetsItsBlocksAgain(t *testing.T) {
	t.Parallel()
	for _, model := range []string{"classic", "mlp"} {
		run(t, model, func(t *testing.T) {
			head, elsewhere := rig.NewMachine(t).WithSmall(3), rig.NewMachine(t)
			job := []string{"small", "--model", model, "--hidden", "8", "--rounds", "50", "--epochs", "1", "--policy", "1"}
			want := head.Train(job...).Result()

			// The delay keeps the job running until the kill.
			first := elsewhere.Node(rig.Port(t), "1", "--load-delay", "100ms")
			head.List(first)
			training := head.Train(onNodes(job...)...)
			training.AwaitRound(1)
			first.Kill()
			second := elsewhere.Node(first.Port, "0")
			rig.RequireSameModel(t, want, training.Result())
			second.AwaitCount(rig.Trained, 3)
		})
	}
}
