//go:build tables

package export

import (
	"compress/gzip"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/learn/families"
)

var rounds = flag.String("rounds", "", "train for so many rounds, in place of each model's default")

// regressions are the tables whose label is a number.
var regressions = []string{"ames", "computers", "deliveries", "diamonds", "hotel"}

func TestPublicTables(t *testing.T) {
	python := onnxPython(t)
	files, err := filepath.Glob(filepath.Join(gaggletest.Shared(t, "tables"), "*-test.csv.gz"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, f := range families.All() {
		for _, file := range files {
			stem := strings.TrimSuffix(file, "-test.csv.gz")
			name := string(f.Name) + "/" + filepath.Base(stem)
			t.Run(name, func(t *testing.T) {
				table, training := readTable(t, file), stem+"-train.csv.gz"
				args := []string{"--model", string(f.Name), "--label", table[0][len(table[0])-1]}
				switch {
				case !slices.Contains(regressions, filepath.Base(stem)):
				case f.Encoding.Regression:
					args = append(args, "--task", "regression")
				default:
					training = withClasses(t, training)
				}
				if !f.Encoding.Standardise && !f.Encoding.Coded {
					// On unscaled columns, the usual rate would leave every probability at 0 or 1.
					args = append(args, "--eta", "1e-14")
				}
				if *rounds != "" {
					args = append(args, "--rounds", *rounds)
				}
				e := export(t, name, train(t, append(args, training)...), withOddRows(table))
				runONNX(t, python, e)
				t.Logf("%s: %d rows, %+v; %d KiB as ONNX, from %d", name, len(e.rows), e.compare(t), size(t, filepath.Join(e.dir, "model.onnx"))>>10, size(t, e.path)>>10)
			})
		}
	}
}

func readTable(t *testing.T, path string) [][]string {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	require.NoError(t, err)
	text, err := io.ReadAll(unpacked)
	require.NoError(t, err)
	return parseCSV(t, string(text))
}

// withClasses makes classes of a label's first digit, for a model that cannot predict numbers.
func withClasses(t *testing.T, path string) string {
	t.Helper()
	table := readTable(t, path)
	for _, row := range table[1:] {
		row[len(row)-1] = "from " + row[len(row)-1][:1]
	}
	return writeCSV(t, filepath.Join(t.TempDir(), "classes.csv"), table)
}

func size(t *testing.T, path string) int64 {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Size()
}
