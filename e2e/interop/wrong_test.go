//go:build unix

package interop

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
)

func TestAWrongNodeIsNamedAndItsNeighbourIsNot(t *testing.T) {
	t.Parallel()
	for _, behaviour := range []nodetest.Behaviour{nodetest.Zeros, nodetest.Huge, nodetest.WrongNumbers} {
		run(t, string(behaviour), func(t *testing.T) {
			m, python := smallCluster(t)
			job := []string{"small", "--rounds", "40", "--eta", "0.001", "--policy", "1"}
			want := m.Train(job...).Result().Errors
			wrong := nodetest.Start(t, nodetest.Config{Dir: m.Dir, Serial: true, Script: nodetest.Always(behaviour)})
			// The delay keeps the Go node from finishing the job before the other has answered.
			for _, healthy := range []string{python.Port, m.Node("0", "1", "--load-delay", "10ms").Port} {
				m.ListPorts(wrong.Port(), healthy)
				training := m.Train(onNodes(job...)...)
				require.Equal(t, want, training.Result().Errors)

				// On a busy machine even that job can end before the wrong node is found out.
				endless := m.Train(append(onNodes(job...), "--rounds", "1000000")...)
				endless.Await(wrong.Address() + ` for train_letters\d.txt .*is wrong, or has other rows.*--data-on-nodes`)
				endless.Await(wrong.Address() + " is left out")
				endless.Kill()
				require.NotContains(t, training.Output()+endless.Output(), "node 127.0.0.1:"+healthy)
			}
		})
	}
}

func TestANodeThatGoesWrongLaterStandsOut(t *testing.T) {
	t.Parallel()
	m, python := smallCluster(t)
	job := []string{"small", "--rounds", "100", "--eta", "0.001"}
	wrong := nodetest.Start(t, nodetest.Config{Dir: m.Dir, Serial: true, Script: func(call nodetest.Call) nodetest.Behaviour {
		if call.Number < 30 {
			return nodetest.Correct
		}
		return nodetest.Zeros
	}})
	want := m.Train(job...).Result().Errors
	m.ListPorts(wrong.Port(), python.Port)
	training := m.Train(onNodes(job...)...)
	require.Equal(t, want, training.Result().Errors)
	require.Contains(t, training.Output(), wrong.Address()+" is left out")
}

func TestAnotherKernelIsNotWrong(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).WithSmall(4)
	node := gaggletest.Start(t, m.Dir, "env", "GAGGLE_KERNEL=go", gaggletest.Binary(t), "compute", "0", "0", "--bind", "127.0.0.1")
	m.ListPorts(node.Await(`port=(\d+)`)[1])
	for _, job := range [][]string{
		{"small", "--rounds", "3"},
		{"small", "--rounds", "3", "--eta", "0.005", "--epochs", "200"},
		{"small", "--rounds", "3", "--eta", "1e-18"},
		{"small", "--rounds", "3", "--model", "mlp", "--hidden", "32", "--epochs", "100"},
	} {
		training := m.Train(onNodes(job...)...)
		training.Result()
		require.NotContains(t, training.Output(), "node 127", job)
	}
}
