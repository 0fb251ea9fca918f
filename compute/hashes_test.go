package compute_test

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/compute"
	"github.com/gaggle/gaggle/dataset"
)

func TestHashRowsNamesOnlyShards(t *testing.T) {
	path, outside := writeFile(t, twoFeatures), writeFile(t, twoFeatures)
	root, err := os.OpenRoot(filepath.Dir(path))
	require.NoError(t, err)
	defer root.Close()
	c := start(t, compute.Config{Files: dataset.Reader{Root: root}}).dial()
	ask := func(path string, unlessFile []byte) []byte {
		hash, err := c.HashRows(t.Context(), path, unlessFile)
		require.NoError(t, err)
		return hash
	}
	block, err := dataset.Reader{}.Shard(t.Context(), path)
	require.NoError(t, err)
	rows, _ := formOf(t, block)
	file := sha256.Sum256([]byte(twoFeatures))

	require.Equal(t, rows, ask(path, nil))
	require.Empty(t, ask(path, file[:]), "the same bytes")
	require.Empty(t, ask(path+".missing", nil))
	require.Empty(t, ask(outside, nil))

	require.NoError(t, os.WriteFile(path, []byte("a,b,label\r\n"+twoFeatures), 0o644))
	require.Equal(t, rows, ask(path, file[:]), "the same rows in other bytes")
	require.NoError(t, os.WriteFile(path, []byte("no shard\n"), 0o644))
	require.Empty(t, ask(path, file[:]))
}
