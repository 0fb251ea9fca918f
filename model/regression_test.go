package model_test

import (
	"bytes"
	"encoding/json"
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

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/model"
)

func trainWith(t *testing.T, p coordinator.Params) (*coordinator.Result, *model.Model) {
	cluster := coordinator.New(coordinator.Config{})
	defer cluster.Close()
	result, err := cluster.Train(t.Context(), coordinator.Job{Params: p, Local: true})
	require.NoError(t, err)
	trained, err := result.Model()
	require.NoError(t, err)
	return result, trained
}

func TestAwkwardTargetsTrainAsWellAsOthers(t *testing.T) {
	if testing.Short() {
		t.Skip("trains whole models")
	}
	for name, c := range map[string]struct {
		shape  func(float64) float64
		absurd bool
	}{
		"plain":           {shape: func(y float64) float64 { return y }},
		"skewed":          {shape: func(y float64) float64 { return math.Exp(y) }},
		"huge":            {shape: func(y float64) float64 { return 1e90 * y }},
		"tiny":            {shape: func(y float64) float64 { return 1e-200 * y }},
		"far from zero":   {shape: func(y float64) float64 { return 1e12 + y }},
		"one absurd cell": {shape: func(y float64) float64 { return y }, absurd: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, 2))
			rows := func() string {
				text := "a,b,y\n"
				for range 1000 {
					a, b := 2*random.Float64()-1, 2*random.Float64()-1
					text += fmt.Sprintf("%.3f,%.3f,%v\n", a, b, c.shape(2*a+math.Abs(2*b)+0.02*random.NormFloat64()))
				}
				return text
			}
			training, path := rows(), filepath.Join(t.TempDir(), "t.csv")
			if c.absurd {
				training += "0.5,0.5,99999999\n"
			}
			require.NoError(t, os.WriteFile(path, []byte(training), 0o644))
			result, trained := trainWith(t, coordinator.Params{Data: path, Hidden: []int{32, 32}})
			require.Equal(t, *result.Scores.Metrics.RMSE, result.ValidationError())
			require.Greater(t, *result.Scores.Metrics.R2, 0.95)

			sums := metric.ForNumbers(trained.Spread())
			_, err := trained.PredictTable(strings.NewReader(rows()), "new rows", func(row model.Row) error {
				sums.AddNumber(row.Value, row.Target)
				return nil
			})
			require.NoError(t, err)
			require.Greater(t, *sums.Scores(nil).Metrics.R2, 0.95)
		})
	}
}

// The cells are those of the columns plan, months, calls and churned.
const spendRowsJSON = `[["basic", "3", "7", "yes"], ["pro", "50", null, "no"], ["gold", "20", "3", "no"], [null, "900", "3", "yes"]]`

func values(t *testing.T, m *model.Model) (all []float64) {
	var rows [][]string
	require.NoError(t, json.Unmarshal([]byte(spendRowsJSON), &rows))
	for _, row := range rows {
		p, err := m.PredictRow(row...)
		require.NoError(t, err)
		all = append(all, p.Value)
	}
	return all
}

// The sample was written when format 2 was new, and the numbers computed from it by the manual's
// NumPy. Never regenerate them.
func TestAFormat2ModelOpens(t *testing.T) {
	text, err := os.ReadFile("testdata/values-v2.json")
	require.NoError(t, err)
	var want []float64
	require.NoError(t, json.Unmarshal(text, &want))
	m := load(t, "testdata/mlp-v2.npz")
	require.True(t, m.IsRegression())
	require.Empty(t, m.Labels())
	require.Equal(t, 2, m.Format())
	require.InEpsilonSlice(t, want, values(t, m), 1e-5)
}

func TestTheManualsNumPyAgreesOnARegression(t *testing.T) {
	python := gaggletest.Python(t, "numpy")
	manual, err := os.ReadFile("../docs/model-file.md")
	require.NoError(t, err)
	program := regexp.MustCompile("(?s)```python\n(.*?)```").FindSubmatch(manual)[1]
	const driver = "\nimport sys\nprint(predict(sys.argv[1], json.loads(sys.argv[2]))[0])"

	_, trained := trainWith(t, coordinator.Params{Data: customers, Label: "spend", Hidden: []int{7, 5}, Ensemble: 2})
	path := filepath.Join(t.TempDir(), "model.npz")
	require.NoError(t, trained.Save(path))
	ran := gaggletest.Run(t, ".", python, "-c", string(program)+driver, path, spendRowsJSON)
	var got []float64
	require.NoError(t, json.Unmarshal([]byte(ran.Stdout), &got), ran.Stderr)
	require.InEpsilonSlice(t, values(t, trained), got, 1e-5)
}

func TestThePublicTablesBeatTheirBaselinesWithCalibratedProbabilities(t *testing.T) {
	if testing.Short() {
		t.Skip("trains whole models")
	}
	tables := gaggletest.Shared(t, "tables")
	// The larger tables are left to 'make bench'.
	for name, width := range map[string]int{"ames": 74, "credit": 14, "lending": 23, "mammography": 7} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, trained := trainWith(t, coordinator.Params{Data: filepath.Join(tables, name+"-train.csv.gz"), Label: strconv.Itoa(width)})
			test, err := os.Open(filepath.Join(tables, name+"-test.csv.gz"))
			require.NoError(t, err)
			defer test.Close()
			sums, expected := metric.ForNumbers(trained.Spread()), 0.0
			_, err = trained.PredictTable(test, name, func(row model.Row) error {
				if trained.IsRegression() {
					sums.AddNumber(row.Value, row.Target)
				} else {
					sums.AddClass(row.Probabilities, int(row.Target))
					expected += row.Probabilities[0]
				}
				return nil
			})
			require.NoError(t, err)
			require.Empty(t, sums.NoBetter())
			if !trained.IsRegression() {
				require.InDelta(t, sums.Actual[0], expected, 2*math.Sqrt(float64(sums.Actual[0]*sums.Actual[1])/float64(sums.Rows)))
			}
		})
	}
}

// The sample is from when format 2 first kept these things. Never regenerate it.
func TestAModelKeepsItsParametersScoresAndProfiles(t *testing.T) {
	const sample = "testdata/training-v2.npz"
	m := load(t, sample)
	parts := m.Parts()
	require.JSONEq(t, "[4]", string(parts.Training.Parameters["hidden"]))
	require.Equal(t, 24.1987646, *parts.Training.Scores.Metrics.RMSE)
	require.Equal(t, []float64{24.732, 23.84, 24.117, 24.199}, parts.Training.Errors)
	require.Equal(t, &table.Profile{Lowest: 1, Highest: 60, Small: 16, Large: 50}, parts.Schema.Columns[1].Profile)

	want, err := os.ReadFile(sample)
	require.NoError(t, err)
	var again bytes.Buffer
	require.NoError(t, m.Write(&again))
	require.Equal(t, want, again.Bytes())
}
