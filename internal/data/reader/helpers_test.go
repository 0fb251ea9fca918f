package reader

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// contents is all that was read from a file.
type contents struct {
	header []string
	rows   [][]string
	lines  []int
	notes  string
}

func sourceOf(file []byte) Source { return Source{Reader: bytes.NewReader(file), Name: "f"} }

func sample(t testing.TB, name string) []byte {
	file, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return file
}

// readAll also checks that the ways to ask for a cell agree.
func readAll(t testing.TB, source Source) (c contents, err error) {
	rows, err := Open(t.Context(), source, Hints{})
	if err != nil {
		return c, err
	}
	layout := rows.Layout()
	for rows.Next() {
		numbers, row := rows.Numbers(), make([]string, layout.Width)
		for column := range row {
			value, ok := rows.Number(column)
			if ok && value-value != 0 || numbers != nil && (!ok || value != numbers[column]) {
				t.Fatalf("line %d, column %d: Number gives %v, %v, and Numbers %v", rows.Line(), column, value, ok, numbers)
			}
			row[column] = string(rows.Text(column))
		}
		c.rows, c.lines = append(c.rows, row), append(c.lines, rows.Line())
	}
	c.header, c.notes = layout.Header, strings.Join(rows.Notes(), "\n")
	return c, rows.Err()
}

func mustRead(t testing.TB, source Source) contents {
	t.Helper()
	c, err := readAll(t, source)
	require.NoError(t, err)
	return c
}

func requireRefused(t testing.TB, source Source, cause string) {
	t.Helper()
	_, err := readAll(t, source)
	require.ErrorContains(t, err, cause)
}

// requireModest fails if a step takes more memory than any small file may ask for.
func requireModest(t testing.TB, step func()) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	step()
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(8*freeBytes))
}

// skim goes through a file without keeping it, and fails unless an error names the file.
func skim(t testing.TB, file []byte) {
	rows, err := Open(t.Context(), sourceOf(file), Hints{})
	if err == nil {
		width := rows.Layout().Width
		for count := 0; count < 1000 && rows.Next(); count++ {
			for column := range width {
				rows.Number(column)
				rows.Text(column)
			}
		}
		err = rows.Err()
	}
	if err != nil {
		require.Regexp(t, `^f[:,] `, err.Error())
	}
}
