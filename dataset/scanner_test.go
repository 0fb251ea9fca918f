package dataset_test

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/ml"
)

type scanned struct {
	features []float64
	label    string
	class    int
	present  bool
}

// tryScan reads a byte at a time, as a slow pipe would deliver.
func tryScan(schema *dataset.Schema, name, contents string) (rows []scanned, notes string, err error) {
	scanner, err := schema.Scan(iotest.OneByteReader(strings.NewReader(contents)), name)
	if err != nil {
		return nil, "", err
	}
	for scanner.Next() {
		row := scanned{features: append([]float64(nil), scanner.Features()...)}
		row.label, row.class, row.present = scanner.Label()
		rows = append(rows, row)
	}
	return rows, strings.Join(scanner.Notes(), "\n"), scanner.Err()
}

func scan(t *testing.T, schema *dataset.Schema, contents string) ([]scanned, string) {
	t.Helper()
	rows, notes, err := tryScan(schema, "new.csv", contents)
	require.NoError(t, err, contents)
	return rows, notes
}

// schemaOf trains on all of a table.
func schemaOf(t *testing.T, contents, label string) *dataset.Schema {
	path := write(t, "t.csv", contents)
	return load(t, dataset.Source{Path: path, Validate: path, Label: label}).Schema
}

const tints = "id,kind,x,tint\nk1,a,1,red\nk2,b,5,blue\nk3,a,1,red\nk4,b,5,red\n"

func TestScanMatchesColumns(t *testing.T) {
	schema := schemaOf(t, tints, "kind")
	features := []float64{2, 1, 0}
	with, without := scanned{features, "b", 1, true}, scanned{features, "", -1, false}
	for contents, want := range map[string]scanned{
		"id,kind,x,tint\nk9,b,7,blue\n":       with,
		"tint;extra;X ;kind\nblue;1,5;7,0;b":  with,
		"tint,x\nblue,7":                      without,
		"Title\n\nx,kind,tint\n7,,blue\n":     without,
		"x,tint,kind\n7,blue,new\n":           {features, "new", -1, true},
		"k9,b,7,blue":                         with,
		"k9,7,blue\n":                         without,
		"7,blue\n":                            without,
		"x,tint,remark\n7,blue,\"a\r\n,b\"\n": without,
	} {
		rows, _ := scan(t, schema, contents)
		require.Equal(t, []scanned{want}, rows, contents)
	}
	rows, _ := scan(t, schema, "x,tint\n")
	require.Empty(t, rows)
}

func TestScanCountsGaps(t *testing.T) {
	schema := schemaOf(t, tints, "kind")
	rows, notes := scan(t, schema, "x,tint\n,green\nNA,?\n1,pink\n")
	want := [][]float64{{0, 0, 0}, {0, 0.25, 0.75}, {-1, 0, 0}}
	require.Len(t, rows, 3)
	for i, cells := range [][]string{{"", "green"}, {"NA", "?"}, {" 1,0", "pink"}} {
		require.Equal(t, want[i], rows[i].features)
		features := make([]float64, 3)
		require.NoError(t, schema.Encode(cells, features))
		require.Equal(t, want[i], features)
	}
	require.Contains(t, notes, "filled 3 missing cells")
	require.Contains(t, notes, "2 values not seen in training counted as none of the known values: 2 in column 2 “tint” (first “green”)")
	require.ErrorContains(t, schema.Encode([]string{"1,234", "red"}, make([]float64, 3)), "column “x”: “1,234” is not a finite number with one reading")
	require.ErrorContains(t, schema.Encode([]string{"1"}, make([]float64, 3)), "has 1 cell where the model takes 2")
}

