package dataset_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/ml"
)

func read(t *testing.T, path ...string) string {
	t.Helper()
	contents, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(contents)
}

func TestSplitWritesTheStandardShards(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "letters")
	set, err := dataset.Reader{}.Split(t.Context(), dataset.Source{}, dir)
	require.NoError(t, err)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	hash := sha256.New()
	for _, entry := range entries {
		fmt.Fprintf(hash, "%s\n%s", entry.Name(), read(t, dir, entry.Name()))
	}
	// The hash of the files that users of the Python system train on.
	require.Equal(t, "0116bd2cde6cfa176a4e84aed17c53f05341108321528ea65affb857aeca1098", fmt.Sprintf("%x", hash.Sum(nil)))
	require.Equal(t, []int{11, 16, 26}, []int{len(set.Shards), set.Features, set.Classes})
}

func TestSplitThenLoadKeepsTheTable(t *testing.T) {
	contents := customers(90) + ",1.5,,160,no\n"
	source := dataset.Source{Path: write(t, "t.csv", contents), Shards: 3, Seed: 2}
	dir := t.TempDir()
	written, err := dataset.Reader{}.Split(t.Context(), source, dir)
	require.NoError(t, err)
	require.Contains(t, notes(written), "for Go nodes only")

	for _, model := range []ml.Kind{ml.Classic, ml.MLP} {
		source.Model = model
		want, got := load(t, source), load(t, dataset.Source{Path: dir, Model: model})
		require.Equal(t, []string{"no", "sí"}, got.Schema.Labels)
		gotRows := allRows(got)
		for i, row := range allRows(want) {
			require.InDeltaSlice(t, row, gotRows[i], 1e-6)
		}

		wantScanned, _ := scan(t, want.Schema, "größe,city,rate,age,churned\n151,Oslo,0.5,33,sí\n")
		gotScanned, _ := scan(t, got.Schema, "größe,city,rate,age,churned\n151,Oslo,0.5,33,sí\n")
		require.InDeltaSlice(t, wantScanned[0].features, gotScanned[0].features, 1e-12)
		require.Equal(t, "sí", gotScanned[0].label)

		own, _, err := tryScan(got.Schema, filepath.Join(dir, validation), read(t, dir, validation))
		require.NoError(t, err)
		for i, row := range rowsOf(got.Validation.Block) {
			require.InDeltaSlice(t, row, append(own[i].features, float64(own[i].class)), 1e-6)
			require.Equal(t, got.Schema.Labels[own[i].class], own[i].label)
		}
	}
}

func TestSplitOfIntegersIsPlain(t *testing.T) {
	dir := t.TempDir()
	source := dataset.Source{Path: write(t, "t.csv", "y;n;tint\n10;3,0;red\n20;-4;blue\n10;3;red\n"), Label: "y", Validate: write(t, "v.csv", "20,5,red")}
	set, err := dataset.Reader{}.Split(t.Context(), source, dir)
	require.NoError(t, err)
	require.Empty(t, set.Shards[0].NotPlain)
	require.Equal(t, "5,0,1,1\n", read(t, dir, validation))
	loaded := load(t, dataset.Source{Path: dir, Validate: write(t, "v.csv", "tint,n,y\nblue,8,10\n")})
	require.Empty(t, loaded.Shards[0].NotPlain)
	require.Equal(t, [][]float64{{8, 1, 0, 0}}, rowsOf(loaded.Validation.Block))
}

func TestSplitNeverMixesWithOtherShards(t *testing.T) {
	source := dataset.Source{Path: write(t, "t.csv", customers(30))}
	for _, name := range []string{"train_old.csv", "train_letters1.txt", validation, "gaggle-schema.json"} {
		dir := folder(t, name, twoRows)
		_, err := dataset.Reader{}.Split(t.Context(), source, dir)
		require.ErrorContains(t, err, "already holds "+name)
		entries, _ := os.ReadDir(dir)
		require.Len(t, entries, 1)
		require.Equal(t, twoRows, read(t, dir, name))
	}

	dir := folder(t, "README", "mine")
	for range 2 {
		_, err := dataset.Reader{}.Split(t.Context(), source, dir)
		require.NoError(t, err)
	}
	writeIn(t, dir, "gaggle-schema.json", `{"version": 3}`)
	require.ErrorContains(t, loadError(t, dataset.Source{Path: dir}), "gaggle-schema.json: the schema has version 3")
}

// The sample is never written again: it shows that old folders still load.
func TestSplitFolderOfVersion1(t *testing.T) {
	set := load(t, dataset.Source{Path: "testdata/split-v1", Model: ml.Classic})
	rows, _ := scan(t, set.Schema, "tint,size,fruit\ngreen,,pear\n")
	require.Equal(t, []scanned{{[]float64{8, 1, 0}, "pear", 1, true}}, rows)
}

func TestOwnShardsUnderAnotherName(t *testing.T) {
	split := func(contents, label string) (*dataset.Schema, string) {
		dir := t.TempDir()
		set, err := dataset.Reader{}.Split(t.Context(), dataset.Source{Path: write(t, "t.csv", contents), Label: label}, dir)
		require.NoError(t, err)
		return set.Schema, read(t, dir, validation)
	}
	fromOne := table("a,b,y", 30, func(i int) string { return fmt.Sprint(i%11+10, ",", i%7, ",", i%3+1) })
	for contents, label := range map[string]string{
		customers(30): "",
		fromOne:       "",
		table("y,a,b", 30, func(i int) string { return fmt.Sprint(i%3, ",", i%11+10, ",", i%7) }): "y",
		table("a,b,y", 30, func(i int) string { return fmt.Sprint(i%11+10, ",", i%7, ",", i%3) }): "",
	} {
		schema, shard := split(contents, label)
		want, _, err := tryScan(schema, validation, shard)
		require.NoError(t, err)
		got, _ := scan(t, schema, shard)
		require.Equal(t, want, got, contents)
	}

	schema, _ := split(fromOne, "")
	rows, _ := scan(t, schema, "11,2,3\n")
	require.Equal(t, "3", rows[0].label)
	_, _, err := tryScan(schema, "standard input", "11,2,1\n")
	require.ErrorContains(t, err, "could be a shard from 'gaggle split' or rows of the table")
	_, _, err = tryScan(schemaOf(t, fromOne, ""), validation, "11,2,0\n")
	require.ErrorContains(t, err, "the model was not trained on such a folder")
}
