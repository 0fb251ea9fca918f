package gaggletest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

// releaseCommit is the release whose programs and files must keep working.
const releaseCommit = "d9e2c08cd9bfc7f3b3c35412307924bfdca59373"

// The source keeps its place from run to run, so that the go command compiles it once,
// and lies outside the checkout, where nothing takes it for today's.
var buildRelease = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(cache, "gaggle-release.lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	dir := filepath.Join(cache, "gaggle-release-"+releaseCommit)
	build := exec.Command("bash", "-euo", "pipefail", "-c", `
		[[ -d $2 ]] || { mkdir -p "$2.part"; git archive "$1" | tar -x -C "$2.part"; mv "$2.part" "$2"; }
		go build -C "$2" -buildvcs=false -o bin/gaggle ./cmd/gaggle`, "bash", releaseCommit, dir)
	build.Dir = Root()
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the release: %w\n%s", err, out)
	}
	return dir, nil
})

// ReleaseRoot is the top folder of the release's source, taken from git history. Only read it.
func ReleaseRoot(t testing.TB) string {
	t.Helper()
	if exec.Command("git", "-C", Root(), "cat-file", "-e", releaseCommit).Run() != nil {
		Lacking(t, "the git history back to the release")
	}
	dir, err := buildRelease()
	require.NoError(t, err)
	return dir
}

// ReleaseBinary builds the released gaggle and returns its path.
func ReleaseBinary(t testing.TB) string {
	t.Helper()
	return filepath.Join(ReleaseRoot(t), "bin", "gaggle")
}
