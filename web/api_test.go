package web_test

import (
	"bytes"
	"encoding/json"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/jobs"
	"github.com/gaggle/gaggle/model"
	"github.com/gaggle/gaggle/web"
)

func TestFromAnUploadToAModel(t *testing.T) {
	s := serve(t, web.Config{}, jobs.Config{Local: true})
	next := s.events()
	assert.JSONEq(t, `{"all": true, "jobs": [], "deleted": []}`, string(next("jobs")))
	assert.JSONEq(t, `{"nodes": []}`, string(next("nodes")))
	awaitChange := func(wanted func(jobs.Changes) bool) {
		for changes := (jobs.Changes{}); !wanted(changes); {
			require.NoError(t, json.Unmarshal(next("jobs"), &changes))
		}
	}

	const name = "<b>\n\nevent: nodes\n.csv"
	upload := decode[jobs.Upload](t, http.StatusCreated, s.ask("POST /api/uploads?name="+url.QueryEscape(name), table))
	assert.Equal(t, []string{"a", "b", "side"}, upload.Columns)
	submitted := s.ask("POST /api/jobs", `{"data": "`+upload.Data+`", "rounds": 3, "hidden": [4]}`)
	assert.Equal(t, "1", decode[jobs.Job](t, http.StatusCreated, submitted).ID)
	assert.Equal(t, "/api/jobs/1", submitted.header.Get("Location"))
	awaitChange(func(c jobs.Changes) bool { return len(c.Jobs) == 1 && c.Jobs[0].State.Ended() })

	job := decode[jobs.Job](t, http.StatusOK, s.ask("GET /api/jobs/1", ""))
	require.Equal(t, jobs.Finished, job.State, job.Cause)
	assert.Equal(t, name, job.Name)
	require.Len(t, job.Errors, 4)
	assert.Equal(t, job.Errors[3:], decode[jobs.Job](t, http.StatusOK, s.ask("GET /api/jobs/1?errors_from=3", "")).Errors)
	assert.Contains(t, string(next("nodes")), `"address":"local"`)
	spans := decode[struct{ Spans []coordinator.Span }](t, http.StatusOK, s.ask("GET /api/timeline?job=1", "")).Spans
	assert.Equal(t, []int{1, 3}, []int{spans[0].Round, spans[len(spans)-1].Round})
	assert.Equal(t, spans[2:], decode[struct{ Spans []coordinator.Span }](t, http.StatusOK, s.ask("GET /api/timeline?limit=1", "")).Spans)
	assert.Contains(t, s.ask("GET /api/timeline?job=2", "").body, `"spans":[]`)
	metrics := s.ask("GET /metrics", "").body
	assert.Contains(t, metrics, `gaggle_jobs{state="finished"} 1`)
	assert.Contains(t, metrics, `gaggle_node_tasks_total{node="local"} 3`)

	download, path := s.ask("GET /api/jobs/1/model", ""), filepath.Join(t.TempDir(), "model.npz")
	assert.Equal(t, "attachment; filename=model-1.npz", download.header.Get("Content-Disposition"))
	require.NoError(t, os.WriteFile(path, []byte(download.body), 0o644))
	trained, err := model.Load(path)
	require.NoError(t, err)
	assert.Equal(t, []string{"left", "right"}, trained.Labels())

	assert.Equal(t, http.StatusConflict, s.ask("POST /api/jobs/1/cancel", "").status)
	assert.Equal(t, http.StatusNoContent, s.ask("DELETE /api/jobs/1", "").status)
	awaitChange(func(c jobs.Changes) bool { return slices.Equal(c.Deleted, []string{"1"}) })
}

func TestRefusalsAreJSONAndNameTheParameter(t *testing.T) {
	s := serve(t, web.Config{}, jobs.Config{})
	for _, c := range []struct {
		route, body string
		status      int
		parameter   string
	}{
		{"POST /api/jobs", `{"rounds": -1}`, 400, "rounds"},
		{"POST /api/jobs", "\ufeff" + `{"rounds": 1.5}`, 400, "rounds"},
		{"POST /api/jobs", `{"round": 1}`, 400, "round"},
		{"POST /api/jobs", `{"eta": "NaN"}`, 400, "eta"},
		{"POST /api/jobs", `{"model": "cnn"}`, 400, "model"},
		{"POST /api/jobs", `{"batch": 32}`, 400, "batch"},
		{"POST /api/jobs", `{"data": "no such folder"}`, 400, "data"},
		{"POST /api/jobs", `{"data": 7}`, 400, "data"},
		{"POST /api/jobs", `{"validate": "no such file"}`, 400, "validate"},
		{"POST /api/jobs", ``, 400, ""},
		{"POST /api/jobs", `null`, 400, ""},
		{"POST /api/jobs", `{} {}`, 400, ""},
		{"POST /api/jobs", `{"label": "` + strings.Repeat("x", 70_000) + `"}`, 413, ""},
		{"POST /api/uploads", ``, 400, "data"},
		{"POST /api/columns", `{"data": "api_test.go"}`, 400, "data"},
		{"POST /api/columns", `{"data": "upload:../jobs.db"}`, 400, "data"},
		{"POST /api/inspect", `{"data": "api_test.go"}`, 400, "data"},
		{"POST /api/sweeps", `{"parameters": {"rounds": -1}}`, 400, "rounds"},
		{"POST /api/sweeps", `{"maxrounds": 9}`, 400, "maxrounds"},
		{"GET /api/jobs?state=done", ``, 400, "state"},
		{"GET /api/jobs?limit=-1", ``, 400, "limit"},
		{"GET /api/jobs/1", ``, 404, ""},
		{"GET /api/jobs/..%2Fjobs.db/model", ``, 404, ""},
		{"GET /api/job", ``, 404, ""},
		{"GET /api/jobs/1/cancel", ``, 405, ""},
		{"GET /api/nodes/shutdown", ``, 405, ""},
	} {
		refused := decode[failure](t, c.status, s.ask(c.route, c.body))
		assert.Equal(t, c.parameter, refused.Parameter, "%s %.40s", c.route, c.body)
		assert.NotEmpty(t, refused.Error)
	}
	assert.JSONEq(t, `{"jobs": []}`, s.ask("GET /api/jobs", "").body)
}

