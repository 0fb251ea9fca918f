package atomicfile_test

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/base/atomicfile"
)

func TestCheckForetellsWriteAndChangesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.npz")
	require.NoError(t, atomicfile.Check(path))
	require.NoFileExists(t, path)
	require.Error(t, atomicfile.Check(filepath.Join(path, "beneath")))

	require.NoError(t, os.WriteFile(path, []byte("old"), 0o644))
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	checked := atomicfile.Check(path)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "old", string(content))
	written := atomicfile.Write(path, func(io.Writer) error { return nil })
	require.Equal(t, written != nil, checked != nil)
	require.Equal(t, runtime.GOOS == "windows", checked != nil)
}
