package dataset_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
	"github.com/gaggle/gaggle/ml/mlp"
)

func write(t testing.TB, name, contents string) string {
	t.Helper()
	return writeIn(t, t.TempDir(), name, contents)
}

func writeIn(t testing.TB, dir, name, contents string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(contents), 0o644))
	return path
}

// folder makes a folder from names, each followed by its file's contents.
func folder(t testing.TB, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		writeIn(t, dir, files[i], files[i+1])
	}
	return dir
}

func load(t testing.TB, source dataset.Source) *dataset.Set {
	t.Helper()
	set, err := dataset.Reader{}.Load(t.Context(), source)
	require.NoError(t, err)
	return set
}

func loadError(t testing.TB, source dataset.Source) error {
	t.Helper()
	_, err := dataset.Reader{}.Load(t.Context(), source)
	require.Error(t, err)
	return err
}

// rowsOf returns a block's rows, each with its label last.
func rowsOf(block ml.Block) (rows [][]float64) {
	for i := range block.Rows() {
		row := make([]float64, block.Features()+1)
		switch block := block.(type) {
		case *classic.Block:
			row[len(row)-1] = float64(block.Row(i, row[:len(row)-1]))
		case *mlp.Block:
			x, label := block.Row(i)
			for j, value := range x {
				row[j] = float64(value)
			}
			row[len(x)] = float64(label)
		}
		rows = append(rows, row)
	}
	return rows
}

func trainingRows(set *dataset.Set) (rows [][]float64) {
	for _, shard := range set.Shards {
		rows = append(rows, rowsOf(shard.Block)...)
	}
	return rows
}

func allRows(set *dataset.Set) [][]float64 {
	return append(trainingRows(set), rowsOf(set.Validation.Block)...)
}

func classCounts(rows [][]float64) map[int]int {
	counts := map[int]int{}
	for _, row := range rows {
		counts[int(row[len(row)-1])]++
	}
	return counts
}

func names(set *dataset.Set) (names []string) {
	for _, shard := range set.Shards {
		names = append(names, shard.Name)
	}
	return names
}

func notes(set *dataset.Set) string { return strings.Join(set.Notes, "\n") }

func gzipped(contents string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(contents))
	writer.Close()
	return packed.String()
}

func encoded(e encoding.Encoding, contents string) string {
	result, err := e.NewEncoder().String(contents)
	if err != nil {
		panic(err)
	}
	return result
}