func TestScanRefusals(t *testing.T) {
	schema := schemaOf(t, tints, "kind")
	for contents, cause := range map[string]string{
		"x,colour\n1,red\n":         "lacks 1 column that the model needs: “tint”",
		"p,q\n1,red\n":              "lacks 2 columns that the model needs: “x”, “tint”",
		"x,tint,x\n1,red,2\n":       "two columns named “x”",
		"x,tint\n1,red\nbig,red\n":  "new.csv, line 3, column 1 “x”: “big” is not a finite number",
		"big,red\n":                 "new.csv, line 1, column 1: “big” is not a finite number",
		"x,tint\n1e40,red\n":        "too far",
		"x,tint\n1,red\n2\n3,red\n": "line 3: the row has 1 cell",
		"1,2,3,4,red\n":             "has 5 columns where the model's training data had 4",
		"":                          "it has no rows",
	} {
		_, _, err := tryScan(schema, "new.csv", contents)
		require.ErrorContains(t, err, cause, contents)
	}
}

func TestScanForAFolderOfShards(t *testing.T) {
	schema := load(t, dataset.Source{Path: folder(t, "train1", "1,2,3,0\n3,4,5,1\n", validation, "1,2,3,0\n"), Model: ml.Classic}).Schema
	for contents, want := range map[string]scanned{
		"0,1,2,1.0\n":           {[]float64{0, 1, 2}, "1", 1, true},
		"0,1,2":                 {[]float64{0, 1, 2}, "", -1, false},
		"0,1,2,\n":              {[]float64{0, 1, 2}, "", -1, false},
		"0,1,\n":                {[]float64{0, 1, 4}, "", -1, false},
		",0,1,2\n7,0,1,2\n":     {[]float64{0, 1, 2}, "", -1, false},
		",a,b,c,y\n7,0,1,2,1\n": {[]float64{0, 1, 2}, "1", 1, true},
		"0,1,2\n0.5,1,2\n":      {[]float64{0.5, 1, 2}, "", -1, false},
		"a,b,c\n0,1,2\n":        {[]float64{0, 1, 2}, "", -1, false},
		"a,b,c,y\n0,1,2,9\n":    {[]float64{0, 1, 2}, "9", -1, true},
	} {
		rows, _ := scan(t, schema, contents)
		require.Equal(t, []scanned{want}, rows, contents)
	}
}

func TestScanOneColumnOfWords(t *testing.T) {
	schema := schemaOf(t, "tint,y\ndark red,a\nblue,b\ndark red,a\nblue,b\n", "")
	for _, contents := range []string{"dark red\n", "tint\ndark red\n"} {
		rows, _ := scan(t, schema, contents)
		require.Equal(t, []scanned{{[]float64{0, 1}, "", -1, false}}, rows, contents)
	}
	rows, _ := scan(t, schema, "tint\n\"\"\nblue\n\n")
	require.Equal(t, []scanned{{[]float64{0.5, 0.5}, "", -1, false}, {[]float64{1, 0}, "", -1, false}}, rows)
}

func TestScanWordsInAnotherCase(t *testing.T) {
	schema := schemaOf(t, "member,grade,y\nTrue,Na,False\nFalse,ab,True\nTrue,AB,True\nTrue,AB,True\n", "")
	rows, notes := scan(t, schema, "member,grade,y\nTRUE,Ab,FALSE\nfalse,NA,True\n")
	require.Equal(t, []scanned{{[]float64{0, 1, 0, 0, 0}, "False", 0, true}, {[]float64{1, 0, 0.5, 0.25, 0.25}, "True", 1, true}}, rows)
	require.Contains(t, notes, "words such as “TRUE” were matched")
	features := make([]float64, 5)
	require.NoError(t, schema.Encode([]string{"TRUE", "Ab"}, features))
	require.Equal(t, rows[0].features, features)
}

func TestScanSaysWhereItSkippedRows(t *testing.T) {
	rows, notes := scan(t, schemaOf(t, tints, "kind"), "x,tint\n1,red\n,\n2,red\n,\n")
	require.Len(t, rows, 2)
	require.Contains(t, notes, "skipped 2 rows of only separators, from line 3")
}

func TestScanTakesGzipOfAnyExpansion(t *testing.T) {
	const rows = 200
	packed := gzipped("x,tint\n" + strings.Repeat("1,"+strings.Repeat(" ", 1<<16)+"red\n", rows))
	scanner, err := schemaOf(t, tints, "kind").Scan(strings.NewReader(packed), "new.csv.gz")
	require.NoError(t, err)
	for range rows {
		require.True(t, scanner.Next(), scanner.Err())
	}
}
