package export

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/learn/families"
)

// awkwardTable has a column of each kind, names that the graph also needs, and last of all three labels to choose from.
func awkwardTable(rows int, seed uint64) [][]string {
	random := rand.New(rand.NewPCG(seed, 0))
	table := [][]string{{"prediction", "prediction.1", "probabilities", "v7", "größe in m²", "zip", "shop", "box", "when", "day", "stamp", "kind", "late", "price"}}
	sometimes := func(cell, instead string) string {
		if random.IntN(12) == 0 {
			return instead
		}
		return cell
	}
	format := func(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }
	for range rows {
		x, tail, tiny, zip, shop := random.NormFloat64(), math.Exp(3*random.NormFloat64()), random.Float64(), random.IntN(4), random.IntN(20)
		when := time.UnixMilli(random.Int64N(4e11) - 2e11).UTC()
		// Only a double tells these apart.
		stamp := 1e10 + float64(random.IntN(40))/4
		score := x + math.Log(tail)/4 + tiny + float64(zip%2+shop*7%3+int(when.Weekday())%2+when.Hour()/12+when.YearDay()/183) + (stamp-1e10)/5
		table = append(table, []string{
			sometimes(format(x), ""), format(tail), format(tiny * 1e-60), sometimes(strconv.Itoa(random.IntN(3)), "-999"), sometimes([]string{"Größe", "small", "TRUE", "大"}[zip], ""),
			[]string{"007", "12", "3.5", "90210"}[zip], fmt.Sprint("shop ", shop), sometimes("", "x"),
			sometimes(when.Format(time.RFC3339Nano), ""), sometimes(when.AddDate(50, 0, 0).Format(time.DateOnly), "1900-12-31"), format(stamp),
			[]string{"süß", "=1+1", "高"}[min(max(int(score/2)-1, 0), 2)], strconv.FormatBool(score > 5), format(100 + 10*score),
		})
	}
	return table
}

func TestEveryWayOfPredictingAgrees(t *testing.T) {
	python := onnxPython(t)
	var all []*exported
	all = append(all, trainedOnAwkwardTable(t)...)
	all = append(all, trainedOnOneColumn(t)...)
	all = append(all, trainedOnShards(t)...)
	all = append(all, storedSamples(t)...)
	all = append(all, madeUpTrees(t)...)
	runONNX(t, python, all...)
	for _, e := range all {
		t.Logf("%s: %+v", e.name, e.compare(t))
	}
}

func trainedOnAwkwardTable(t *testing.T) (all []*exported) {
	file, rows := writeCSV(t, filepath.Join(t.TempDir(), "awkward.csv"), awkwardTable(600, 1)), withOddRows(awkwardTable(40, 2))
	for _, zip := range []string{"7", "7.0", "+12.0", "3.50", "3,5", "0007", "9.021e4", "-999.0", "1e999", "7 ", "7x"} {
		rows = append(rows, slices.Replace(slices.Clone(rows[1]), 5, 6, zip))
	}
	for _, f := range families.All() {
		for _, label := range []string{"kind", "late", "price"} {
			ignored := slices.DeleteFunc([]string{"kind", "late", "price"}, func(other string) bool { return other == label })
			if !f.Encoding.Standardise && !f.Encoding.Coded {
				// Unscaled, these would leave every probability at 0 or 1.
				ignored = append(ignored, "stamp", "v7")
			}
			args := []string{
				file, "--model", string(f.Name), "--label", label, "--rounds", "3", "--ignore", strings.Join(ignored, ","),
				"--type", "zip=category", "--type", "when=date", "--type", "day=date",
			}
			switch {
			case label == "price" && !f.Encoding.Regression:
				continue
			case label != "late":
				args = append(args, "--missing", "-999,1900-12-31,NA,?")
			}
			e := export(t, string(f.Name)+" for "+label, train(t, args...), rows)
			e.inputs[slices.Index(e.inputs, "prediction")] = "prediction.2"
			if label != "price" {
				e.inputs[slices.Index(e.inputs, "probabilities")] = "probabilities.1"
			}
			all = append(all, e)
		}
	}
	return all
}

// trainedOnOneColumn has numbers that a float cannot hold, or no numbers at all.
func trainedOnOneColumn(t *testing.T) (all []*exported) {
	rows := [][]string{{"x", "word", "y"}}
	for i := range 100 {
		rows = append(rows, []string{fmt.Sprint(i, "e-60"), fmt.Sprint("w", i/25), fmt.Sprint(50+i, "e-70")})
	}
	file := writeCSV(t, filepath.Join(t.TempDir(), "tiny.csv"), rows)
	// A file of one column has no empty cells, only blank lines.
	rows = slices.DeleteFunc(withOddRows(rows), func(row []string) bool { return slices.Contains(row, "") })
	for _, f := range families.All() {
		for _, ignored := range rows[0][:2] {
			if f.Encoding.Regression {
				path := train(t, file, "--model", string(f.Name), "--rounds", "2", "--label", "y", "--ignore", ignored)
				all = append(all, export(t, string(f.Name)+" without "+ignored, path, rows))
			}
		}
	}
	return all
}

// trainedOnShards has columns without names.
func trainedOnShards(t *testing.T) (all []*exported) {
	random, dir := rand.New(rand.NewPCG(3, 0)), t.TempDir()
	var rows [][]string
	for _, name := range []string{"train_letters1.txt", "train_letters2.txt", "validate_letters.txt"} {
		rows = nil
		for range 60 {
			a, b := random.IntN(9), random.IntN(9)
			rows = append(rows, []string{strconv.Itoa(a), strconv.Itoa(b), strconv.Itoa((a + b) / 6)})
		}
		writeCSV(t, filepath.Join(dir, name), rows)
	}
	for _, name := range families.Names() {
		all = append(all, export(t, name+" of shards", train(t, dir, "--model", name, "--rounds", "2"), withOddRows(rows)))
	}
	return all
}

// storedSamples include the files of the first release.
func storedSamples(t *testing.T) (all []*exported) {
	dir := filepath.Join(gaggletest.Root(), "model", "testdata")
	text, err := os.ReadFile(filepath.Join(dir, "customers.csv"))
	require.NoError(t, err)
	for _, name := range []string{"classic-v1.npz", "mlp-v1.npz", "mlp-v2.npz"} {
		all = append(all, export(t, name, filepath.Join(dir, name), withOddRows(parseCSV(t, string(text)))))
	}
	return all
}
