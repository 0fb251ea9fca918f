package dataset_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/ml"
)

const (
	twoRows    = "1,2,0\n3,4,1\n"
	validation = "validate_letters.txt"
)

func TestFolderListing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run [1]*")
	for _, name := range []string{"train2", "train10", "train_letters1.txt~", "training/train3", "notes", validation} {
		writeIn(t, dir, name, twoRows)
	}
	set := load(t, dataset.Source{Path: dir + "/"})
	require.Equal(t, []string{"train10", "train2", "train_letters1.txt~"}, names(set))
	require.Equal(t, dir+"//train10", set.Shards[0].Path)
	require.Len(t, set.Notes, 1)
	require.Contains(t, set.Notes[0], "train_letters1.txt~ looks like a backup")
	require.Equal(t, []string{"0", "1"}, set.Schema.Labels)
	require.Equal(t, 2, set.Features)
}

func TestFolderSelection(t *testing.T) {
	dir := folder(t, "train1", twoRows, "train2", twoRows, "train3", twoRows, "validate.csv", twoRows)
	day := func(n int) time.Time { return time.Date(2024, 1, n, 0, 0, 0, 0, time.UTC) }
	for n := 1; n <= 3; n++ {
		require.NoError(t, os.Chtimes(fmt.Sprint(dir, "/train", n), day(n), day(n)))
	}
	require.Equal(t, []string{"train2", "train3"}, names(load(t, dataset.Source{Path: dir, Since: day(2)})))
	require.Equal(t, []string{"train1"}, names(load(t, dataset.Source{Path: dir, Until: day(1)})))
	set := load(t, dataset.Source{Path: dir, Only: []string{"train3", "train1"}})
	require.Equal(t, []string{"train1", "train3"}, names(set))
	require.Contains(t, notes(set), "validating on "+dir+"/validate.csv")
	require.ErrorContains(t, loadError(t, dataset.Source{Path: dir, Since: day(4)}), "in the given period")
	require.ErrorIs(t, loadError(t, dataset.Source{Path: dir, Only: []string{"train4"}}), fs.ErrNotExist)
}

func TestFolderFaultsAreNamed(t *testing.T) {
	for cause, files := range map[string][]string{
		"has no shards": {validation, twoRows},
		"the validation file DIR/validate_letters.txt":  {"train1", twoRows},
		"DIR/train2: it has no rows":                    {"train1", twoRows, "train2", "\n", validation, twoRows},
		"DIR/train3: it has no rows":                    {"train3", "a,b,label\n", validation, twoRows},
		"DIR/validate_letters.txt: it has no rows":      {"train1", twoRows, validation, ""},
		"DIR/validate_letters.txt has 1 feature where":  {"train1", twoRows, validation, "1,0\n"},
		"DIR/train0 has 3 features where DIR/train_let": {"train0", "1,2,3,0\n", "train_letters1.txt", twoRows, validation, twoRows},
		"train2 has “b” in column 1 where":              {"train1", "a,b,y\n" + twoRows, "train2", "b,a,y\n" + twoRows, validation, twoRows},
		"train1, line 3, column 2: “x” is not":          {"train1", twoRows + "5,x,1\n", validation, twoRows},
		"train1, line 1, column 2: “x” is not":          {"train1", "5,x,1\n" + twoRows, validation, twoRows},
		"train1, line 1, column 1: “Inf” is not":        {"train1", "Inf,Inf,1\n" + twoRows, validation, twoRows},
		"train1, line 3, column 2: “” is a missing":     {"train1", twoRows + "5,,1\n", validation, twoRows},
		"line 3, column 3: “0.5” is not a whole number": {"train1", twoRows + "5,6,0.5\n", validation, twoRows},
		"train1, line 3: the row has 2 cells where 3":   {"train1", twoRows + "5,6", validation, twoRows},
		"train1, line 1: the row has 2 cells where 3":   {"train1", "5,6\n" + twoRows, validation, twoRows},
		"train1, line 1: the row has 1 cell where 3":    {"train1", "5;6;1\n" + twoRows, validation, twoRows},
		"train1, line 1: a quote is never closed":       {"train1", "\"5,6,1\n" + twoRows, validation, twoRows},
		"train1, line 3: the row has 4 cells where 3":   {"train1", twoRows + "5,6,7,1", validation, twoRows},
		"train1, line 3: a quote is never closed":       {"train1", twoRows + "\"5,6,1\n" + twoRows, validation, twoRows},
		"train1, line 1: “7” is one cell":               {"train1", "7\n8\n", validation, twoRows},
		"train1: its gzip data is cut short":            {"train1", gzipped(twoRows)[:20], validation, twoRows},
		"train1: it is a zip archive":                   {"train1", "PK\x03\x04", validation, twoRows},
	} {
		dir := folder(t, files...)
		require.ErrorContains(t, loadError(t, dataset.Source{Path: dir}), strings.ReplaceAll(cause, "DIR", dir))
	}
	_, err := dataset.Reader{}.Shard(t.Context(), write(t, "train1", ""))
	require.ErrorIs(t, err, dataset.ErrNoRows)
}

