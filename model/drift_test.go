package model_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/ml"
)

func schemaOf(t *testing.T, kind ml.Kind, path, label string) *dataset.Schema {
	set, err := dataset.Reader{}.Load(t.Context(), dataset.Source{Path: path, Model: kind, Label: label})
	require.NoError(t, err)
	return set.Schema
}

func driftWarnings(t *testing.T, schema *dataset.Schema, rows string) string {
	cursor, err := table.NewCursor(t.Context(), schema, reader.SourceOf(strings.NewReader(rows), "new"), nil, false)
	require.NoError(t, err)
	for more := true; more; more = cursor.Next() {
		require.NoError(t, cursor.Err())
	}
	require.NoError(t, cursor.Err())
	_, warnings := cursor.Remarks()
	return strings.Join(warnings, "\n")
}

type visit struct {
	minutes, celsius, bonus float64
	city, often             string
}

func visits(rows int, seed uint64, change func(row int, v *visit)) string {
	random, text := rand.New(rand.NewPCG(seed, 0)), "minutes,celsius,bonus,city,often,y\n"
	for row := range rows {
		v := visit{math.Exp(3 + 0.8*random.NormFloat64()), 15 + 6*random.NormFloat64(), 0, []string{"Oslo", "Lima", "Pune"}[random.IntN(3)], ""}
		if random.IntN(5) == 0 {
			v.bonus = 100 + 50*random.Float64()
		}
		if random.IntN(5) < 2 {
			v.often = strconv.Itoa(random.IntN(9))
		}
		if change != nil {
			change(row, &v)
		}
		text += fmt.Sprintf("%.3f,%.1f,%.0f,%s,%s,%d\n", v.minutes, v.celsius, v.bonus, v.city, v.often, row%2)
	}
	return strings.ReplaceAll(text, "NaN", "")
}

func TestAWarningNamesTheColumnThatIsUnlikeTrainings(t *testing.T) {
	path := filepath.Join(t.TempDir(), "visits.csv")
	require.NoError(t, os.WriteFile(path, []byte(visits(500, 1, nil)), 0o644))
	for _, kind := range []ml.Kind{"trees", ml.MLP, ml.Classic} {
		schema := schemaOf(t, kind, path, "y")
		for name, c := range map[string]struct {
			change func(int, *visit)
			want   string
			// A classic model keeps only the means.
			needsSpread bool
		}{
			"seconds":        {change: func(_ int, v *visit) { v.minutes *= 60 }, want: "“minutes” lies far outside"},
			"hours":          {change: func(_ int, v *visit) { v.minutes /= 60 }, want: "“minutes” lies far outside"},
			"kelvin":         {change: func(_ int, v *visit) { v.celsius += 273 }, want: "“celsius” lies far outside", needsSpread: true},
			"fahrenheit":     {change: func(_ int, v *visit) { v.celsius = 1.8*v.celsius + 32 }, want: "“celsius” lies far outside", needsSpread: true},
			"cents in a few": {change: func(_ int, v *visit) { v.bonus *= 100 }, want: "“bonus” lies far outside", needsSpread: true},
			"codes":          {change: func(_ int, v *visit) { v.city = v.city[:3] }, want: "“city” is mostly values that training never saw"},
			"gaps": {want: "“celsius” is mostly missing (90% of the rows", change: func(row int, v *visit) {
				if row%10 > 0 {
					v.celsius = math.NaN()
				}
			}},
			"two slips": {change: func(row int, v *visit) {
				if row < 2 {
					v.minutes, v.city = 1e9, "Rome"
				}
			}},
		} {
			switch warnings := driftWarnings(t, schema, visits(200, 2, c.change)); {
			case c.want == "":
				require.Empty(t, warnings, "%s, %s", kind, name)
			case kind != ml.Classic || !c.needsSpread:
				require.Regexp(t, `\A.*`+regexp.QuoteMeta(c.want)+`.*\z`, warnings, "%s, %s", kind, name)
			}
		}
		for seed := range uint64(60) {
			require.Empty(t, driftWarnings(t, schema, visits(1+int(seed*seed/100), seed, nil)), "%s, seed %d", kind, seed)
		}
		odd := func(_ int, v *visit) { v.minutes, v.celsius, v.city = 300, math.NaN(), "Rome" }
		require.Empty(t, driftWarnings(t, schema, visits(1, 1, odd))+driftWarnings(t, schema, visits(2, 1, odd)), kind)
	}
}

func TestThePublicTestRowsRaiseNoWarning(t *testing.T) {
	if testing.Short() {
		t.Skip("trains whole models")
	}
	tables := gaggletest.Shared(t, "tables")
	// These have long tails, rare flags, missing cells and rare words, and are small.
	for name, width := range map[string]int{"ames": 74, "credit": 14, "email": 21, "hpc": 8} {
		rows, err := os.ReadFile(filepath.Join(tables, name+"-test.csv.gz"))
		require.NoError(t, err)
		for _, kind := range []ml.Kind{"trees", ml.MLP} {
			schema := schemaOf(t, kind, filepath.Join(tables, name+"-train.csv.gz"), strconv.Itoa(width))
			require.Empty(t, driftWarnings(t, schema, string(rows)), "%s, %s", kind, name)
		}
	}
}
