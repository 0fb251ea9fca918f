//go:build unix

package interop

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// headWithStubs keeps only the first rows of each shard of the letters.
func headWithStubs(t *testing.T, rows int) rig.Machine {
	head := rig.NewMachine(t).WithLetters()
	for i := 1; i <= 11; i++ {
		name := fmt.Sprintf("letters/train_letters%d.txt", i)
		head.Write(name, strings.Join(strings.SplitAfter(head.Read(name), "\n")[:rows], ""))
	}
	return head
}

func TestStubsAtTheCoordinator(t *testing.T) {
	t.Parallel()
	c, head := newCluster(t, false), headWithStubs(t, 5)
	a, b, gopher := c.pythonNode(), c.pythonNode(), c.Node("0", "0")
	job, want := onNodes(standardJob(2).flags()...), standardErrors(t, 2)

	t.Log("Python nodes alone train on their own rows")
	head.List(a, b)
	alone := head.Train(job...)
	require.Equal(t, want, alone.Result().Errors)
	require.Regexp(t, `node 127\S+ for train_letters\d+.txt .*is wrong, or has other rows.*--data-on-nodes`, alone.Output())
	require.NotContains(t, alone.Output(), "left out")
	require.NotContains(t, alone.Output(), `"training_rows":55`, "the stubs' rows are not what it trained on")

	t.Log("a Go node says that it has other rows")
	head.List(gopher)
	sent := head.Train(job...)
	require.NotEqual(t, want, sent.Result().Errors)
	require.Equal(t, 1, sent.Count("has other rows"))
	require.Regexp(t, gopher.Address()+` has other rows in its train_letters\d+.txt.*--data-on-nodes`, sent.Output())

	t.Log("a mix ends, on a Go node's word or on that of two Python nodes")
	endless := onNodes(standardJob(100000).flags()...)
	head.List(a, gopher)
	requireFailure(t, head.Train(endless...), "other rows than this machine .*reports them.*--data-on-nodes")
	head.List(a, b, rig.NewMachine(t).Node("0", "0"))
	requireFailure(t, head.Train(endless...), "other rows than this machine .*agree on.*--data-on-nodes")
}

func TestDataOnNodesGivesTheNumbersOfPython(t *testing.T) {
	t.Parallel()
	c, head := newCluster(t, false), headWithStubs(t, 0)
	python, want := c.pythonNode(), standardErrors(t, 2)

	// Only the Python node has shard 2, and only the Go node has shard 3.
	elsewhere := rig.NewMachine(t).WithLetters()
	require.NoError(t, os.Remove(elsewhere.Path("letters/train_letters2.txt")))
	require.NoError(t, os.Remove(c.Path("letters/train_letters3.txt")))
	gopher := elsewhere.Node("0", "0")
	head.List(python, gopher)
	job := head.Train(append(onNodes(standardJob(2).flags()...), "--data-on-nodes", "--checkpoint", "saved")...)
	require.Equal(t, want, job.Result().Errors)
	require.Regexp(t, "keeps no checkpoints.*"+python.Address(), job.Output())
	require.NotContains(t, job.Output(), "other rows")

	c.speaks, c.coordinator = inGo, head.Coordinator("0", "2", "--data-on-nodes")
	c.requireErrors(c.startClient(inPython, standardJob(2)), want)

	head.List(gopher)
	requireFailure(t, head.Train(append(onNodes("letters"), "--data-on-nodes")...), "train_letters2.txt failed on every live node .*cannot read")
}

func TestDataOnNodesCheckpointsUseTheNodesHashes(t *testing.T) {
	t.Parallel()
	head, a, b := rig.NewMachine(t).WithSmall(3), rig.NewMachine(t).WithSmall(3), rig.NewMachine(t).WithSmall(3)
	want := head.Train("small", "--rounds", "4").Result()
	head.Write("small/train_letters1.txt", "not even a shard\n")
	head.List(a.Node("0", "0"), b.Node("0", "0"))
	train := func(rounds string) rig.Training {
		return head.Train(onNodes("small", "--rounds", rounds, "--data-on-nodes", "--checkpoint", "saved")...)
	}
	train("2").Result()
	resumed := train("4").Result()
	require.Equal(t, 2, resumed.ResumedFrom)
	require.Equal(t, want.Errors, resumed.Errors)

	a.Write("small/train_letters2.txt", a.Read("small/train_letters3.txt"))
	differing := train("4")
	require.Zero(t, differing.Result().ResumedFrom)
	require.Regexp(t, "keeps no checkpoints.*different rows in train_letters2.txt", differing.Output())
	require.NotContains(t, differing.Output(), "no checkpoint fits")

	b.Write("small/train_letters2.txt", b.Read("small/train_letters3.txt"))
	changed := train("4")
	require.Zero(t, changed.Result().ResumedFrom)
	require.Contains(t, changed.Output(), "no checkpoint fits")
}

func TestAReleasedGoNodeServesWithoutHashes(t *testing.T) {
	t.Parallel()
	head, there := rig.NewMachine(t).WithSmall(3), rig.NewMachine(t).WithSmall(3)
	old := gaggletest.Start(t, there.Dir, gaggletest.ReleaseBinary(t), "compute", "0", "0", "--bind", "127.0.0.1")
	head.ListPorts(old.Await(`port=(\d+)`)[1])
	want := head.Train("small").Result()

	sent := head.Train(onNodes("small")...)
	rig.RequireSameModel(t, want, sent.Result())
	require.NotContains(t, sent.Output(), "node 127")

	own := head.Train(onNodes("small", "--data-on-nodes", "--checkpoint", "saved")...)
	require.Equal(t, want.Errors, own.Result().Errors)
	require.Contains(t, own.Output(), "keeps no checkpoints")
}

func TestDataOnNodesIsRefusedWhereItCannotWork(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).WithSmall(2)
	port := rig.Port(t)
	down := "127.0.0.1:" + port
	m.ListPorts(port)
	for command, cause := range map[string]string{
		"train small": "needs --nodes",
		"train small --nodes nodes.txt --coordinator " + down:                "takes the flag when it is started",
		"train small --nodes nodes.txt --model mlp":                          "is for the classic model",
		"train small --nodes nodes.txt --follow":                             "cannot follow",
		"train small/validate_letters.txt --nodes nodes.txt --model classic": "is a table",
		"coordinator 0 2 --http 0 --state state --local":                     "--local has no rows",
	} {
		refused := m.Gaggle(append(strings.Fields(command), "--data-on-nodes")...)
		require.NotZero(t, refused.Status, command)
		require.Contains(t, refused.Stderr, cause)
	}
}

func TestTheSameRowsInOtherBytesAreNotOtherRows(t *testing.T) {
	t.Parallel()
	head, there := rig.NewMachine(t).WithSmall(2), rig.NewMachine(t).WithSmall(2)
	there.Write("small/train_letters1.txt", strings.ReplaceAll(there.Read("small/train_letters1.txt"), "\n", "\r\n"))
	there.Write("small/train_letters2.txt", there.Read("small/train_letters1.txt"))
	head.List(there.Node("0", "0"))
	for _, model := range []string{"classic", "mlp"} {
		job := head.Train(onNodes("small", "--rounds", "2", "--hidden", "8", "--model", model)...)
		job.Result()
		require.Contains(t, job.Output(), "has other rows in its train_letters2.txt", model)
	}
}
