package report

import (
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/learn/explain"
	"github.com/gaggle/gaggle/internal/learn/families"
)

const (
	hostileColumn = `<img src=x onerror=alert(1)>`
	hostileValue  = `</svg><script>alert(2)</script>`
	hostileLabel  = `"><iframe>{{.}}`
)

// madeUp has a label that depends on the columns size and hostileColumn, and on whether day is a Sunday.
func madeUp(t *testing.T, rows int, label func(score float64) string) string {
	random, records := rand.New(rand.NewPCG(1, 2)), [][]string{{"noise", "size", "shade", hostileColumn, "day", "</title>"}}
	for range rows {
		size, kind := random.NormFloat64(), random.IntN(3)
		day := time.Date(2024, 1, 1+random.IntN(300), 0, 0, 0, 0, time.UTC)
		score := size + float64(kind) - 1
		if day.Weekday() == time.Sunday {
			score += 2
		}
		records = append(records, []string{
			fmt.Sprintf("%.2f", random.NormFloat64()), fmt.Sprintf("%.2f", size), string(rune('a' + random.IntN(3))),
			[]string{"plain", "\u202ereversed", hostileValue}[kind], day.Format(time.DateOnly), label(score),
		})
	}
	var text strings.Builder
	require.NoError(t, csv.NewWriter(&text).WriteAll(records))
	path := filepath.Join(t.TempDir(), "table.csv")
	require.NoError(t, os.WriteFile(path, []byte(text.String()), 0o644))
	return path
}

func twoClasses(score float64) string {
	return map[bool]string{true: hostileLabel, false: "no"}[score > 0.8]
}

func manyClasses(score float64) string {
	return fmt.Sprint(hostileLabel, math.Floor(min(max(score, -2), 3)))
}

func plainNumbers(score float64) string { return fmt.Sprintf("%.3f", score) }

func explained(t *testing.T, data string, settings ...string) *explain.Findings {
	p := coordinator.Params{Data: data, Label: "6"}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		require.NoError(t, p.Set(name, value))
	}
	c := coordinator.New(coordinator.Config{Log: slog.New(slog.DiscardHandler)})
	defer c.Close()
	result, err := c.Train(t.Context(), coordinator.Job{Params: p, Local: true})
	require.NoError(t, err)
	f, err := result.Explain(t.Context())
	require.NoError(t, err)
	require.InDelta(t, result.ValidationError(), f.Classes.Error, 1e-6*result.ValidationError())
	return f
}

// textOf checks that a page is made of harmless elements only, and returns what a reader sees.
func textOf(t *testing.T, f *explain.Findings) string {
	var page, text strings.Builder
	require.NoError(t, Write(&page, f, hostileValue))
	require.NotRegexp(t, `NaN|Inf\b|ZgotmplZ|%!|://|url\(|\x{202e}`, page.String())
	decoder := xml.NewDecoder(strings.NewReader(page.String()))
	decoder.Strict, decoder.AutoClose = false, xml.HTMLAutoClose
	for {
		switch token, err := decoder.Token(); token := token.(type) {
		case nil:
			require.ErrorIs(t, err, io.EOF)
			return text.String()
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			require.NotContains(t, []string{"script", "img", "iframe", "a", "link"}, token.Name.Local)
		}
	}
}

func TestEveryFamilyRanksTheUsefulColumnsFirst(t *testing.T) {
	quick := map[string][]string{
		"classic": {"rounds=5", "epochs=20", "eta=0.001", "hidden=8"},
		"mlp":     {"rounds=6", "hidden=16", "ensemble=1", "type=day=date"},
		"trees":   {"rounds=20", "eta=0.3", "depth=3", "ensemble=1"},
		"auto":    {"rounds=2", "ensemble=1"},
	}
	for _, family := range families.All() {
		for task, label := range map[string]func(float64) string{"two": twoClasses, "many": manyClasses, "numbers": plainNumbers} {
			// Many classes take longest, and the page for them is the same whatever the family.
			if task == "numbers" && !family.Encoding.Regression || task == "many" && family.Name != families.ForTable {
				continue
			}
			t.Run(string(family.Name)+" "+task, func(t *testing.T) {
				t.Parallel()
				f := explained(t, madeUp(t, 400, label), append([]string{"model=" + string(family.Name)}, quick[string(family.Name)]...)...)
				var ranked []string
				for _, column := range f.Importance {
					ranked = append(ranked, column.Column)
				}
				require.ElementsMatch(t, []string{"noise", "shade"}, ranked[len(ranked)-2:], f.Importance)

				text := textOf(t, f)
				want := []string{"Predicting </title>", hostileColumn, hostileValue, "Scores against the baseline", "Learning curve", "How the prediction moves"}
				if task == "numbers" {
					want = append(want, "Predicted against actual", "Residuals", "by day of the week", "Sunday")
				} else {
					want = append(want, hostileLabel, "Confusions", "ROC curve", "Precision-recall curve", "Calibration", "Thresholds")
				}
				for _, part := range want {
					require.Contains(t, text, part)
				}
			})
		}
	}
}

func TestAwkwardJobsStillGetAPage(t *testing.T) {
	scaled := func(by, plus float64) func(float64) string {
		return func(score float64) string { return fmt.Sprint(by*score + plus) }
	}
	for name, c := range map[string]struct {
		rows     int
		label    func(float64) string
		settings []string
		want     string
	}{
		"untrained":     {100, twoClasses, []string{"rounds=0"}, "it was trained for no rounds"},
		"a few rows":    {8, plainNumbers, nil, "Too few validation rows"},
		"none held out": {100, twoClasses, []string{"holdout=0"}, "New rows will score worse"},
		"huge":          {100, scaled(1e90, 0), nil, "e+90"},
		"tiny":          {100, scaled(1e-200, 0), nil, "e-200"},
		"far from zero": {100, scaled(1, 1e9+0.5), nil, "1,000,000,00"},
		"many classes":  {250, func(score float64) string { return fmt.Sprintf("c%.1f", score) }, nil, "Left off"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := explained(t, madeUp(t, c.rows, c.label), append([]string{"model=trees", "rounds=2", "ensemble=1"}, c.settings...)...)
			require.Contains(t, textOf(t, f), c.want)
		})
	}
}

func TestTicksAreRoundAndDiffer(t *testing.T) {
	for want, a := range map[string]axis{
		"0% 20% 40% 60% 80% 100%": shares(""),
		"−0.2 0 0.2 0.4 0.6 0.8":  axisOf("", -0.13, 0.7),
		"1960 1980 2000":          {low: 1941, high: 2010, exact: true},
		"0 200k 400k 600k 800k":   axisOf("", 35_000, 755_000),
		"0 1 2":                   {high: 2, whole: true},
		"0 0.2 0.4 0.6 0.8 1.0":   axisOf("", 0),
	} {
		var labels []string
		for _, tick := range a.settle(4) {
			labels = append(labels, tick.Label)
		}
		require.Equal(t, want, strings.Join(labels, " "))
	}
}
