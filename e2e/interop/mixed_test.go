//go:build unix

package interop

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
)

// shortJob is short because the Python coordinator idles for 3 s in each round.
// The error first moves in round 2.
const shortJob = 2

func run(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}

// inBothOrders runs a test against Python programs of either IDL.
func inBothOrders(t *testing.T, name string, test func(t *testing.T, c *cluster, order string)) {
	for _, order := range []string{"vw", "wv"} {
		run(t, name+","+order, func(t *testing.T) { test(t, newCluster(t, order == "wv"), order) })
	}
}

// Under each policy and field order, each client meets each coordinator.
func TestEveryPairingGivesTheStandardErrors(t *testing.T) {
	t.Parallel()
	want := standardErrors(t, shortJob)
	for _, policy := range []string{"1", "2"} {
		inBothOrders(t, "python coordinator,go nodes,policy "+policy, func(t *testing.T, c *cluster, _ string) {
			willing, laden := c.Node("0", "0"), c.Node("0", "1", "--load-delay", "1ms")
			c.List(willing, laden)
			c.startCoordinator(inPython, policy)
			c.requireErrors(c.startClient(inPython, standardJob(shortJob)), want)
			if policy == "1" {
				laden.Await(rig.Trained)
			} else {
				require.Zero(t, laden.Count(rig.Trained))
			}
		})
		inBothOrders(t, "go coordinator,python nodes,policy "+policy, func(_ *testing.T, c *cluster, _ string) {
			c.List(c.pythonNode(), c.pythonNode())
			c.startCoordinator(inGo, policy)
			c.requireErrors(c.startClient(inPython, standardJob(shortJob)), want)
		})
		for _, speaks := range []language{inPython, inGo} {
			inBothOrders(t, string(speaks)+" coordinator,mix,policy "+policy, func(_ *testing.T, c *cluster, _ string) {
				python, gopher := c.startMix(speaks, policy)
				c.requireMixedRun(inGo, standardJob(shortJob), want, python, gopher)
			})
		}
	}
}

func TestAMixRunsTheWholeStandardJob(t *testing.T) {
	t.Parallel()
	inBothOrders(t, "go coordinator", func(t *testing.T, c *cluster, _ string) {
		python, gopher := c.startMix(inGo, "2")
		c.requireMixedRun(inPython, standardJob(25), standardErrors(t, 25), python, gopher)
	})
}

// With d=h=k, V and W have one shape, and the wrong order gives a wrong model without an error.
func TestTheFieldOrderHoldsWhenShapesDoNotTell(t *testing.T) {
	t.Parallel()
	square := job{rounds: shortJob, hidden: 16, classes: 16}
	want := rig.NewMachine(t).WithLetters().Train(square.flags()...).Result().Errors
	require.NotEqual(t, want[0], want[shortJob])

	inBothOrders(t, "go coordinator", func(_ *testing.T, c *cluster, _ string) {
		python, gopher := c.startMix(inGo, "2")
		c.requireMixedRun(inGo, square, want, python, gopher)
	})
	inBothOrders(t, "python coordinator", func(_ *testing.T, c *cluster, order string) {
		python, gopher := c.startMix(inPython, "2", "--field-order", order)
		c.requireMixedRun(inGo, square, want, python, gopher)
		gopher.Await("the shapes do not tell V from W")
	})
}

// The node is the only one, so the job can end only if its successor is used.
func TestAGoNodeTakesAPythonNodesPortInMidJob(t *testing.T) {
	t.Parallel()
	for speaks, rounds := range map[language]int{inPython: shortJob, inGo: 25} {
		inBothOrders(t, string(speaks)+" coordinator", func(t *testing.T, c *cluster, _ string) {
			python := c.pythonNode()
			c.List(python)
			c.startCoordinator(speaks, "2")
			client := c.startClient(inGo, standardJob(rounds))

			if speaks == inPython {
				// It hangs for good if a round begins while its only node's port is closed.
				python.AwaitCount(pythonTrained, 3)
				c.coordinator.Signal(syscall.SIGSTOP)
			} else {
				c.coordinator.Await("round=1 ")
			}
			python.Signal(syscall.SIGTERM)
			python.Wait()
			gopher := c.Node(python.Port, "0")
			c.coordinator.Signal(syscall.SIGCONT)

			c.requireErrors(client, standardErrors(t, rounds))
			gopher.Await(rig.Trained)
		})
	}
}

func TestPolicy1GivesALadenPythonNodeItsShardAndPolicy2DoesNot(t *testing.T) {
	t.Parallel()
	c := newCluster(t, false)
	want := c.WithSmall(1).Train("small", "--rounds", "1").Result()
	laden := c.python.Compute(rig.Port(t), "1")

	c.List(laden, c.Node("0", "0.5"))
	rig.RequireSameModel(t, want, c.Train("small", "--rounds", "1", "--nodes", "nodes.txt", "--policy", "2").Result())
	require.Zero(t, laden.Count(pythonTrained))

	c.List(laden)
	got := c.Train("small", "--rounds", "1", "--nodes", "nodes.txt", "--policy", "1").Result()
	require.Equal(t, want.Errors, got.Errors)
	laden.Await(pythonTrained + "small/train_letters1.txt, laden: True")
}
