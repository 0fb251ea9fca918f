package dataset_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
)

func TestLimits(t *testing.T) {
	for cause, contents := range map[string]string{
		"the line is longer than the limit": strings.Repeat("1", 5<<20),
		"limit of 65536 columns":            strings.Repeat("1,", 70_000) + "1\n",
		"zero byte":                         twoRows + strings.Repeat("\x00", 100),
		"unpacks to over 100 times":         strings.Repeat(gzipped(strings.Repeat("1,"+strings.Repeat(" ", 1<<16)+"0\n", 16)), 1000),
	} {
		path := write(t, "train1", contents)
		_, err := dataset.Reader{}.Shard(t.Context(), path)
		require.ErrorContains(t, err, cause)
		require.ErrorContains(t, loadError(t, dataset.Source{Path: path}), cause)
	}

	rows := strings.Repeat(twoRows, 100)
	for _, contents := range []string{rows, gzipped(rows)} {
		path := write(t, "train1", contents)
		_, err := dataset.Reader{MaxFileBytes: 1199}.Shard(t.Context(), path)
		require.ErrorContains(t, err, "more than the limit of 1199 bytes")
		_, err = dataset.Reader{MaxFileBytes: 1200}.Shard(t.Context(), path)
		require.NoError(t, err)
	}
}

func TestReadingStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, path := range []string{"", write(t, "t.csv", customers(9)), folder(t, "train1", twoRows, validation, twoRows)} {
		_, err := dataset.Reader{}.Load(ctx, dataset.Source{Path: path})
		require.ErrorIs(t, err, context.Canceled)
	}
}

func TestRedactLeavesNothingOfTheFile(t *testing.T) {
	for _, contents := range []string{
		"hush,a,b\n1,2,0\nhush”hush“hush,2,1\n3,4,1\n", "a,b,hush\n1,2,0\n1,hush\n3,4,1\n", "hush\nhush2\n", "a,hush\n1.5,2.5\n3.5,4.5\n",
	} {
		path := write(t, "f", contents)
		_, shardErr := dataset.Reader{}.Shard(t.Context(), path)
		_, nodesErr := dataset.Reader{}.Nodes(path)
		for _, err := range []error{shardErr, nodesErr, loadError(t, dataset.Source{Path: path}), loadError(t, dataset.Source{Path: path, Label: "c"})} {
			redacted := dataset.Redact(errors.New(fmt.Sprint("job 4: ", err)))
			require.NotContains(t, redacted, "hush")
			require.Contains(t, redacted, "job 4: "+path)
		}
	}
}
