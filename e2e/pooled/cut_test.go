package pooled

import (
	"cmp"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A table has its label in the last column.
type table struct {
	header []string
	rows   [][]string
}

func (all table) label() string { return all.header[len(all.header)-1] }

func readRows(t *testing.T, path string) [][]string {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	var text io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		text, err = gzip.NewReader(file)
		require.NoError(t, err)
	}
	rows, err := csv.NewReader(text).ReadAll()
	require.NoError(t, err)
	return rows
}

func readTable(t *testing.T, path string) table {
	t.Helper()
	rows := readRows(t, path)
	return table{rows[0], rows[1:]}
}

func (all table) write(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows.csv")
	file, err := os.Create(path)
	require.NoError(t, err)
	require.NoError(t, csv.NewWriter(file).WriteAll(slices.Concat([][]string{all.header}, all.rows)))
	require.NoError(t, file.Close())
	return path
}

func (all table) shuffled() table {
	rows := slices.Clone(all.rows)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return table{all.header, rows}
}

func (all table) sortedBy(column int) table {
	sorted := all.shuffled()
	slices.SortStableFunc(sorted.rows, func(a, b []string) int {
		x, _ := strconv.ParseFloat(a[column], 64) // Text counts as 0, and is then sorted as text.
		y, _ := strconv.ParseFloat(b[column], 64)
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(a[column], b[column]))
	})
	return sorted
}

// cut writes a file for each site, of consecutive rows. The sites that are listed in tiny get so many
// rows, and the others share the rest.
func (all table) cut(t *testing.T, sites int, tiny map[int]int) (files []string) {
	t.Helper()
	rest, large := len(all.rows), sites-len(tiny)
	for _, rows := range tiny {
		rest -= rows
	}
	for site, first := 0, 0; site < sites; site++ {
		rows := tiny[site]
		if rows == 0 {
			rows = rest / large
			rest, large = rest-rows, large-1
		}
		files, first = append(files, table{all.header, all.rows[first:][:rows]}.write(t)), first+rows
	}
	return files
}

func siteID(site int) string { return fmt.Sprintf("s%02d", site) }