func TestClassicLabelsOutsideTheClasses(t *testing.T) {
	set := load(t, dataset.Source{Path: folder(t, "train1", "1,-1\n2,2\n3,2000000000\n", validation, "1,0\n")})
	require.Equal(t, [][]float64{{1, -1}, {2, 2}, {3, 2e9}}, trainingRows(set))
	require.Equal(t, 3, set.Classes)
	require.Equal(t, []string{"0", "1", "2", "3"}, set.Schema.WithClasses(4).Labels)
	require.Equal(t, []string{"0", "1"}, set.Schema.WithClasses(2).Labels)
}

func TestMLPFolderIsStandardisedByItsTrainingRows(t *testing.T) {
	dir := folder(t, "train1", "1,5,10\n", "train2", "3,5,30\n", validation, "102,6,30\n2,5,20\n")
	set := load(t, dataset.Source{Path: dir, Model: ml.MLP})
	require.Equal(t, []string{"10", "30"}, set.Schema.Labels)
	require.Equal(t, [][]float64{{-1, 0, 0}, {1, 0, 1}, {100, 1, 1}, {0, 0, -1}}, allRows(set))
	require.Contains(t, notes(set), "1 row with a label that training never saw")
}

func TestExtendKeepsTheSchema(t *testing.T) {
	dir := folder(t, "train2", twoRows, validation, twoRows)
	source := dataset.Source{Path: dir, Model: ml.MLP}
	set := load(t, source)
	writeIn(t, dir, "train1", "12,3,1\n")
	extended, err := dataset.Reader{}.Extend(t.Context(), set, source, "train1")
	require.NoError(t, err)
	require.Equal(t, []string{"train1", "train2"}, names(extended))
	require.Equal(t, []string{"train2"}, names(set))
	require.Equal(t, [][]float64{{10, 0, 1}}, rowsOf(extended.Shards[0].Block))

	for rows, cause := range map[string]string{"1,2,7\n": "has the label “7”", "1,0\n": "has 1 feature where"} {
		writeIn(t, dir, "train3", rows)
		_, err = dataset.Reader{}.Extend(t.Context(), set, source, "train3")
		require.ErrorContains(t, err, cause)
	}
	_, err = dataset.Reader{}.Extend(t.Context(), set, source, "train2")
	require.ErrorContains(t, err, "already")
}

func plainCases() map[string]bool {
	cases := map[string]bool{}
	for _, f := range rowForms() {
		cases[f.save(twoRows)] = false
	}
	for _, rows := range []string{
		twoRows + "\n", "a,b,c\n" + twoRows, "1,2,0\n\n3,4,1\n", "1,\t2,0\n", "1,2,0\n3,4,1.\n", "1,2e1,0\n",
	} {
		cases[rows] = false
	}
	for _, rows := range []string{
		twoRows, "1,2,0\n3,4,1", "1,2,0\r\n3,4,1\r\n", "1,2,0\r3,4,1\r", "1 , 2 , 0 \n3 , 4 , 1 \n", " -1,+2,007\n", "123456789012345678,2,-5\n",
	} {
		cases[rows] = true
	}
	return cases
}

func TestOnlyPlainShardsAreForPython(t *testing.T) {
	cases := plainCases()
	cases["99999999999999999999,2,0\n"] = false // NumPy takes it, as another number
	for rows, plain := range cases {
		set := load(t, dataset.Source{Path: folder(t, "train1", rows, validation, twoRows)})
		require.Equal(t, plain, set.Shards[0].NotPlain == "", "%q: %s", rows, set.Shards[0].NotPlain)
	}
}

func TestPythonReadsExactlyThePlainShards(t *testing.T) {
	if os.Getenv("PYTHON_NODES") == "" {
		gaggletest.Lacking(t, "$PYTHON_NODES, the folder of the Python nodes")
	}
	const script = `import json, sys, ML
print(json.dumps({p: bool(ML.mlp().init_training_random(p, 2, 2)) for p in sys.argv[1:]}))`
	args, want := []string{"-B", "-c", script}, map[string]bool{}
	for rows, plain := range plainCases() {
		path := write(t, "train1", rows)
		args, want[path] = append(args, path), plain
	}
	outcome := gaggletest.Run(t, os.Getenv("PYTHON_NODES"), gaggletest.Python(t, "numpy"), args...)
	var got map[string]bool
	require.NoError(t, json.Unmarshal([]byte(outcome.Stdout), &got), outcome.Stderr)
	require.Equal(t, want, got)
}
