//go:build unix

package ops

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/learn/metric"
)

// newSitesRun has a temporary folder of its own, and a gaggle that notes the id of each of its processes.
func newSitesRun(t *testing.T) *site {
	s := newSite(t)
	require.NoError(t, os.Mkdir(s.path("tmp"), 0o755))
	noting := s.write("noting gaggle", "#!/bin/sh\necho $$ >>pids\nexec './the gaggle' \"$@\"\n")
	return s.with("TMPDIR="+s.path("tmp"), "GAGGLE="+noting)
}

func (s *site) makeSites(args ...string) gaggletest.Outcome {
	return gaggletest.Run(s.t, s.dir, "env", s.script("sites.sh", args...)...)
}

func (s *site) assertNothingLeftOf(processes int) {
	s.t.Helper()
	pids := strings.Fields(s.read("pids"))
	assert.Len(s.t, pids, processes)
	for _, text := range pids {
		pid, err := strconv.Atoi(text)
		require.NoError(s.t, err)
		assert.ErrorIs(s.t, syscall.Kill(pid, 0), syscall.ESRCH)
	}
	left, err := os.ReadDir(s.path("tmp"))
	require.NoError(s.t, err)
	assert.Empty(s.t, left)
}

func TestSitesTrainsOnAllTheLetters(t *testing.T) {
	t.Parallel()
	s := newSitesRun(t).with("GAGGLE_TLS=the cluster's")
	var scores metric.Scores
	outcome := succeeded(t, s.makeSites("3", "--rounds", "1", "--hidden", "16", "--ensemble", "1", "--json"))
	require.NoError(t, json.Unmarshal([]byte(outcome.Stdout), &scores))
	require.Len(t, scores.Sites, 3)
	assert.Equal(t, 20_000, scores.TrainingRows+scores.ValidationRows)
	for _, own := range scores.Sites {
		assert.InDelta(t, 20_000/3, own.TrainingRows+own.ValidationRows, 1, own.ID)
		assert.Less(t, *own.Metrics.Error, *scores.Baseline.Error, own.ID)
	}
	s.assertNothingLeftOf(5)
}

func TestSitesStartsNoSiteAfterAMistake(t *testing.T) {
	t.Parallel()
	s := newSitesRun(t)
	assert.Contains(t, succeeded(t, s.makeSites("2", "-h")).Stdout, "Usage: sites.sh")
	for _, count := range []string{"0", "101", "many"} {
		failed(t, s.makeSites(count), "the number of sites is '"+count+"'")
	}
	outcome := s.makeSites("--rounds", "-1")
	assert.Equal(t, 2, outcome.Status)
	assert.Contains(t, outcome.Stderr, "--rounds")
	s.assertNothingLeftOf(2)
}

func TestSitesStopsAllOnASignal(t *testing.T) {
	t.Parallel()
	const endless = "2 --rounds 100000 --hidden 16 --ensemble 1"
	t.Run("Ctrl-C", func(t *testing.T) {
		s := newSitesRun(t)
		run := s.asTerminalJob("sites.sh", strings.Fields(endless)...)
		s.awaitText("pids", `^(\d+\n){4}$`)
		assert.Equal(t, 130, run.signalGroup(syscall.SIGINT))
		s.assertNothingLeftOf(4)
	})
	t.Run("only the script is terminated", func(t *testing.T) {
		s := newSitesRun(t)
		run := gaggletest.Start(t, s.dir, "env", s.script("sites.sh", strings.Fields(endless)...)...)
		run.Await("the table letters is at sites site-1, site-2")
		run.Signal(syscall.SIGTERM)
		assert.Equal(t, 143, run.Wait())
		s.assertNothingLeftOf(4)
	})
}
