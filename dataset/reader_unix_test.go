//go:build unix

package dataset_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/ml"
)

func TestOnlyRegularFilesAreRead(t *testing.T) {
	dir := folder(t, "train1", twoRows, validation, twoRows)
	fifo := filepath.Join(dir, "train2")
	require.NoError(t, syscall.Mkfifo(fifo, 0o644))
	for _, path := range []string{fifo, "/dev/zero"} {
		_, err := dataset.Reader{}.Shard(t.Context(), path)
		require.ErrorContains(t, err, "not a regular file")
		_, err = dataset.Reader{}.Nodes(path)
		require.ErrorContains(t, err, "not a regular file")
		require.ErrorContains(t, loadError(t, dataset.Source{Path: path}), "not a regular file")
	}
	require.ErrorContains(t, loadError(t, dataset.Source{Path: dir}), "train2: it is a pipe or a device")
}

func TestShardThatOnlyTheNodesCanOpen(t *testing.T) {
	dir := folder(t, "train2", twoRows, validation, twoRows)
	require.NoError(t, os.Symlink("elsewhere", filepath.Join(dir, "train1")))
	set := load(t, dataset.Source{Path: dir})
	require.Equal(t, dataset.Shard{Name: "train1", Path: dir + "/train1"}, set.Shards[0])
	require.Contains(t, notes(set), "left to the nodes")
	require.ErrorIs(t, loadError(t, dataset.Source{Path: dir, Model: ml.MLP}), os.ErrNotExist)
}

func TestRootKeepsReadingInside(t *testing.T) {
	top := folder(t, "root/in/train1", twoRows, "root/in/"+validation, twoRows, "root/leaky/"+validation, twoRows,
		"root2/train1", twoRows, "root2/"+validation, twoRows)
	for link, target := range map[string]string{
		"alias": "root", "root/out": "../root2", "root/absolute": top + "/root2", "root/near": "in", "root/leaky/train1": "../../root2/train1",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(top, link)))
	}
	root, err := os.OpenRoot(top + "/alias")
	require.NoError(t, err)
	defer root.Close()
	reader := dataset.Reader{Root: root}
	t.Chdir(top + "/root")

	for _, path := range []string{"in", "./near", "../root/in", top + "/root/in", top + "/alias/in"} {
		set, err := reader.Load(t.Context(), dataset.Source{Path: path})
		require.NoError(t, err, path)
		require.Equal(t, path+"/train1", set.Shards[0].Path)
	}
	for _, path := range []string{"../root2", "in/../../root2", top + "/root2", "out", "absolute", "leaky"} {
		_, err := reader.Load(t.Context(), dataset.Source{Path: path})
		require.Error(t, err, path)
		_, err = reader.Shard(t.Context(), path+"/train1")
		require.Error(t, err, path)
		_, err = reader.Load(t.Context(), dataset.Source{Path: "in", Validate: path + "/train1"})
		require.Error(t, err, path)
		_, err = reader.ListShards(dataset.Source{Path: path})
		require.Equal(t, path == "leaky", err == nil, path)
	}
}
