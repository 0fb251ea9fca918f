package sites

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/jobs"
)

// A service is a coordinator with a queue, and with no node.
type service struct {
	*gaggletest.Process
	study *study
	url   string
}

// serve starts one on the study's port. Each has the state of the one before it.
func (s *study) serve(flags ...string) service {
	s.t.Helper()
	p := s.head.Coordinator(s.port, "1", append([]string{"--http", "0", "--state", "state", "--threads", "1"}, flags...)...)
	return service{p, s, "http://127.0.0.1:" + p.Await(`msg=http port=(\d+)`)[1]}
}

func (s service) call(method, path, body string, wantStatus int) []byte {
	t := s.study.t
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(body))
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, wantStatus, response.StatusCode, "%s", answer)
	return answer
}

func (s service) submit(path, body string) (id string) {
	s.study.t.Helper()
	var job jobs.Job
	require.NoError(s.study.t, json.Unmarshal(s.call(http.MethodPost, path, body, http.StatusCreated), &job))
	return job.ID
}

func (s service) awaitJob(id string, wanted func(jobs.Job) bool) (job jobs.Job) {
	t := s.study.t
	t.Helper()
	await(t, "job "+id, func() bool {
		job = jobs.Job{}
		require.NoError(t, json.Unmarshal(s.call(http.MethodGet, "/api/jobs/"+id, "", http.StatusOK), &job))
		require.False(t, job.State.Ended() && !wanted(job), "job %s is %s: %s", id, job.State, job.Cause)
		require.NotEqual(t, "nodes", job.WaitingFor, "a job on sites needs none")
		return wanted(job)
	})
	return job
}

func finished(job jobs.Job) bool { return job.State == jobs.Finished }

func waitingFor(whom string) func(jobs.Job) bool {
	return func(job jobs.Job) bool { return job.WaitingFor == "sites" && job.Waiting == "waiting for "+whom }
}

// requireModel compares a job's model with that of 'gaggle train', which takes the coordinator's place.
func (s service) requireModel(id string, job []string, flags ...string) {
	s.study.t.Helper()
	s.study.head.Write("queued.npz", string(s.call(http.MethodGet, "/api/jobs/"+id+"/model", "", http.StatusOK)))
	s.Kill()
	require.Equal(s.study.t, s.study.train(job, flags...).Result().Model, s.study.head.Digest("queued.npz"))
}

const queuedTrees = `"data": "site:patients", "label": "disease", "model": "trees", "rounds": 12, "ensemble": 1, "depth": 3`

func TestTheAPIListsSitesAndTheirTables(t *testing.T) {
	s := newStudy(t)
	coordinator := s.serve()
	assert.JSONEq(t, `{"sites": []}`, string(coordinator.call(http.MethodGet, "/api/sites", "", http.StatusOK)))
	s.site("north", rig.Patients(1, 20).CSV(), "--withhold", "ward,stay")
	s.site("south", rig.Patients(2, 20).CSV(), "--withhold", "age,ward,stay")
	coordinator.AwaitCount("a site has joined", 2)
	s.sites[0].Await("msg=joined")
	s.sites[1].Kill()
	coordinator.Await("a site has gone")

	type table struct {
		Name    string
		Columns []string
	}
	type listed struct {
		ID, State string
		Tables    []table
	}
	var list struct{ Sites []listed }
	answer := coordinator.call(http.MethodGet, "/api/sites", "", http.StatusOK)
	require.NoError(t, json.Unmarshal(answer, &list))
	assert.Equal(t, []listed{
		{"north", "connected", []table{{"patients", []string{"age", "pressure", "disease"}}}},
		{"south", "away", []table{{"patients", []string{"pressure", "disease"}}}},
	}, list.Sites)
	s.requireNoLeak(string(answer))
}

func TestTheAPIRequiresSites(t *testing.T) {
	coordinator := newStudy(t).serve()
	for _, request := range [][2]string{
		{"/api/jobs", `{` + queuedTrees + `}`},
		{"/api/jobs", `{` + queuedTrees + `, "sites": 0}`},
		{"/api/jobs", `{` + queuedTrees + `, "sites": ""}`},
		{"/api/jobs", `{` + queuedTrees + `, "sites": []}`},
		{"/api/jobs", `{` + queuedTrees + `, "sites": ["north", "north"]}`},
		{"/api/jobs", `{"sites": 2}`},
		{"/api/sweeps", `{"parameters": {"data": "site:patients"}}`},
	} {
		assert.Regexp(t, `"parameter": ?"sites"`, string(coordinator.call(http.MethodPost, request[0], request[1], http.StatusBadRequest)), request[1])
	}
}

