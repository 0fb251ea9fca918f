package serve

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/model"
)

const oddRows = `,,,,,
NA,?,,true,,
500,gold,1999-01-01,false,,
41.5,  BASIC ,someday,TRUE,,
`

func readCSV(t *testing.T, table string) (rows []map[string]string) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(table)).ReadAll()
	require.NoError(t, err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// asJSON types each cell as a program would.
func asJSON(row map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(row)) {
		value := cmp.Or(row[name], "null")
		if !json.Valid([]byte(value)) {
			value = strconv.Quote(value)
		}
		pairs = append(pairs, fmt.Sprintf("%q: %s", name, value))
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func number(t *testing.T, cell string) float64 {
	t.Helper()
	value, err := strconv.ParseFloat(cell, 64)
	require.NoError(t, err)
	return value
}

func TestServePredictAndThePackageAgree(t *testing.T) {
	for _, family := range families.All() {
		for label, other := range map[string]string{"churned": "spend", "spend": "churned"} {
			if label == "spend" && !family.Encoding.Regression {
				continue
			}
			t.Run(string(family.Name)+"/"+label, func(t *testing.T) {
				f := newFolder(t)
				f.gaggle(fmt.Sprintf("train customers.csv --model %s --label %s --ignore %s --type joined=date --rounds 8 --out model.npz", family.Name, label, other))
				// The rows are more than one batch. A line with only separators is no row, so one has a cell that is not read.
				table := customers(270, 2) + strings.Replace(oddRows, ",,,,,", ",,,,no,1", 1)
				f.write("new.csv", table)
				requireAgreement(f, readCSV(t, table))
			})
		}
	}
}

func requireAgreement(f folder, rows []map[string]string) {
	t, s := f.t, f.serve("model.npz")
	trained, err := model.Load(f.path("model.npz"))
	require.NoError(t, err)
	printed, served := f.gaggle("predict model.npz new.csv --keep plan"), s.ask("POST /predict?keep=plan", f.read("new.csv"))
	require.Equal(t, printed, served.body)
	require.Equal(t, strconv.Itoa(len(rows)), served.header.Get("Gaggle-Rows"))
	var notes []string
	require.NoError(t, json.Unmarshal([]byte(served.header.Get("Gaggle-Notes")), &notes))
	require.Contains(t, strings.Join(notes, "\n"), "“gold”")

	// All rows go together, and then the odd ones each alone.
	var sent []string
	for _, row := range rows {
		sent = append(sent, asJSON(row))
	}
	lines, odd := readCSV(t, printed), len(rows)-strings.Count(oddRows, "\n")
	for first, end := 0, len(rows); first < len(rows); first, end = max(first+1, odd), max(first+1, odd)+1 {
		var unseen [][]string
		if trained.IsRegression() {
			for i, got := range predictions[float64](s, "", sent[first:end]...) {
				want, err := trained.Predict(rows[first+i])
				require.NoError(t, err)
				require.InEpsilon(t, want.Value, got.Prediction, 1e-5, sent[first+i])
				require.InEpsilon(t, number(t, lines[first+i]["prediction"]), got.Prediction, 1e-5, sent[first+i])
				unseen = append(unseen, got.Unseen)
			}
		} else {
			for i, got := range predictions[string](s, "", sent[first:end]...) {
				want, err := trained.Predict(rows[first+i])
				require.NoError(t, err)
				require.Equal(t, want.Label, got.Prediction)
				require.InDelta(t, number(t, lines[first+i]["confidence"]), got.Confidence, 1e-5, sent[first+i])
				for class, label := range trained.Labels() {
					require.InDelta(t, want.Probabilities[class], got.Probabilities[label], 1e-5, sent[first+i])
				}
				unseen = append(unseen, got.Unseen)
			}
		}
		if first == 0 {
			require.Equal(t, [][]string{nil, nil, {"plan"}, {"joined"}}, unseen[odd:])
		}
	}
}

func TestAPointInJSONIsADecimalMarkWhateverTrainingHad(t *testing.T) {
	f := newFolder(t)
	table := "weight;size\n"
	for i := range 40 {
		table += fmt.Sprintf("%d,5;small\n%d.234;large\n", i%9, 1+i%9)
	}
	f.write("german.csv", table)
	f.gaggle("train german.csv --model trees --out model.npz")
	var sizes []string
	for _, got := range predictions[string](f.serve("model.npz"), "", `{"weight": 2.234}`, `{"weight": "2.234"}`, `{"Weight ": 2234}`, `[2.234e0]`) {
		sizes = append(sizes, got.Prediction)
	}
	require.Equal(t, []string{"small", "large", "large", "small"}, sizes, "a string is read as a cell of the training file")
}

func TestColumnsWithoutNamesTakeLists(t *testing.T) {
	f := newFolder(t)
	f.gaggle("train --rounds 2 --out model.npz")
	s, cells := f.serve("model.npz"), "2,8,3,5,1,8,13,0,6,6,10,8,0,8,0,8"
	trained, err := model.Load(f.path("model.npz"))
	require.NoError(t, err)
	want, err := trained.PredictRow(strings.Split(cells, ",")...)
	require.NoError(t, err)
	require.Equal(t, want.Confidence, predictions[string](s, "", "["+cells+"]")[0].Probabilities[want.Label])
	require.Contains(t, decode[refusal](t, http.StatusBadRequest, s.ask("POST /predict", `{"rows": [{"1": 2}]}`)).Error, "row 1 must be a list of 16 values")
}
