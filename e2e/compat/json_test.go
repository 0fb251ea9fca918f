//go:build compat

package compat

import (
	"bufio"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// uncalibrated fixes the two defaults of a table's mlp that were changed to calibrate its probabilities.
const uncalibrated = "--smoothing 0.08 --weight-decay 0.01"

// A session uses one program, and keeps what it answered.
type session struct {
	service
	t     *testing.T
	facts facts
	// names hides from the facts what differs between two sessions.
	names *strings.Replacer
}

func (s session) record(step, text string) {
	for path, value := range flatten(s.t, text) {
		s.facts[step+": "+path] = strings.ReplaceAll(value, s.gaggle.Dir, "DIR")
	}
}

// command runs a command line with --json.
func (s session) command(line string) {
	s.t.Helper()
	outcome := s.gaggle.try(strings.Fields(s.names.Replace(line) + " --json")...)
	require.NotEmpty(s.t, outcome.Stdout, "%s: %s", line, outcome.Stderr)
	s.facts["gaggle "+line] = "exit status " + strconv.Itoa(outcome.Status)
	s.record("gaggle "+line, outcome.Stdout)
}

// request returns the body of the answer.
func (s session) request(method, path, body string) string {
	s.t.Helper()
	answer, step := s.call(method, path, body), method+" "+path
	kind, _, _ := strings.Cut(answer.header.Get("Content-Type"), ";")
	s.facts[step] = strconv.Itoa(answer.status) + " " + kind
	if kind == "application/json" {
		s.record(step, answer.body)
	}
	return answer.body
}

func newSession(g gaggle) (session, *gaggletest.Process) {
	s, node := g.withData().service("--max-jobs", "1"), g.node()
	return session{s, g.t, facts{}, strings.NewReplacer("URL", s.url, "NODE", node.Address(), "COORDINATOR", s.Address())}, node
}

func commandsSession(g gaggle) facts {
	s, node := newSession(g)
	g.List(node)
	g.node("--join", s.Address())
	for _, line := range []string{
		"split table.csv --out shards",
		"train small --rounds 2 --checkpoint saved",
		"train small --rounds 3 --checkpoint saved",
		"train table.csv --rounds 2 --out model.npz " + uncalibrated,
		"train small --rounds 2 --nodes nodes.txt --coordinator COORDINATOR",
		"eval model.npz table.csv",
		"sweep --dry-run",
		"sweep small --max-rounds 3",
		// It has one trial, since ties are now settled by the log loss.
		"sweep table.csv --min-rounds 3 --max-rounds 3 --hidden 4/8 --server URL " + uncalibrated,
		"doctor nodes.txt --data small",
		"nodes list nodes.txt",
		"nodes ping NODE",
		"jobs submit small --rounds 2 --wait --server URL",
		"jobs wait 3 --server URL",
		"jobs show 3 --server URL",
		"jobs list --server URL",
		"jobs model 3 --server URL",
		"jobs submit small --follow --since 2999-01-01 --rounds 1 --server URL",
		"jobs submit small --server URL",
		"jobs cancel 5 --server URL",
		"jobs delete 5 --server URL",
		"nodes shutdown nodes.txt",
	} {
		s.command(line)
		if strings.Contains(line, "--follow") {
			s.awaitJob("4", `"waiting_for":"shards"`)
		}
	}
	return s.facts
}

func (s session) awaitJob(id, text string) {
	s.t.Helper()
	await(s.t, "job "+id+" to show "+text, func() bool {
		return strings.Contains(s.call(http.MethodGet, "/api/jobs/"+id, "").body, text)
	})
}

func TestEveryCommandPrintsTheReleasesJSON(t *testing.T) {
	t.Parallel()
	released := commandsSession(release(t))
	for flag := range commandLineOf(release(t), facts{}) {
		if command, ok := strings.CutSuffix(flag, " --json"); ok {
			assert.True(t, released.has("^"+command+" "), "the session leaves out %s", command)
		}
	}
	assert.Empty(t, lost(released, commandsSession(today(t))))
}

func (f facts) has(pattern string) bool {
	wanted := regexp.MustCompile(pattern)
	for name := range f {
		if wanted.MatchString(name) {
			return true
		}
	}
	return false
}

func httpSession(g gaggle) facts {
	const get, post, del = http.MethodGet, http.MethodPost, http.MethodDelete
	s, _ := newSession(g)
	// With no node yet, job 1 holds the only place, and the others wait for their turn.
	s.submit([]string{"small", "--rounds", "2"})
	s.awaitJob("1", `"waiting_for":"nodes"`)
	var upload struct{ Data string }
	require.NoError(g.t, json.Unmarshal([]byte(s.request(post, "/api/uploads?name=table.csv", g.Read("table.csv")+"40,1.5,gold,\n")), &upload))
	s.request(post, "/api/jobs", `{"data": "`+upload.Data+`", "rounds": 2, "hidden": [8, 4], "label": "churned", "seed": null,
		"smoothing": 0.08, "weight_decay": 0.01}`)
	s.request(post, "/api/sweeps", `{"parameters": {"data": "small"}, "ranges": {"eta": "0.001/1000"},
		"min_rounds": 1, "max_rounds": 4, "factor": 2, "parallel": 1, "random": false}`)
	s.request(post, "/api/jobs?to-cancel", `{}`)
	s.request(post, "/api/jobs?refused", `{"rounds": -1}`)
	s.request(get, "/api/jobs?state=running&limit=1", "")
	s.request(post, "/api/jobs/4/cancel", "")
	s.request(get, "/api/jobs/4/model", "")
	s.request(del, "/api/jobs/4", "")
	s.request(get, "/api/jobs/4", "")

	g.node("--join", s.Address())
	s.jobs("wait", "3")
	for _, path := range strings.Fields(`/ /healthz /api/server /api/schema /api/nodes /api/timeline /api/timeline?job=1&limit=1
		/api/jobs /api/jobs/1 /api/jobs/1?errors_from=1 /api/jobs/1/model /api/jobs/2 /api/jobs/3`) {
		s.request(get, path, "")
	}
	s.facts["the trials"] = s.request(get, "/api/sweeps/3/trials", "")
	for _, metric := range regexp.MustCompile(`# TYPE (gaggle_\w+) (\w+)`).FindAllStringSubmatch(s.request(get, "/metrics", ""), -1) {
		s.facts["the metric "+metric[1]] = metric[2]
	}
	s.recordEvents()
	s.request(post, "/api/login", `{"token": ""}`)
	s.request(post, "/api/logout", "")
	s.request(post, "/api/nodes/shutdown", "")
	return s.facts
}

// recordEvents reads the two events with which a stream begins.
func (s session) recordEvents() {
	response := s.open(http.MethodGet, "/api/events", "")
	defer response.Body.Close()
	event := ""
	for lines := bufio.NewScanner(response.Body); !s.facts.has("events jobs:") || !s.facts.has("events nodes:"); {
		require.True(s.t, lines.Scan(), "the stream ended: %v", lines.Err())
		switch field, value, _ := strings.Cut(lines.Text(), ": "); field {
		case "event":
			event = value
		case "data":
			s.record("GET /api/events "+event, value)
		}
	}
}

func TestEveryRouteGivesTheReleasesAnswer(t *testing.T) {
	t.Parallel()
	released := httpSession(release(t))

	// A server does not list its paths, but it does name the methods of each.
	source, err := os.ReadFile(filepath.Join(gaggletest.ReleaseRoot(t), "web", "routes.go"))
	require.NoError(t, err)
	paths := regexp.MustCompile(`"(/\S+)": +\{`).FindAllStringSubmatch(string(source), -1)
	require.NotEmpty(t, paths)
	s := release(t).service()
	for _, path := range paths {
		for method := range strings.SplitSeq(s.call(http.MethodOptions, path[1], "").header.Get("Allow"), ", ") {
			route := method + " " + strings.ReplaceAll(path[1], "{id}", `\d+`)
			assert.True(t, released.has("^"+route+"($|[? ])"), "the session leaves out %s", route)
		}
	}
	released["GET /api/schema: .parameters[holdout].min"] = "0" // Its range has grown.
	assert.Empty(t, lost(released, httpSession(today(t))))
}
