package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func TestSweepPlansWithoutData(t *testing.T) {
	require.JSONEq(t,
		`{"brackets":[{"trials":81,"rounds":1},{"trials":34,"rounds":3},{"trials":15,"rounds":9},{"trials":8,"rounds":27},{"trials":5,"rounds":81}]}`,
		gaggletest.Gaggle(t, t.TempDir(), "sweep", "letters", "--eta", "1e-5..1e-2", "--dry-run", "--json").Stdout)
}

func TestASweepOnAServerEqualsOneHere(t *testing.T) {
	dir := t.TempDir()
	server := gaggletest.Serve(t, dir, "coordinator", "0", "2", "--http", "0", "--state", "state", "--local")
	address := "127.0.0.1:" + server.Await(`msg=http .*?port=(\d+)`)[1]
	search := []string{
		"sweep", filepath.Join(gaggletest.Root(), "model", "testdata", "customers.csv"),
		"--eta", "0.01..1", "--hidden", "4/8,4", "--max-rounds", "9",
	}

	here := gaggletest.Gaggle(t, dir, append(search, "--checkpoint", "saved", "--out", "here.npz")...)
	require.Zero(t, here.Status, here.Stderr)
	require.Regexp(t, `^best of 17 trials: --eta \S+ --hidden \S+ --rounds \d\nheld-out error .*\nvalidation error .*\n$`, here.Stdout)
	there := gaggletest.Gaggle(t, dir, append(search, "--server", address, "--upload", "--out", "there.npz")...)
	require.Equal(t, here.Stdout, there.Stdout, there.Stderr)
	for _, suffix := range []string{".npz", "-trials.csv"} {
		want, err := os.ReadFile(filepath.Join(dir, "here"+suffix))
		require.NoError(t, err)
		got, err := os.ReadFile(filepath.Join(dir, "there"+suffix))
		require.NoError(t, err)
		require.Equal(t, want, got, suffix)
	}

	refused := gaggletest.Gaggle(t, dir, "sweep", "--batch", "8/16", "--server", address)
	require.Equal(t, exitMisuse, refused.Status)
	require.Contains(t, refused.Stderr, "--batch applies only to the mlp model")
}

func TestASweepNeedsNoCacheFolder(t *testing.T) {
	dir, temporary := t.TempDir(), t.TempDir()
	for _, cache := range []string{"", os.DevNull} {
		done := gaggletest.Run(t, dir, "env", "HOME="+cache, "XDG_CACHE_HOME="+cache, "TMPDIR="+temporary, gaggletest.Binary(t),
			"sweep", filepath.Join(gaggletest.Root(), "sweep", "testdata", "shards"), "--max-rounds", "1")
		require.Zero(t, done.Status, done.Stderr)
		require.Contains(t, done.Stderr, "cannot be resumed without --checkpoint")
	}
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestAnMLPWinnerThatStoppedEarlyIsPointedOut(t *testing.T) {
	// Noise of this size makes every error a matter of luck, which seldom favours a finished trial.
	early := 0
	for _, seed := range []string{"1", "2", "3"} {
		done := gaggletest.Gaggle(t, t.TempDir(), "sweep", filepath.Join(gaggletest.Root(), "sweep", "testdata", "shards"), "--checkpoint", "saved",
			"--model", "mlp", "--hidden", "2", "--epochs", "1", "--noise", "9..10", "--max-rounds", "4", "--factor", "2", "--seed", seed)
		require.Zero(t, done.Status, done.Stderr)
		if !strings.Contains(done.Stdout, "--rounds 4\n") {
			early++
			require.Contains(t, done.Stderr, "learning-rate schedule of 4")
		} else {
			require.NotContains(t, done.Stderr, "schedule")
		}
	}
	require.NotZero(t, early)
}
