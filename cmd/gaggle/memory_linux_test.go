package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// wideTable is 2 MB whose one-hot columns take 400 MB.
func wideTable(t *testing.T) string {
	random := rand.New(rand.NewPCG(1, 1))
	var table strings.Builder
	for row := range 4001 {
		for column := range 100 {
			if row == 0 {
				fmt.Fprintf(&table, "c%d,", column)
			} else {
				fmt.Fprintf(&table, "v%d,", random.IntN(250))
			}
		}
		table.WriteString([]string{"label", "yes", "no"}[min(row, 1+row%2)] + "\n")
	}
	path := filepath.Join(t.TempDir(), "wide.csv")
	require.NoError(t, os.WriteFile(path, []byte(table.String()), 0o600))
	return path
}

func TestAJobThatCannotRunIsRefusedBeforeItsMemoryIsTaken(t *testing.T) {
	wide := wideTable(t)
	for _, test := range []struct{ limit, args, cause string }{
		{"", "train $1 --hidden 4096 --max-weights 1000000", "the model is too large: it would have"},
		{"", "train $1 --model classic --hidden 4096 --max-weights 1000000", "the model is too large: it would have"},
		{"", "sweep $1 --hidden 256/512 --checkpoint $1.saved", "no trial could train: the model is too large"},
		{"GOMEMLIMIT=200MiB", "train $1 --hidden 8", `needs at least 3\d\d MiB of memory, and this process may use 200 MiB \(set by GOMEMLIMIT\)`},
		{"GOMEMLIMIT=200MiB", "sweep $1 --checkpoint $1.saved", `needs at least 3\d\d MiB`},
		{"GOMEMLIMIT=200MiB", "train --model mlp --hidden 8192,8192 --max-weights 1000000000", `needs at least [\d.]+ .iB`},
		{"ulimit -v 4000000;", "train $1 --hidden 16384 --max-weights 2000000000", `may use 3.8 GiB \(set by ulimit -v\)`},
	} {
		// The trace shows the size of the heap at each collection.
		command := exec.CommandContext(t.Context(), "sh", "-c", "export GODEBUG=gctrace=1; "+test.limit+` "$0" `+test.args, gaggletest.Binary(t), wide)
		output, _ := command.CombinedOutput()
		require.Equal(t, exitFailure, command.ProcessState.ExitCode(), "%s", output)
		require.Regexp(t, test.cause, string(output))
		require.NotRegexp(t, `->\d{3,} MB`, string(output), test.args)
	}
}

func TestASweepCountsItsCopyOfTheRows(t *testing.T) {
	job := gaggletest.Run(t, t.TempDir(), "env", "GOMEMLIMIT=500MiB", gaggletest.Binary(t), "sweep", wideTable(t), "--hidden", "2/3", "--shards", "2")
	require.Equal(t, exitFailure, job.Status)
	require.Regexp(t, `a second copy of the rows needs at least 3\d\d MiB of memory, and this process may use 500 MiB`, job.Stderr)
}

// A real cgroup takes privileges, so the process is shown the files of one, in a mount namespace of its own.
func TestACgroupsLimitIsKnown(t *testing.T) {
	if err := exec.CommandContext(t.Context(), "unshare", "-rm", "mount", "-t", "tmpfs", "none", "/proc").Run(); err != nil {
		t.Skip("this user may not make a mount namespace:", err)
	}
	const script = `mount -t tmpfs none /proc && mkdir /proc/self job && echo $((200 << 20)) >job/memory.max &&
		echo 0::/job >/proc/self/cgroup && echo "1 1 0:1 / $PWD rw - cgroup2 cgroup2 rw" >/proc/self/mountinfo && exec "$0" train "$1" --hidden 8`
	job := gaggletest.Run(t, t.TempDir(), "unshare", "-rm", "sh", "-c", script, gaggletest.Binary(t), wideTable(t))
	require.Equal(t, exitFailure, job.Status)
	require.Regexp(t, `needs at least 3\d\d MiB of memory, and this process may use 200 MiB \(set by the container or cgroup\)`, job.Stderr)
}
