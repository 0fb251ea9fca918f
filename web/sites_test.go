package web_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/hub"
	"github.com/gaggle/gaggle/internal/cluster/link/sitecalls"
	offering "github.com/gaggle/gaggle/internal/cluster/site"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/jobs"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/web"
)

// inBackground runs until it is stopped or the test ends.
func inBackground(t *testing.T, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	t.Cleanup(running.Wait)
	return cancel
}

// serveWithHub has no nodes. join starts a site that offers the fixture's table as "sides", less its column b.
func serveWithHub(t *testing.T) (s site, join func(id string) (leave func())) {
	sites := hub.New(hub.Config{})
	context.AfterFunc(t.Context(), sites.Close)
	port, err := wire.Listen(wire.ServerConfig{Bind: "127.0.0.1", Sites: sites.Take})
	require.NoError(t, err)
	inBackground(t, func(ctx context.Context) {
		assert.NoError(t, port.Serve(ctx, func(wire.Peer) thrift.TProcessor { return sitecalls.NewSiteHostProcessor(nil) }))
	})
	path := filepath.Join(t.TempDir(), "sides.csv")
	require.NoError(t, os.WriteFile(path, []byte(table), 0o644))
	return serveFor(t, coordinator.Config{Sites: sites}, web.Config{}, jobs.Config{}), func(id string) func() {
		joining, err := offering.New(t.Context(), offering.Config{
			ID: id, Coordinator: port.Addr().String(), Tables: map[string][]string{"sides": {path}}, Withhold: []string{"b"},
			MinCount: 1, Workers: ml.NewWorkers(1), Log: slog.New(slog.DiscardHandler),
		})
		require.NoError(t, err)
		return inBackground(t, joining.Serve)
	}
}

type siteList struct{ Sites []hub.Status }

func TestACoordinatorWithoutAHubListsNoSites(t *testing.T) {
	assert.JSONEq(t, `{"sites": []}`, serve(t, web.Config{}, jobs.Config{}).ask("GET /api/sites", "").body)
}

func TestSitesAreListedAsTheyComeAndGo(t *testing.T) {
	t.Parallel()
	s, join := serveWithHub(t)
	first := func(next func(string) []byte) hub.Status {
		var list siteList
		require.NoError(t, json.Unmarshal(next("sites"), &list))
		require.Len(t, list.Sites, 1)
		return list.Sites[0]
	}
	next := s.events()
	leave := join("north")
	joined := first(next)
	assert.Equal(t, []any{"north", "connected", false}, []any{joined.ID, joined.State, joined.TLS})
	assert.Equal(t, []hub.Table{{Name: "sides", Columns: []string{"a", "side"}}}, joined.Tables)
	assert.Equal(t, []hub.Status{joined}, decode[siteList](t, http.StatusOK, s.ask("GET /api/sites", "")).Sites)
	assert.Equal(t, joined, first(s.events()), "a later stream starts with the sites")
	assert.Equal(t, http.StatusMethodNotAllowed, s.ask("POST /api/sites", "{}").status)

	leave()
	gone := first(next)
	assert.Equal(t, "away", gone.State)
	assert.True(t, gone.Since.After(joined.Since))
}

func TestAJobOnSites(t *testing.T) {
	t.Parallel()
	s, join := serveWithHub(t)
	assert.Equal(t, "sites", decode[failure](t, http.StatusBadRequest, s.ask("POST /api/jobs", `{"data": "site:sides"}`)).Parameter)
	const request = `{"data": "site:sides", "sites": 2, "label": "side", "model": "trees", "rounds": 2, "ensemble": 1, "holdout": 0}`
	inspect := func() dataset.Inspection {
		return decode[dataset.Inspection](t, http.StatusOK, s.ask("POST /api/inspect", request))
	}
	assert.Equal(t, []string{"a job would wait for 2 sites with the table sides"}, inspect().Faults)
	assert.Equal(t, "2 sites with the table sides", inspect().Awaited)

	next := s.events()
	await := func(reached func(jobs.Job) bool) jobs.Job {
		for {
			var changes struct{ Jobs []jobs.Job }
			require.NoError(t, json.Unmarshal(next("jobs"), &changes))
			if len(changes.Jobs) > 0 && (reached(changes.Jobs[0]) || changes.Jobs[0].State.Ended()) {
				return changes.Jobs[0]
			}
		}
	}
	decode[jobs.Job](t, http.StatusCreated, s.ask("POST /api/jobs", request))
	assert.Equal(t, "sites", await(func(job jobs.Job) bool { return job.State == jobs.Running }).WaitingFor)
	join("north")
	join("south")
	job := await(func(jobs.Job) bool { return false })
	require.Equal(t, jobs.Finished, job.State, job.Cause)
	assert.Contains(t, string(job.Params), `"sites":"north,south"`)
	require.Len(t, job.Sites, 2)
	for _, own := range job.Sites {
		assert.Equal(t, 10, own.TrainingRows, own.ID)
		assert.Positive(t, own.BytesSent, own.ID)
	}
	assert.Len(t, inspect().Sites, 2)
	assert.Contains(t, s.ask("GET /api/jobs/1/report", "").body, "Scores at each site")
	assert.Contains(t, s.ask("POST /api/jobs/1/predict", "a\n1\n", "Content-Type: text/csv").body, "left")
}
