//go:build unix

package ops

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// newRunSite lists two nodes. The last address that it returns is the coordinator's.
func newRunSite(t *testing.T) (*site, []string) {
	s, port := newSite(t), quietPort(t)
	s.env = append(s.env, "COORDINATOR_PORT="+port)
	t.Cleanup(s.with("GAGGLE_RUN_DIR=run dir/run-" + port).stopAll)
	return s, append(s.list("", ""), "127.0.0.1:"+port)
}

func (s *site) makeRun(args ...string) gaggletest.Outcome {
	return gaggletest.Run(s.t, s.dir, "env", s.script("run.sh", args...)...)
}

func TestShippedNodesFileSuitsPython(t *testing.T) {
	t.Parallel()
	path := filepath.Join(gaggletest.Root(), "compute_nodes.txt")
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Regexp(t, `^(127\.0\.0\.1,\d+\n){4}$`, string(text))
	nodes, err := dataset.Reader{}.StrictNodes(path)
	require.NoError(t, err)
	assert.Len(t, nodes, 4)
}

func TestRunTrainsAndStopsAll(t *testing.T) {
	t.Parallel()
	s, servers := newRunSite(t)
	for range 2 {
		assert.Equal(t, "validation error 0.324\n", succeeded(t, s.makeRun()).Stdout)
		assertClosed(t, servers...)
	}
}

func TestRunHelpStartsNothing(t *testing.T) {
	t.Parallel()
	s, _ := newRunSite(t)
	for _, args := range [][]string{{"--help"}, {"help"}, {"--rounds", "3", "-h"}} {
		assert.Contains(t, succeeded(t, s.makeRun(args...)).Stdout, "Usage: run.sh")
	}
	assert.NoDirExists(t, filepath.Join(s.dir, "letters"))
	assert.NoDirExists(t, filepath.Join(s.dir, "run dir"))
}

func TestRunStopsAllWhenTheJobFails(t *testing.T) {
	t.Parallel()
	s, servers := newRunSite(t)
	failed(t, s.makeRun("--eta", "1e300"), "logs are in")
	assertClosed(t, servers...)
}

func TestRunStopsAllOnASignal(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		signal   syscall.Signal
		starting bool
	}{
		"Ctrl-C in the job":     {signal: syscall.SIGINT},
		"Ctrl-C while starting": {signal: syscall.SIGINT, starting: true},
		"terminated":            {signal: syscall.SIGTERM},
		"terminal closed":       {signal: syscall.SIGHUP},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, servers := newRunSite(t)
			// Refusals keep the job waiting, at no cost to the other tests.
			s.write("my nodes.txt", servers[0]+",1\n"+servers[1]+",1\n")
			run := s.asTerminalJob("run.sh", "--rounds", "100000")
			logs := "run dir/run-" + portOf(servers[2])
			if c.starting {
				s.awaitText(logs+"/127.0.0.1-"+portOf(servers[0])+".log", "compute")
			} else {
				s.awaitText(logs+"/coordinator.log", "job=")
				failed(t, s.makeRun(), "port "+portOf(servers[2])+" is in use by another run")
			}
			assert.Equal(t, 128+int(c.signal), run.signalGroup(c.signal))
			assertClosed(t, servers...)
		})
	}
}

func TestRunLeavesTheUsersClusterAlone(t *testing.T) {
	t.Parallel()
	s, servers := newRunSite(t)
	s.mustCluster("start")
	before := s.status()

	failed(t, s.makeRun(), "port "+portOf(servers[0])+" on 127.0.0.1 is in use")
	assert.Equal(t, before, s.status())
	assertClosed(t, servers[2])
}
