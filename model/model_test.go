package model_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/model"
)

// customers is made-up data, with an id, a text column and missing cells.
const customers = "testdata/customers.csv"

// The rows have an unseen plan and missing cells among them.
const rowsJSON = `[["basic", "3", "19.5", "7"], ["pro", "50", null, "1"], ["gold", "20", "40", "3"], [null, "24", "61", "3"]]`

func probabilities(t *testing.T, m *model.Model) (all []float64) {
	var rows [][]string
	require.NoError(t, json.Unmarshal([]byte(rowsJSON), &rows))
	for _, row := range rows {
		p, err := m.PredictRow(row...)
		require.NoError(t, err)
		all = append(all, p.Probabilities...)
	}
	return all
}

func load(t testing.TB, path string) *model.Model {
	m, err := model.Load(path)
	require.NoError(t, err)
	return m
}

func trainAndSave(t *testing.T, settings string) (*coordinator.Result, string) {
	p := params.Params{Data: customers, Validate: customers}
	require.NoError(t, json.Unmarshal([]byte(settings), &p))
	cluster := coordinator.New(coordinator.Config{})
	defer cluster.Close()
	result, err := cluster.Train(t.Context(), coordinator.Job{Params: p, Local: true})
	require.NoError(t, err)
	trained, err := result.Model()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "model.npz")
	require.NoError(t, trained.Save(path))
	require.Equal(t, probabilities(t, trained), probabilities(t, load(t, path)))
	return result, path
}

func bothModels() []string {
	return []string{`{"model":"classic","eta":1e-5}`, `{"hidden":[7,5],"ensemble":2,"rounds":5}`}
}

func TestASavedModelMakesTheErrorsThatTrainingReported(t *testing.T) {
	for _, settings := range bothModels() {
		result, path := trainAndSave(t, settings)
		table, err := os.ReadFile(customers)
		require.NoError(t, err)
		var rows, wrong float64
		_, err = load(t, path).PredictTable(bytes.NewReader(table), customers, func(row model.Row) error {
			if rows++; row.Label != row.Actual {
				wrong++
			}
			return nil
		})
		require.NoError(t, err)
		require.Equal(t, 120.0, rows)
		require.Equal(t, result.ValidationError(), wrong/rows)
	}
}

func TestTheManualsNumPyAgrees(t *testing.T) {
	python := gaggletest.Python(t, "numpy")
	manual, err := os.ReadFile("../docs/model-file.md")
	require.NoError(t, err)
	program := regexp.MustCompile("(?s)```python\n(.*?)```").FindSubmatch(manual)[1]
	const driver = "\nimport sys\nprint(predict(sys.argv[1], json.loads(sys.argv[2]))[1].ravel().tolist())"

	for _, settings := range bothModels() {
		_, path := trainAndSave(t, settings)
		ran := gaggletest.Run(t, ".", python, "-c", string(program)+driver, path, rowsJSON)
		var got []float64
		require.NoError(t, json.Unmarshal([]byte(ran.Stdout), &got), ran.Stderr)
		require.InDeltaSlice(t, probabilities(t, load(t, path)), got, 1e-5)
	}
}

// The samples were written by the first release, and the numbers computed from them
// by the manual's NumPy. Never regenerate them.
func TestFormat1ModelsOpen(t *testing.T) {
	text, err := os.ReadFile("testdata/probabilities-v1.json")
	require.NoError(t, err)
	var want map[string][]float64
	require.NoError(t, json.Unmarshal(text, &want))
	for _, name := range []string{"classic-v1.npz", "mlp-v1.npz"} {
		m := load(t, "testdata/"+name)
		require.Equal(t, []string{"plan", "months", "spend", "calls"}, m.Columns())
		require.Equal(t, []string{"no", "yes"}, m.Labels())
		require.InDeltaSlice(t, want[name], probabilities(t, m), 1e-5)
	}
}

