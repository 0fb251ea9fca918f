package dataset_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
)

func TestFilesThatAreNotOneTableAreRefusedByName(t *testing.T) {
	rows := strings.Repeat("1.5,2,yes\n3.5,4,no\n", 20)
	for _, test := range []struct{ first, second, cause string }{
		{"a,b,y\n" + rows, "a,c,y\n1,2,no\n", "second lacks the column “b” that "},
		{"a,b,y\n" + rows, "y,b,a,c\nno,1,2,3\n", "second has a column “c” that "},
		{"a,b,y\n" + rows, "y,b,a\nno,1,2\nno,1,two\n", "second, line 3, column 1 “a”: “two” is not a number"},
		{"a,b,y\n" + rows, "", "second: it has no rows"},
		{rows, "a,b,y\n" + rows, "second has a header and "},
		{rows, "1,2,3,no\n", "second has 4 columns where "},
	} {
		dir := folder(t, "first", test.first, "second", test.second)
		require.ErrorContains(t, loadError(t, dataset.Source{Path: dir + "/first", MorePaths: []string{dir + "/second"}}), test.cause)
	}
	dir := folder(t, "first", rows)
	for other, cause := range map[string]string{"/./first": "is named twice", "": "is a folder", "/absent": "absent: "} {
		require.ErrorContains(t, loadError(t, dataset.Source{Path: dir + "/first", MorePaths: []string{dir + other}}), cause)
	}
}

func TestLaterFilesMayLackAHeaderOrRows(t *testing.T) {
	rows := strings.Repeat("1.5,2,yes\n3.5,4,no\n", 5)
	dir := folder(t, "whole", "a,b,y\n"+rows+rows, "1", "a,b,y\n"+rows, "2", "Y,B,A\n", "3", rows)
	joined := load(t, dataset.Source{Path: dir + "/1", MorePaths: []string{dir + "/2", dir + "/3"}})
	require.Equal(t, allRows(load(t, dataset.Source{Path: dir + "/whole"})), allRows(joined))
	require.Contains(t, notes(joined), "3: it has no header, so it is read in the order of ")
}

func TestOnlyAReaderThatIsGivenStandardInputReadsIt(t *testing.T) {
	rows := "a,y\n" + strings.Repeat("1.5,yes\n3.5,no\n", 5)
	files := dataset.Reader{Stdin: strings.NewReader(rows)}
	_, err := files.Load(t.Context(), dataset.Source{Path: "-", Validate: "-"})
	require.ErrorContains(t, err, "standard input can be read only once")
	set, err := files.Load(t.Context(), dataset.Source{Path: "-"})
	require.NoError(t, err)
	require.Len(t, allRows(set), 10)
	require.ErrorContains(t, loadError(t, dataset.Source{Path: "-"}), "-: ")
}

func TestAnOutlineForetellsTheBlocks(t *testing.T) {
	var outline dataset.Outline
	source := dataset.Source{Path: write(t, "table", "a,b,y\n"+strings.Repeat("1.5,red,yes\n3.5,blue,no\n", 500)), Shards: 2}
	source.Check = func(o dataset.Outline) error { outline = o; return nil }
	set := load(t, source)
	require.Equal(t, []int{400, 400}, outline.ShardRows)
	require.InEpsilon(t, set.Shards[0].Block.Size()+set.Shards[1].Block.Size()+set.Validation.Block.Size(), outline.Bytes, 0.1)

	refusal := errors.New("too large")
	source.Check = func(dataset.Outline) error { return refusal }
	require.ErrorIs(t, loadError(t, source), refusal)
}
