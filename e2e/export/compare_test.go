package export

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/base/csvsafe"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/model"
)

// The tolerances are absolute for probabilities, and relative for numbers. An input that is very far
// from training's makes a network's sums large, and so the rounding of gaggle's floats.
const tolerance, farTolerance = 1e-5, 1e-3

func onnxPython(t *testing.T) string {
	t.Helper()
	python := os.Getenv("ONNX_PYTHON")
	if python == "" {
		gaggletest.Lacking(t, "$ONNX_PYTHON, an interpreter with onnx and onnxruntime")
	}
	return python
}

// An exported model lies in a folder of its own, with rows to predict.
type exported struct {
	name, path, dir string
	model           *model.Model
	// rows have a cell for each of the model's columns.
	rows [][]string
	// inputs are the names that the file must have.
	inputs []string
	// failed keeps one fault from being reported for every row.
	failed bool
}

func gaggle(t *testing.T, args ...string) string {
	t.Helper()
	outcome := gaggletest.Gaggle(t, "", args...)
	require.Zero(t, outcome.Status, "%v: %s", args, outcome.Stderr)
	return outcome.Stdout
}

func train(t *testing.T, args ...string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "model.npz")
	gaggle(t, append([]string{"train", "--out", path}, args...)...)
	return path
}

// export takes rows under a header. A model without names reads the first columns.
func export(t *testing.T, name, path string, table [][]string) *exported {
	t.Helper()
	m, err := model.Load(path)
	require.NoError(t, err)
	e := &exported{name: name, path: path, dir: t.TempDir(), model: m, inputs: m.Columns(), rows: make([][]string, len(table)-1)}
	for at, column := range m.Columns() {
		if column == "" {
			e.inputs[at] = "column_" + strconv.Itoa(at+1)
		} else {
			at = slices.Index(table[0], column)
		}
		for i, row := range table[1:] {
			e.rows[i] = append(e.rows[i], row[at])
		}
	}
	writeCSV(t, filepath.Join(e.dir, "rows.csv"), e.rows)
	gaggle(t, "export", path, "--onnx", filepath.Join(e.dir, "model.onnx"))

	var again bytes.Buffer
	_, err = m.WriteONNX(&again)
	require.NoError(t, err)
	written, err := os.ReadFile(filepath.Join(e.dir, "model.onnx"))
	require.NoError(t, err)
	require.True(t, bytes.Equal(written, again.Bytes()), "%s: the same model must give the same bytes", name)
	return e
}

func writeCSV(t *testing.T, path string, rows [][]string) string {
	t.Helper()
	var text bytes.Buffer
	require.NoError(t, csv.NewWriter(&text).WriteAll(rows))
	require.NoError(t, os.WriteFile(path, text.Bytes(), 0o644))
	return path
}

func parseCSV(t *testing.T, text string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	return rows
}

// runONNX starts Python once for all of the models.
func runONNX(t *testing.T, python string, all ...*exported) {
	t.Helper()
	args := []string{"-B", filepath.Join("testdata", "run_onnx.py")}
	for _, e := range all {
		args = append(args, e.dir)
	}
	outcome := gaggletest.Run(t, "", python, args...)
	require.Zero(t, outcome.Status, outcome.Stderr)
}

// differences are the greatest from what the Go package predicts.
type differences struct {
	// onnxFar is for the rows with one of farNumbers.
	onnx, onnxFar, predict, serve float64
	refused                       int
}

// compare follows [runONNX].
func (e *exported) compare(t *testing.T) (d differences) {
	t.Helper()
	var result struct {
		Inputs, Outputs, Labels []string
		Rows                    [][]string
	}
	text, err := os.ReadFile(filepath.Join(e.dir, "onnx.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &result))
	outputs, noAnswer := []string{"prediction"}, []string{"nan"}
	if !e.model.IsRegression() {
		outputs, noAnswer = append(outputs, "probabilities"), append([]string{""}, slices.Repeat(noAnswer, len(result.Labels))...)
		require.Equal(t, e.model.Labels(), result.Labels)
	}
	require.Equal(t, e.inputs, result.Inputs)
	require.Equal(t, outputs, result.Outputs)
	require.Len(t, result.Rows, len(e.rows))

	var accepted [][]string
	var wanted []model.Prediction
	for i, row := range e.rows {
		want, err := e.model.PredictRow(row...)
		if err != nil || slices.Contains(row, inMilliseconds) {
			require.Equal(t, noAnswer, result.Rows[i], "%s: %v", e.name, err)
			d.refused++
			continue
		}
		accepted, wanted = append(accepted, row), append(wanted, want)
		if slices.ContainsFunc(row, func(cell string) bool { return slices.Contains(farNumbers, cell) }) {
			d.onnxFar = max(d.onnxFar, e.difference(t, "onnxruntime", farTolerance, row, want, result.Rows[i]))
		} else {
			d.onnx = max(d.onnx, e.difference(t, "onnxruntime", tolerance, row, want, result.Rows[i]))
		}
	}
	for i, answer := range e.predict(t, accepted) {
		d.predict = max(d.predict, e.difference(t, "predict", tolerance, accepted[i], wanted[i], answer))
	}
	for i, answer := range e.serve(t, accepted) {
		d.serve = max(d.serve, e.difference(t, "serve", tolerance, accepted[i], wanted[i], answer))
	}
	return d
}

// withHeader writes rows as a file for the model.
func (e *exported) withHeader(t *testing.T, rows [][]string) (path string) {
	t.Helper()
	if header := e.model.Columns(); header[0] != "" {
		rows = append([][]string{header}, rows...)
	}
	return writeCSV(t, filepath.Join(e.dir, "accepted.csv"), rows)
}

// predict gives answers in the form that [exported.difference] takes.
func (e *exported) predict(t *testing.T, rows [][]string) (answers [][]string) {
	t.Helper()
	args := []string{"predict", e.path, e.withHeader(t, rows), "--probabilities"}
	if e.model.IsRegression() {
		args = args[:3]
	}
	answers = parseCSV(t, gaggle(t, args...))[1:]
	require.Len(t, answers, len(rows))
	labels := e.model.Labels()
	for i, answer := range answers {
		if class := slices.IndexFunc(labels, func(label string) bool { return csvsafe.Cell(label) == answer[0] }); class >= 0 {
			answers[i] = append([]string{labels[class]}, answer[2:]...)
		}
	}
	return answers
}

// difference takes an answer that is a number, or a label and the probabilities. It fails the test beyond the limit.
func (e *exported) difference(t *testing.T, source string, limit float64, row []string, want model.Prediction, answer []string) (difference float64) {
	t.Helper()
	number := func(cell string) float64 {
		x, err := strconv.ParseFloat(cell, 64)
		require.NoError(t, err)
		return x
	}
	if e.model.IsRegression() {
		if got := number(answer[0]); got != want.Value {
			difference = math.Abs(got/want.Value - 1)
		}
	} else {
		require.Len(t, answer, 1+len(want.Probabilities))
		for class, p := range want.Probabilities {
			difference = max(difference, math.Abs(number(answer[1+class])-p))
		}
		// Another label will do only in a tie.
		class := slices.Index(e.model.Labels(), answer[0])
		require.True(t, class >= 0 && want.Confidence-want.Probabilities[class] <= limit, "%s: %s gives %q for %q, and the package %v", e.name, source, answer, row, want)
	}
	if !(difference <= limit) && !e.failed {
		e.failed = true
		t.Errorf("%s: %s is off by %.2g: it gives %q for %q, and the package %v", e.name, source, difference, answer, row, want)
	}
	return difference
}