func TestAFullQueueSaysSoAndARepeatedKeyIsNoNewJob(t *testing.T) {
	s := serve(t, web.Config{}, jobs.Config{MaxRunning: 1, MaxPending: 1})
	body := `{"data": "` + decode[jobs.Upload](t, http.StatusCreated, s.ask("POST /api/uploads", table)).Data + `"}`
	assert.Equal(t, "nodes", decode[jobs.Job](t, http.StatusCreated, s.ask("POST /api/jobs", body)).WaitingFor)
	for range 2 {
		assert.Equal(t, "2", decode[jobs.Job](t, http.StatusCreated, s.ask("POST /api/jobs", body, "Idempotency-Key: k")).ID)
	}
	full := s.ask("POST /api/jobs", body)
	assert.Contains(t, decode[failure](t, http.StatusTooManyRequests, full).Error, "the queue is full")
	assert.NotEmpty(t, full.header.Get("Retry-After"))

	for query, want := range map[string]string{"limit=1": "2", "state=running": "1"} {
		list := decode[struct{ Jobs []jobs.Job }](t, http.StatusOK, s.ask("GET /api/jobs?"+query, "")).Jobs
		require.Len(t, list, 1)
		assert.Equal(t, want, list[0].ID)
	}
	assert.Equal(t, http.StatusConflict, s.ask("GET /api/jobs/1/model", "").status)
	assert.Equal(t, jobs.Cancelled, decode[jobs.Job](t, http.StatusOK, s.ask("POST /api/jobs/1/cancel", "")).State)
}

func TestUploadsAreLimitedInEveryForm(t *testing.T) {
	s := serve(t, web.Config{MaxUploadBytes: int64(len(table))}, jobs.Config{})
	for text, status := range map[string]int{table: http.StatusCreated, table + "\n": http.StatusRequestEntityTooLarge} {
		assert.Equal(t, status, s.ask("POST /api/uploads", text).status)
		chunked := io.MultiReader(strings.NewReader(text))
		assert.Equal(t, status, s.send("POST /api/uploads", chunked).status)

		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		require.NoError(t, form.WriteField("comment", "before the file"))
		file, err := form.CreateFormFile("file", "sides.csv")
		require.NoError(t, err)
		_, err = io.WriteString(file, text)
		require.NoError(t, err)
		require.NoError(t, form.Close())
		answer := decode[jobs.Upload](t, status, s.send("POST /api/uploads", &body, "Content-Type: "+form.FormDataContentType()))
		assert.Equal(t, status == http.StatusCreated, answer.Name == "sides.csv")
	}
	assert.Equal(t, http.StatusBadRequest, s.ask("POST /api/uploads", "--x--\r\n", "Content-Type: multipart/form-data; boundary=x").status)
}

func TestTheSchemaHasEveryParameter(t *testing.T) {
	s := serve(t, web.Config{}, jobs.Config{})
	schema := decode[struct{ Parameters []param.Definition }](t, http.StatusOK, s.ask("GET /api/schema", "")).Parameters
	require.Len(t, schema, len(params.Definitions()))
	rounds := schema[slices.IndexFunc(schema, func(d param.Definition) bool { return d.Name == "rounds" })]
	assert.Equal(t, []float64{0, 25, 1e6}, []float64{*rounds.Min, *rounds.Default, *rounds.Max})
}

func TestStreamsThatNobodyReadsAreBoundedAndDelayNobody(t *testing.T) {
	s := serve(t, web.Config{}, jobs.Config{})
	for range 256 {
		s.events()
	}
	assert.Equal(t, http.StatusTooManyRequests, s.ask("GET /api/events", "").status)
	upload := decode[jobs.Upload](t, http.StatusCreated, s.ask("POST /api/uploads", table))
	assert.Equal(t, http.StatusCreated, s.ask("POST /api/jobs", `{"data": "`+upload.Data+`"}`).status)
}

func TestSilentConnectionsMakeRoomForCallers(t *testing.T) {
	s := serve(t, web.Config{}, jobs.Config{})
	silent := make([]net.Conn, 520)
	for i := range silent {
		var err error
		silent[i], err = net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
		require.NoError(t, err)
		defer silent[i].Close()
	}
	assert.Equal(t, http.StatusOK, s.ask("GET /healthz", "").status)
	// The answer shows that all were accepted, and the server's own timeout is far off.
	require.NoError(t, silent[0].SetReadDeadline(time.Now().Add(10*time.Second)))
	_, err := silent[0].Read(make([]byte, 1))
	assert.ErrorIs(t, err, io.EOF)
}
