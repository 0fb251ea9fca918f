package atomicfile_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/base/atomicfile"
)

func writing(contents string, failure error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, contents)
		return errors.Join(err, failure)
	}
}

func requireContents(t *testing.T, path, want string) {
	t.Helper()
	contents, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, want, string(contents))
}

func TestFailureLeavesTheOldFileAndNothingElse(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "model")
	require.NoError(t, atomicfile.Write(path, writing("old", nil)))
	require.ErrorIs(t, atomicfile.Write(path, writing("new", io.ErrShortWrite)), io.ErrShortWrite)
	requireContents(t, path, "old")
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, entries, 1)

	err = atomicfile.Write(filepath.Join(dir, "absent", "model"), writing("new", nil))
	require.ErrorIs(t, err, os.ErrNotExist)
	require.NotContains(t, err.Error(), ".tmp")
	require.ErrorContains(t, atomicfile.Write(dir, writing("new", nil)), "not a regular file")
}

func TestReplacingKeepsLinkAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	path, link := filepath.Join(t.TempDir(), "key"), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
	require.NoError(t, os.Symlink(path, link))
	require.NoError(t, atomicfile.Write(link, writing("new", nil)))
	requireContents(t, path, "new")
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode().Perm())
}
