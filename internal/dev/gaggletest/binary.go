// Package gaggletest starts real gaggle and Python processes for tests.
package gaggletest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

// Patience bounds every wait, so that a hang fails its test with the output so far.
const Patience = 3 * time.Minute

// outputDelay is how long an ended process's output may take to arrive on a busy machine.
const outputDelay = 20 * time.Second

// Root is the checkout's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// One path serves every test package, so the go command links only when the source changed.
var buildOnce = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(Root(), "bin", "test")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	path := filepath.Join(dir, "gaggle")
	build := exec.Command("go", "build", "-o", path, "./cmd/gaggle")
	build.Dir = Root()
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building gaggle: %w\n%s", err, out)
	}
	// The go command caches a test's result by the files that the test looked at.
	_, err := os.Stat(path)
	return path, err
})

// Binary builds gaggle and returns its path.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildOnce()
	require.NoError(t, err)
	return path
}

// Outcome is what a finished command left.
type Outcome struct {
	Stdout, Stderr string
	Status         int
}

// Gaggle runs gaggle to its end in the folder dir.
func Gaggle(t testing.TB, dir string, args ...string) Outcome {
	t.Helper()
	return Run(t, dir, Binary(t), args...)
}

// Run runs a program to its end in the folder dir.
func Run(t testing.TB, dir, program string, args ...string) Outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, &stdout, &stderr, outputDelay
	err := cmd.Run()
	require.NoError(t, ctx.Err(), "%s %v did not end:\n%s", program, args, &stderr)
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(t, err)
	}
	failIfCrashed(t, args, stderr.String())
	return Outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}
