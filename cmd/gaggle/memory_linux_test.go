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
