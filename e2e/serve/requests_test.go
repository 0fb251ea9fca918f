package serve

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

type refusal struct {
	Error, Parameter, Column string
	Row                      int
}

const trainChurn = "train customers.csv --model trees --label churned --ignore spend --rounds 5"

func TestRequests(t *testing.T) {
	f := newFolder(t)
	f.gaggle(trainChurn + " --out model.npz")
	s := f.serve("model.npz", "--max-upload-size", "6MiB")
	second := func(row string) string { return `{"rows": [` + aRow + "," + row + "]}" }
	const table = "age,plan,joined,member\n41,basic,2024-03-15,true\n"

	for _, c := range []struct {
		query, body string
		want        refusal
	}{
		{"", second(strings.Replace(aRow, "41", `"old"`, 1)), refusal{Error: "row 2, column “age”: “old” is not a finite number", Row: 2, Column: "age"}},
		{"", second(strings.Replace(aRow, "41", "1e999", 1)), refusal{Error: "row 2, column “age”", Row: 2, Column: "age"}},
		{"", second(strings.Replace(aRow, "41", "[41]", 1)), refusal{Error: "row 2 has a list or an object for column “age”", Row: 2, Column: "age"}},
		{"", second(strings.Replace(aRow, "plan", "plna", 1)), refusal{Error: "row 2 has no column “plan”; give null", Row: 2, Column: "plan"}},
		{"", second(strings.Replace(aRow, "41", "NaN", 1)), refusal{Error: "row 2 is not JSON, in which a missing value is null", Row: 2}},
		{"", second(strings.Replace(aRow, `"2024-03-15"`, "1710460800000", 1)), refusal{Error: "row 2 has a number for column “joined”", Row: 2, Column: "joined"}},
		{"", second("[41]"), refusal{Error: "row 2 has 1 value, and the model reads 4 columns", Row: 2}},
		{"", second("null"), refusal{Error: "row 2 must be an object", Row: 2}},
		{"", second(`"` + strings.Repeat("x", 5<<20) + `"`), refusal{Error: "row 2 is longer than the limit", Row: 2}},
		{"", aRow, refusal{Error: `of the form {"rows": [{"COLUMN": VALUE, ...}, ...]}, and has "age"`}},
		{"", "[" + aRow + "]", refusal{Error: `of the form {"rows"`}},
		{"", `[[41, "basic", null, true]]`, refusal{Error: `of the form {"rows"`}},
		{"", `{"rows": [` + aRow, refusal{Error: `of the form {"rows"`}},
		{"", `{"rows": [], "threshold": 0.3}`, refusal{Error: `and has "threshold"`}},
		{"", second(aRow) + second(aRow), refusal{Error: "must be one JSON object"}},
		{"", "", refusal{Error: "it has no rows"}},
		{"?name=new.csv", table + "old,basic,,\n", refusal{Error: "new.csv, line 3, column 1 “age”: “old”"}},
		{"", "age,plan\n41,basic\n", refusal{Error: "lacks 2 columns"}},
		{"?treshold=0.3", table, refusal{Error: "is unknown", Parameter: "treshold"}},
		{"?threshold=0.3", table, refusal{Error: "must name the class", Parameter: "positive"}},
		{"?positive=maybe&threshold=0.3", table, refusal{Error: "the positive class must be"}},
		{"?keep=", table, refusal{Error: "needs a column", Parameter: "keep"}},
		{"?keep=age", second(aRow), refusal{Error: "applies only to a table", Parameter: "keep"}},
	} {
		got := decode[refusal](t, http.StatusBadRequest, s.ask("POST /predict"+c.query, c.body))
		require.Contains(t, got.Error, c.want.Error)
		got.Error = c.want.Error
		require.Equal(t, c.want, got)
	}

	require.Equal(t, "{\"predictions\":[]}\n", s.ask("POST /predict", "\ufeff {\"rows\": []}\r\n").body)
	twins := predictions[string](s, "", aRow, `[41, "basic", "2024-03-15", true]`)
	require.Equal(t, "no", twins[0].Prediction)
	require.Equal(t, twins[0], twins[1], "a list is in the order of the training file")
	require.Equal(t, `=yes "é"`, predictions[string](s, "?positive=no&threshold=1", aRow)[0].Prediction)
	require.Equal(t, twins[:1], predictions[string](s, "?positive=no", aRow))

	const asCurl = "Content-Type: application/x-www-form-urlencoded"
	for _, lines := range []string{table, f.read("customers.csv")} {
		require.Contains(t, decode[refusal](t, http.StatusBadRequest, s.ask("POST /predict", strings.ReplaceAll(lines, "\n", ""), asCurl)).Error, "use --data-binary")
	}
	require.Equal(t, "prediction,confidence\n", s.ask("POST /predict", "age,plan,joined,member\n", asCurl).body)
	f.write("new.csv", table+"old,basic,,\n")
	served := s.ask("POST /predict?keep_going&probabilities=true&positive=no&threshold=1", f.read("new.csv"))
	require.Equal(t, f.gaggle("predict model.npz new.csv --keep-going --probabilities --positive no --threshold 1"), served.body)
	require.Contains(t, served.header.Get("Gaggle-Notes"), `["warning: the table: 1 bad row of 2 got no prediction"`)

	// This answer is too long to be kept in memory.
	f.write("long.csv", table+strings.Repeat("70,plus,,\n", 60_000))
	require.Equal(t, f.gaggle("predict model.npz long.csv --probabilities"), s.ask("POST /predict?probabilities", f.read("long.csv")).body)

	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := io.WriteString(packer, table+strings.Repeat("\n", 7<<20))
	require.NoError(t, err)
	require.NoError(t, packer.Close())
	require.Contains(t, decode[refusal](t, http.StatusBadRequest, s.ask("POST /predict", packed.String())).Error, "limit")

	described := decode[struct {
		Task, Label string
		Columns     []struct{ Name, Type string }
	}](t, http.StatusOK, s.ask("GET /model", ""))
	require.Equal(t, "classification churned", described.Task+" "+described.Label)
	require.Equal(t, []struct{ Name, Type string }{{"age", "number"}, {"plan", "category"}, {"joined", "date"}, {"member", "category"}}, described.Columns)
	metrics := s.ask("GET /metrics", "").body
	require.Contains(t, metrics, "gaggle_predict_requests_total{code=\"200\"} 7\n")
	require.Contains(t, metrics, "gaggle_predict_rows_total 60007\n")
}

