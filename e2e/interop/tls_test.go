//go:build unix

package interop

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
)

func TestTLSAndPlainNodesShareAJob(t *testing.T) {
	t.Parallel()
	c := newCluster(t, false)
	c.WithSmall(6)
	require.Zero(t, c.Gaggle("certs", "tls").Status)
	want := c.Train("small", "--rounds", "40").Result().ValidationError

	// The delay makes the job long enough for every node to get its turn.
	secure := c.Node("0", "1", "--load-delay", "30ms", "--tls", "tls")
	plain, python := c.Node("0", "1", "--load-delay", "30ms"), c.pythonNode()
	mismarked := c.Node("0", "0")
	c.Write("nodes.txt", fmt.Sprintf("127.0.0.1,%s,0,go,tls\n127.0.0.1,%s\n127.0.0.1,%s,0,python\n127.0.0.1,%s,0,go,tls\n",
		secure.Port, plain.Port, python.Port, mismarked.Port))
	coordinator := c.Coordinator("0", "1", "--tls", "tls")

	client := c.python.Client("127.0.0.1", coordinator.Port, "nodes.txt", "small", "40", "15")
	require.Equal(t, want, rig.Answer(t, client))
	// On a busy machine that may not be enough, so a second job goes on until the test ends.
	c.python.Client("127.0.0.1", coordinator.Port, "nodes.txt", "small", "1000000", "15")
	secure.Await(rig.Trained)
	plain.Await(rig.Trained)
	python.Await(pythonTrained)
	coordinator.Await(`node is down" node=` + mismarked.Address() + ` cause="no TLS`)
	require.Zero(t, mismarked.Count(rig.Trained))
}

func TestANodeMarkedTLSIsNotCalledWithoutCertificates(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).WithSmall(2)
	willing := m.Node("0", "0") // It would take a plain call.
	m.Write("nodes.txt", fmt.Sprintf("127.0.0.1,%s,0,go,tls\n", willing.Port))
	requireFailure(t, m.Train(onNodes("small")...), "is marked tls, so it needs --tls")
	require.Zero(t, willing.Count(rig.Trained))
}
