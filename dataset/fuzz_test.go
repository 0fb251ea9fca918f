package dataset_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
)

func seed(f *testing.F, clean string) (dir string) {
	for _, form := range rowForms() {
		f.Add(form.save(clean))
	}
	return f.TempDir()
}

// plainRows is the naive reading of a plain shard.
func plainRows(t *testing.T, contents string) (rows [][]float64) {
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(contents)) {
		var row []float64
		for cell := range strings.SplitSeq(strings.TrimSuffix(line, "\n"), ",") {
			value, err := strconv.ParseInt(strings.Trim(cell, " "), 10, 64)
			require.NoError(t, err)
			row = append(row, float64(value))
		}
		row[len(row)-1] = min(max(row[len(row)-1], math.MinInt32), math.MaxInt32)
		rows = append(rows, row)
	}
	return rows
}

func requireFinite(t *testing.T, rows [][]float64) {
	for _, row := range rows {
		for _, value := range row {
			require.False(t, math.IsNaN(value) || math.IsInf(value, 0))
		}
	}
}

func FuzzShard(f *testing.F) {
	dir := seed(f, "1,-2.50,300,0\n4,5,6,2\n")
	f.Add("1, -2,+3,0\r12345678,123456789,6,2\r\n")
	f.Fuzz(func(t *testing.T, contents string) {
		path := writeIn(t, dir, "train1", contents)
		set, err := dataset.Reader{MaxFileBytes: 1 << 20}.Load(t.Context(), dataset.Source{Path: dir, Validate: path})
		if err != nil {
			require.Contains(t, dataset.Redact(err), path)
			return
		}
		requireFinite(t, trainingRows(set))
		if set.Shards[0].NotPlain == "" {
			require.Equal(t, plainRows(t, contents), trainingRows(set))
		}
	})
}

func FuzzNodes(f *testing.F) {
	dir := seed(f, "host,port\na.example,9091,0.25,python\n[::1]:9092,0,go,tls # new\n")
	f.Fuzz(func(t *testing.T, contents string) {
		reader, path := dataset.Reader{MaxFileBytes: 1 << 20}, writeIn(t, dir, "nodes", contents)
		nodes, _ := reader.Nodes(path)
		for _, node := range nodes {
			require.Regexp(t, `^[\w:][\w.:%-]*$`, node.Host)
			require.True(t, node.Port >= 1 && node.Port <= 65535 && node.Load >= 0 && node.Load <= 1)
		}
		if len(nodes) == 0 || reader.SetNodeKind(path, nodes[0].Address(), false) != nil {
			return
		}
		nodes[0].Python = false
		again, err := reader.Nodes(path)
		require.NoError(t, err)
		require.Equal(t, nodes, again)
	})
}

func FuzzTable(f *testing.F) {
	dir := seed(f, customers(6)+",NA,\"a\nb\",3,\n")
	f.Fuzz(func(t *testing.T, contents string) {
		path := writeIn(t, dir, "t.csv", contents)
		set, err := dataset.Reader{MaxFileBytes: 1 << 20}.Load(t.Context(), dataset.Source{Path: path})
		if err != nil {
			require.Contains(t, dataset.Redact(err), path)
			return
		}
		require.NoError(t, set.Schema.Check())
		requireFinite(t, allRows(set))
		rows, _, _ := tryScan(set.Schema, "t.csv", contents)
		for _, row := range rows {
			require.Len(t, row.features, set.Features)
		}
	})
}
