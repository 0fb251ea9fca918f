package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/model"
)

func TestAModelIsSavedBesideAFileThatCanNoLongerBeReplaced(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "data"), os.DirFS(filepath.Join(gaggletest.Root(), "sweep", "testdata", "shards"))))
	training := gaggletest.Start(t, dir, gaggletest.Binary(t), "train", "data", "--follow", "--rounds", "1", "--out", "model.npz")
	training.Await("waiting for more shards")
	require.NoError(t, os.Mkdir(filepath.Join(dir, "model.npz"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "data", "_SUCCESS"), nil, 0o644))
	spare := training.Await(`saved the model as (model-\w+\.npz) instead`)[1]
	require.Equal(t, exitFailure, training.Wait())
	_, err := model.Load(filepath.Join(dir, spare))
	require.NoError(t, err)
}
