package web_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/jobs"
	"github.com/gaggle/gaggle/web"
)

func TestAFinishedJobPredictsAndHasAReport(t *testing.T) {
	s := serve(t, web.Config{}, jobs.Config{Local: true})
	next := s.events()
	upload := decode[jobs.Upload](t, http.StatusCreated, s.ask("POST /api/uploads?name=sides.csv", table))
	settings := `{"data": "` + upload.Data + `", "rounds": 30, "hidden": 8, "ignore": "b"}`

	found := decode[dataset.Inspection](t, http.StatusOK, s.ask("POST /api/inspect", settings))
	assert.Equal(t, []bool{true, false, true}, []bool{found.Columns[0].Used, found.Columns[1].Used, found.Columns[2].Label})
	assert.Contains(t, found.Notes[0], "sides.csv: ")
	found = decode[dataset.Inspection](t, http.StatusOK, s.ask("POST /api/inspect", `{"data": "`+upload.Data+`", "label": "c"}`))
	assert.Contains(t, found.Faults[0], `sides.csv has no column "c"`)

	decode[jobs.Job](t, http.StatusCreated, s.ask("POST /api/jobs", settings))
	for changes := (jobs.Changes{}); len(changes.Jobs) == 0 || !changes.Jobs[0].State.Ended(); {
		require.NoError(t, json.Unmarshal(next("jobs"), &changes))
	}
	const rows = `{"rows": [{"a": 1}, {"a": 9}]}`
	type prediction struct{ Prediction string }
	assert.Equal(t, []prediction{{"left"}, {"right"}}, decode[struct{ Predictions []prediction }](t, http.StatusOK, s.ask("POST /api/jobs/1/predict", rows)).Predictions)
	assert.Regexp(t, `^b,prediction,confidence\n9,left,`, s.ask("POST /api/jobs/1/predict?keep=b", table).body)
	assert.Contains(t, decode[failure](t, http.StatusBadRequest, s.ask("POST /api/jobs/1/predict", `{"rows": [{"a": "x"}]}`)).Error, "row 1, column “a”")

	assert.Regexp(t, `"label":"side","importance":\[\{"column":"a","loss":[\d.]+\}\],"report":true`, s.ask("GET /api/jobs/1", "").body)
	report := s.ask("GET /api/jobs/1/report", "")
	assert.Equal(t, "text/html; charset=utf-8", report.header.Get("Content-Type"))
	assert.NotContains(t, report.header.Get("Content-Security-Policy"), "script-src")
	assert.Contains(t, report.body, "sides.csv")

	// The model is in memory by now, and must go with its job.
	assert.Equal(t, http.StatusNoContent, s.ask("DELETE /api/jobs/1", "").status)
	assert.Equal(t, http.StatusNotFound, s.ask("POST /api/jobs/1/predict", rows).status)
	decode[jobs.Job](t, http.StatusCreated, s.ask("POST /api/jobs", `{"rounds": 1000000}`))
	assert.Equal(t, http.StatusConflict, s.ask("POST /api/jobs/2/predict", rows).status)
	assert.Equal(t, http.StatusConflict, s.ask("GET /api/jobs/2/report", "").status)
}