func TestABadRowIsRefused(t *testing.T) {
	m := load(t, "testdata/mlp-v1.npz")
	_, err := m.Predict(map[string]string{"plan": "pro", "months": "1", "calls": "2"})
	require.ErrorContains(t, err, `no column "spend"`)
	_, err = m.PredictRow("pro")
	require.ErrorContains(t, err, "reads 4 columns")
	_, err = m.PredictRow("pro", "many", "1", "1")
	require.ErrorContains(t, err, "“many” is not a finite number")
}

func TestRowsAreAnsweredWhileTheTableIsStillOpen(t *testing.T) {
	m := load(t, "testdata/mlp-v1.npz")
	table, feed := io.Pipe()
	const rows = 100_001
	go func() { fmt.Fprint(feed, "plan,months,spend,calls\n"+strings.Repeat("basic,3,19.5,7\n", rows)) }()
	answered := 0
	_, err := m.PredictTable(table, "pipe", func(model.Row) error {
		if answered++; answered == rows {
			return feed.Close()
		}
		return nil
	})
	require.NoError(t, err)
	require.Equal(t, rows, answered)
}

// rewritten returns a sample with one array's file replaced, compressed as numpy.savez_compressed would.
func rewritten(t testing.TB, name string, content []byte) []byte {
	original, err := zip.OpenReader("testdata/classic-v1.npz")
	require.NoError(t, err)
	defer original.Close()
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, entry := range original.File {
		if entry.Name != name+".npy" {
			require.NoError(t, archive.Copy(entry))
		}
	}
	if content != nil {
		entry, err := archive.Create(name + ".npy")
		require.NoError(t, err)
		_, err = entry.Write(content)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return file.Bytes()
}

func array[T any](t testing.TB, value T) []byte {
	var encoded bytes.Buffer
	require.NoError(t, npy.Write(&encoded, value))
	return encoded.Bytes()
}

func loadBytes(t *testing.T, file []byte) (*model.Model, error) {
	path := filepath.Join(t.TempDir(), "model.npz")
	require.NoError(t, os.WriteFile(path, file, 0o644))
	return model.Load(path)
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	sound, err := os.ReadFile("testdata/classic-v1.npz")
	require.NoError(t, err)
	flipped := bytes.Clone(sound)
	flipped[len(flipped)/2] ^= 1
	poisoned := mat.NewDense(7, 20, nil)
	poisoned.Set(1, 1, math.NaN())
	huge := bytes.Replace(array(t, mat.NewDense(7, 100, nil)), []byte("(7, 100), }"), []byte("(7,999999)}"), 1)

	for cause, file := range map[string][]byte{
		"not a whole .npz":         sound[:len(sound)/2],
		"checksum":                 flipped,
		"upgrade gaggle":           rewritten(t, "version", array(t, int64(3))),
		`no array "V"`:             rewritten(t, "V", nil),
		"7 rows are needed":        rewritten(t, "W", array(t, mat.NewDense(3, 20, nil))),
		"3 outputs for 2 labels":   rewritten(t, "V", array(t, mat.NewDense(21, 3, nil))),
		"NaN":                      rewritten(t, "W", array(t, poisoned)),
		"does not match its shape": rewritten(t, "W", huge),
		"has no schema":            rewritten(t, "manifest", array(t, []byte("{}"))),
	} {
		_, err := loadBytes(t, file)
		require.ErrorContains(t, err, cause)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(false, array(f, mat.NewDense(7, 20, nil)))
	f.Add(true, []byte(`{"model":"mlp","networks":1,"layers":1,"schema":{"version":1}}`))
	f.Fuzz(func(t *testing.T, isManifest bool, content []byte) {
		file := rewritten(t, "W", content)
		if isManifest {
			file = rewritten(t, "manifest", array(t, content))
		}
		if m, err := loadBytes(t, file); err == nil {
			require.NoError(t, m.Write(io.Discard))
		}
	})
}
