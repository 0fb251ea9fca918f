//go:build unix

package faults

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
)

func TestAPortInUseIsNamed(t *testing.T) {
	s := newSite(t)
	port := s.Node("0", "0").Port
	for _, server := range []string{"compute", "coordinator"} {
		s.requireFailure(s.Start(server, port, "1", "--bind", "127.0.0.1"), port+".* in use")
	}
}

func TestASignalStopsTheCoordinatorAndItsJobCleanly(t *testing.T) {
	s := newSite(t)
	s.List(s.pacedNode("0"))
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
		coordinator := s.Coordinator("0", "1")
		require.True(t, s.call(coordinator).init("nodes.txt"), "this connection stays open and idle")
		client := s.client(coordinator)
		coordinator.Await("round=1 ")
		coordinator.Signal(signal)
		require.Zero(t, coordinator.Wait())
		s.requireFailure(client, "answered -1")
		require.Contains(t, coordinator.Output(), "the coordinator is stopping")
	}
}

func TestAClientOfAKilledCoordinatorSaysSo(t *testing.T) {
	s := newSite(t)
	s.List(s.pacedNode("0"))
	coordinator := s.Coordinator(rig.Port(t), "1")
	client := s.client(coordinator)
	coordinator.Await("round=1 ")
	coordinator.Kill()
	s.requireFailure(client, coordinator.Address()+" did not finish the job")
	s.requireFailure(s.client(coordinator), "cannot reach the coordinator at "+coordinator.Address())
}

func TestTwoClientsAtOnceGetTheirOwnAnswersFromTheirOwnNodes(t *testing.T) {
	s := newSite(t)
	shared, own := s.pacedNode("0", "--threads", "4"), s.Node("0", "0")
	coordinator := s.Coordinator("0", "1")
	s.List(shared)
	first := s.client(coordinator)
	coordinator.Await("round=1 ")

	other := []string{"--hidden", "7", "--eta", "0.001", "--rounds", "3"}
	s.List(own)
	second := rig.Answer(t, s.client(coordinator, other...))
	own.Await(rig.Trained)
	s.List(shared, own)
	require.Equal(t, second, rig.Answer(t, s.client(coordinator, other...)))
	own.Kill()

	answer := rig.Answer(t, first)
	require.Equal(t, s.train().Result().ValidationError, answer)
	require.Equal(t, s.train(other...).Result().ValidationError, second)
	require.NotEqual(t, answer, second)
	require.Zero(t, coordinator.Count("node is down"), "the first job keeps the list that it started with")
}

func TestUntidyFilesGiveTheCleanResult(t *testing.T) {
	s := newSite(t)
	want := s.train().Result().ValidationError
	node, coordinator := s.Node("0", "0"), s.Coordinator("0", "2")
	s.Write("nodes.txt", fmt.Sprintf("host,port\r\n# rack 4\r\n\r\n127.0.0.1,%[1]s,0.2\r\n%[2]s\r\n127.0.0.1,%[1]s", node.Port, node.Address()))
	require.NoError(t, os.Mkdir(s.Path("small/training"), 0o755))
	// The name sorts as the old one did, so the sum keeps its order.
	require.NoError(t, os.Rename(s.Path("small/train_letters4.txt"), s.Path("small/train_letters4.txt~")))

	require.Equal(t, want, rig.Answer(t, s.client(coordinator)))
	coordinator.Await(`job started.* nodes=1\n`)
	coordinator.Await(`WARN.*train_letters4\.txt~`)
}
