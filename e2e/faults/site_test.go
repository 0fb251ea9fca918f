//go:build unix

package faults

import (
	"net"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func TestMain(m *testing.M) {
	rig.Overlap()
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: names.dial}
	m.Run()
}

const shards, rounds = 4, 24

// A site is a machine with small shards, for a test that runs beside the others.
type site struct {
	rig.Machine
	t *testing.T
}

func newSite(t *testing.T) site {
	t.Parallel()
	return site{rig.NewMachine(t).WithSmall(shards), t}
}

// pacedNode sleeps before each task, so that a job lasts until a fault hits it, and
// takes no processor time meanwhile. Only policy 1 gives it work.
func (s site) pacedNode(port string, flags ...string) *gaggletest.Process {
	return s.Node(port, "1", append([]string{"--load-delay", "200ms"}, flags...)...)
}

// train runs the site's job in one process, unless the flags say otherwise.
func (s site) train(flags ...string) rig.Training {
	return s.Train(slices.Concat([]string{"small", "--rounds", strconv.Itoa(rounds), "--policy", "1"}, flags)...)
}

func (s site) trainOnNodes(flags ...string) rig.Training {
	return s.train(append([]string{"--nodes", "nodes.txt"}, flags...)...)
}

// requireFaultFree waits for a job, and compares it with the same one in a process of its own.
func (s site) requireFaultFree(job rig.Training, flags ...string) rig.Report {
	s.t.Helper()
	got := job.Result()
	rig.RequireSameModel(s.t, s.train(flags...).Result(), got)
	return got
}

func (s site) requireFailure(job *gaggletest.Process, cause string) {
	s.t.Helper()
	require.Equal(s.t, 1, job.Wait(), job.Output())
	require.Regexp(s.t, "(?m)^gaggle: .*"+cause, job.Output())
}

// client has a coordinator run the site's job.
func (s site) client(coordinator *gaggletest.Process, flags ...string) *gaggletest.Process {
	return s.Start(slices.Concat([]string{
		"train", "small", "--rounds", strconv.Itoa(rounds), "--json", "--nodes", "nodes.txt", "--coordinator", coordinator.Address(),
	}, flags)...)
}

// A caller makes a coordinator's calls one by one.
type caller struct {
	t     *testing.T
	calls *gaggle.GoCoordinatorClient
}

func (s site) call(coordinator *gaggletest.Process) caller {
	conn, err := wire.Dialer{}.Dial(s.t.Context(), coordinator.Address(), false)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	return caller{s.t, gaggle.NewGoCoordinatorClient(conn)}
}

func (c caller) init(nodesFile string) bool {
	accepted, err := c.calls.InitCoordinator(c.t.Context(), nodesFile)
	require.NoError(c.t, err)
	return accepted
}

func (c caller) train(dir string) float64 {
	rate, err := c.calls.Train(c.t.Context(), dir, rounds, 15, 20, 26, 0.0001)
	require.NoError(c.t, err)
	return rate
}

// awaitMoreRounds waits for two rounds, so at least one has begun and ended since the call.
func awaitMoreRounds(job rig.Training) { job.AwaitRound(job.Count("  error ") + 1) }