func TestGuards(t *testing.T) {
	f := newFolder(t)
	f.gaggle(trainChurn + " --out model.npz")
	const token, body = "Authorization: Bearer sesame", `{"rows": [` + aRow + "]}"
	s := f.serve("model.npz", "--token", "sesame", "--max-upload-size", "1KiB")
	require.Equal(t, "ok\n", s.ask("GET /healthz", "").body)
	for _, route := range []string{"POST /predict", "GET /model", "GET /metrics"} {
		require.Equal(t, http.StatusUnauthorized, s.ask(route, body).status, route)
		require.Equal(t, http.StatusUnauthorized, s.ask(route, body, token+"x").status, route)
		require.Equal(t, http.StatusForbidden, s.ask(route, body, token, "Origin: https://example.com").status, route)
		require.Equal(t, http.StatusOK, s.ask(route, body, token).status, route)
	}
	require.Equal(t, http.StatusMethodNotAllowed, s.ask("GET /predict", "", token).status)
	require.Equal(t, http.StatusNotFound, s.ask("GET /", "", token).status)
	for _, large := range []string{f.read("customers.csv"), `{"rows": [` + strings.Repeat(aRow+",", 20) + aRow + "]}"} {
		require.Equal(t, http.StatusRequestEntityTooLarge, s.ask("POST /predict", large, token).status)
	}
	require.Equal(t, http.StatusForbidden, f.serve("model.npz", "--allow", "192.0.2.0/24").ask("GET /healthz", "").status)

	for line, want := range map[string]string{
		"model.npz --http 0.0.0.0:0":  "needs --token",
		"model.npz --http 0 --allow=": "--allow is empty",
		"absent.npz --http 0":         "absent.npz",
		"customers.csv --http 0":      "cannot use customers.csv as a model",
	} {
		outcome := gaggletest.Gaggle(t, f.dir, append([]string{"serve"}, strings.Fields(line)...)...)
		require.NotZero(t, outcome.Status, line)
		require.Contains(t, outcome.Stderr, want)
	}
}
