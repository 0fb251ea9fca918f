package treesfamily_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/model"
)

var newRows = [][]string{{"1.5", "a", "0.3"}, {"4.7", "k", ""}, {"", "f", "-1"}, {"99", "unseen", "7"}, {"8", "", "0"}}

func predictions(t *testing.T, path string) (all []float64) {
	m, err := model.Load(path)
	require.NoError(t, err)
	for _, row := range newRows {
		p, err := m.PredictRow(row...)
		require.NoError(t, err)
		if all = append(all, p.Probabilities...); len(m.Labels()) == 0 {
			all = append(all, p.Value)
		}
	}
	return all
}

func save(t *testing.T, file []byte) string {
	path := filepath.Join(t.TempDir(), "model.npz")
	require.NoError(t, os.WriteFile(path, file, 0o600))
	return path
}

func TestTheManualsNumPyAgrees(t *testing.T) {
	python := gaggletest.Python(t, "numpy")
	manual, err := os.ReadFile(filepath.Join(gaggletest.Root(), "docs/trees.md"))
	require.NoError(t, err)
	program := regexp.MustCompile("(?s)```python\n(.*?)```").FindSubmatch(manual)[1]
	const driver = `
import sys
shops = json.loads(np.load(sys.argv[1])["manifest"].tobytes())["schema"]["columns"][1]["values"]
x = [[a or "nan", shops.index(s) if s in shops else "nan", w or "nan"] for a, s, w in json.loads(sys.argv[2])]
print(predict(sys.argv[1], np.array(x, float), [False, True, False]).ravel().tolist())`
	rows, err := json.Marshal(newRows)
	require.NoError(t, err)

	for _, label := range labels {
		_, file := train(t, jobFor(t, label, 8))
		path := save(t, file)
		ran := gaggletest.Run(t, ".", python, "-c", string(program)+driver, path, string(rows))
		var got []float64
		require.NoError(t, json.Unmarshal([]byte(ran.Stdout), &got), ran.Stderr)
		require.InDeltaSlice(t, predictions(t, path), got, 1e-5)
	}
}

func TestAModelOfNoRoundsIsSavedAndLoaded(t *testing.T) {
	_, file := train(t, jobFor(t, "late", 0))
	require.Equal(t, []float64{0.5, 0.5}, predictions(t, save(t, file))[:2])
}

// changed returns a model file in which one array has other values.
func changed[T any](t *testing.T, file []byte, name string, change func([]T) []T) []byte {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	require.NoError(t, err)
	var out bytes.Buffer
	rewritten := zip.NewWriter(&out)
	for _, entry := range archive.File {
		if entry.Name != name+".npy" {
			require.NoError(t, rewritten.Copy(entry))
			continue
		}
		var r io.Reader
		r, err = entry.Open()
		require.NoError(t, err)
		var values []T
		require.NoError(t, npy.Read(r, &values))
		w, err := rewritten.Create(entry.Name)
		require.NoError(t, err)
		require.NoError(t, npy.Write(w, change(values)))
	}
	require.NoError(t, rewritten.Close())
	return out.Bytes()
}

func first[T any](value T) func([]T) []T {
	return func(values []T) []T { return append([]T{value}, values[1:]...) }
}

func TestADamagedModelIsRefused(t *testing.T) {
	_, file := train(t, jobFor(t, "size", 2))
	for i, damaged := range [][]byte{
		changed(t, file, "trees_features", first[int32](3)),
		changed(t, file, "trees_features", first[int32](-1)),
		changed(t, file, "trees_moves", first[byte](200)),
		changed(t, file, "trees_move_counts", first[int32](-1)),
		changed(t, file, "trees_leaf_counts", first[int32](1000)),
		changed(t, file, "trees_values", first[float32](1e30)),
		changed(t, file, "trees_bins", first(1e9)),
		changed(t, file, "trees_start", func(start []float32) []float32 { return start[1:] }),
		changed(t, file, "manifest", func(text []byte) []byte { return bytes.Replace(text, []byte(`"members":2`), []byte(`"members":0`), 1) }),
	} {
		_, err := model.Load(save(t, damaged))
		require.ErrorContains(t, err, "cannot use", i)
	}
}