func TestAQueuedJobRunsOnSites(t *testing.T) {
	s := newStudy(t)
	coordinator := s.serve()
	s.site("north", planted(1).CSV())
	id := coordinator.submit("/api/jobs", `{`+queuedTrees+`, "sites": 2}`)
	coordinator.awaitJob(id, waitingFor("1 more site with the table patients, beside site north"))
	s.site("south", planted(2).CSV())
	coordinator.awaitJob(id, finished)

	shown := string(coordinator.call(http.MethodGet, "/api/jobs/"+id, "", http.StatusOK))
	assert.Len(t, siteScores(t, shown), 2)
	for _, site := range s.sites {
		site.Await(`msg="job ended"`)
	}
	s.requireNoLeak(shown, string(coordinator.call(http.MethodGet, "/api/jobs/"+id+"/report", "", http.StatusOK)), coordinator.Output())

	client := s.head.Gaggle(slices.Concat([]string{"jobs", "submit", "site:patients", "--sites", "south,north", "--wait", "--server", coordinator.url}, trees)...)
	require.Zero(t, client.Status, client.Stderr)
	coordinator.requireModel("2", trees)
}

func TestAQueuedJobKeepsItsSitesThroughARestart(t *testing.T) {
	s := newStudy(t)
	coordinator := s.serve()
	_, south := s.twoSites()
	var id string
	verdict := s.caught(south, trees, func() { id = coordinator.submit("/api/jobs", `{`+queuedTrees+`, "sites": 2}`) })
	running := coordinator.awaitJob(id, func(job jobs.Job) bool { return job.Round > 0 })
	assert.Regexp(t, `"sites": ?"north,south"`, string(running.Params))
	s.awaitCheckpoint("state/checkpoints/" + id)
	south.Kill()
	verdict <- rig.Cut
	coordinator.awaitJob(id, waitingFor("site south with the table patients"))
	coordinator.Kill()

	// Two sites are there again, but they are not the job's two.
	s.site("west", rig.Patients(3, 100).CSV())
	coordinator = s.serve()
	coordinator.AwaitCount("a site has joined", 2)
	coordinator.awaitJob(id, waitingFor("site south with the table patients"))
	south.start()
	assert.Positive(t, coordinator.awaitJob(id, finished).ResumedFrom)
	coordinator.requireModel(id, trees, "--sites", "north,south")
}

func TestASweepRunsOnSites(t *testing.T) {
	s := newStudy(t)
	s.site("north", planted(1).CSV())
	south := s.site("south", planted(2).CSV())
	coordinator := s.serve()
	id := coordinator.submit("/api/sweeps", `{"parameters": {"data": "site:patients", "sites": 2, "label": "disease", "model": "trees", "ensemble": 1},
		"ranges": {"depth": "2/3"}, "grid": true, "max_rounds": 4}`)
	job := coordinator.awaitJob(id, finished)
	assert.Regexp(t, `"sites": ?"north,south"`, string(job.Params))
	var status struct{ Trials []struct{ State string } }
	require.NoError(t, json.Unmarshal(job.Detail, &status))
	assert.Equal(t, []struct{ State string }{{"finished"}, {"finished"}}, status.Trials)
	s.head.Write("queued.npz", string(coordinator.call(http.MethodGet, "/api/jobs/"+id+"/model", "", http.StatusOK)))
	coordinator.Kill()

	flags := strings.Fields("--label disease --model trees --ensemble 1 --depth 2/3 --grid --max-rounds 4 --checkpoint saved --out alone.npz")
	alone := s.run("sweep", flags...)
	require.Zero(t, alone.Status, alone.Stderr)
	assert.Equal(t, s.head.Digest("alone.npz"), s.head.Digest("queued.npz"))
	s.requireNoLeak(coordinator.Output(), alone.Stdout, alone.Stderr)

	assert.NotContains(t, s.run("sweep", flags...).Stderr, "have changed")
	south.write(planted(3).CSV())
	assert.Contains(t, s.run("sweep", flags...).Stderr, "the rows of site south have changed")
}

func TestACancelledJobEndsAtItsSites(t *testing.T) {
	s := newStudy(t)
	coordinator := s.serve()
	north, south := s.twoSites()
	var id string
	verdict := s.caught(south, trees, func() { id = coordinator.submit("/api/jobs", `{`+queuedTrees+`, "sites": ["north", "south"]}`) })
	coordinator.call(http.MethodPost, "/api/jobs/"+id+"/cancel", "", http.StatusOK)
	north.Await(`msg="job ended"`)
	verdict <- rig.Pass
	coordinator.awaitJob(id, func(job jobs.Job) bool { return job.State == jobs.Cancelled })
	coordinator.awaitJob(coordinator.submit("/api/jobs", `{`+queuedTrees+`, "sites": 2}`), finished)
}
