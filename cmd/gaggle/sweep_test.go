package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/gaggletest"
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
