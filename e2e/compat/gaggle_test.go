//go:build compat

package compat

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func TestMain(m *testing.M) {
	rig.Overlap()
	os.Exit(m.Run())
}

// A gaggle is the released program or today's, in a working folder.
type gaggle struct {
	rig.Machine
	t       *testing.T
	program string
}

func release(t *testing.T) gaggle { return gaggle{rig.NewMachine(t), t, gaggletest.ReleaseBinary(t)} }

func today(t *testing.T) gaggle { return gaggle{rig.NewMachine(t), t, gaggletest.Binary(t)} }

// upgraded is today's program in g's folder.
func (g gaggle) upgraded() gaggle {
	g.program = gaggletest.Binary(g.t)
	return g
}

// withData writes the folder of shards "small" and the table "table.csv", the same each time.
func (g gaggle) withData() gaggle {
	g.WithSmall(3)
	random := rand.New(rand.NewPCG(1, 2))
	var table strings.Builder
	table.WriteString("age,spend,plan,churned\n")
	for range 400 {
		age, spend, plan, churned := 18+random.IntN(60), 10*random.Float64(), random.IntN(3), "no"
		if float64(age)/10+spend+2*random.NormFloat64() > float64(9+plan) {
			churned = "yes"
		}
		fmt.Fprintf(&table, "%d,%.2f,%s,%s\n", age, spend, []string{"basic", "silver", "gold"}[plan], churned)
	}
	g.Write("table.csv", table.String())

	// Today's rules would leave out its counter and its outlier, read its codes as such, and name its first column otherwise.
	hard := "# of row,zip,x,y\n"
	for i := range 200 {
		hard += fmt.Sprintf("%d,%05d,%.2f,%d\n", i+1, 2134+random.IntN(4), float64(i%2)+random.NormFloat64(), i%2)
	}
	g.Write("hard.csv", hard+"201,02134,999999,0\n")
	return g
}

// smallJobs has the arguments of a quick job for each released family and kind of data.
var smallJobs = map[string][]string{
	"classic on a folder": {"small", "--model", "classic", "--epochs", "2"},
	"classic on a table":  {"table.csv", "--model", "classic", "--epochs", "2", "--shards", "2"},
	"mlp on a hard table": {"hard.csv", "--model", "mlp", "--epochs", "1", "--hidden", "8", "--shards", "2"},
	"mlp on a folder":     {"small", "--model", "mlp", "--epochs", "1", "--hidden", "8"},
	"mlp on a table":      {"table.csv", "--model", "mlp", "--epochs", "1", "--hidden", "8", "--shards", "2", "--ensemble", "2"},
}

func forSmallJobs(t *testing.T, test func(t *testing.T, job []string)) {
	for name, job := range smallJobs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, slices.Clip(job))
		})
	}
}

// command gives the program a cache folder of its own, where a sweep keeps its progress.
func (g gaggle) command(args []string) []string {
	return append([]string{"XDG_CACHE_HOME=" + g.Path("cache"), g.program}, args...)
}

func (g gaggle) try(args ...string) gaggletest.Outcome {
	g.t.Helper()
	return gaggletest.Run(g.t, g.Dir, "env", g.command(args)...)
}

// run returns the standard output of a command that must succeed.
func (g gaggle) run(args ...string) string {
	g.t.Helper()
	outcome := g.try(args...)
	require.Zero(g.t, outcome.Status, "%s %v: %s", g.program, args, outcome.Stderr)
	return outcome.Stdout
}

// train returns the digest of the model that a job saves as "model.npz".
func (g gaggle) train(job []string, flags ...string) string {
	g.t.Helper()
	g.run(slices.Concat([]string{"train", "--out", "model.npz"}, job, flags)...)
	return g.Digest("model.npz")
}

func (g gaggle) start(args ...string) *gaggletest.Process {
	g.t.Helper()
	return gaggletest.Start(g.t, g.Dir, "env", g.command(args)...)
}

func (g gaggle) serve(args ...string) *gaggletest.Process {
	g.t.Helper()
	p := g.start(append(args, "--bind", "127.0.0.1", "--threads", "1")...)
	p.Port = p.Await(`msg=listening .*?port=(\d+)`)[1]
	return p
}

func (g gaggle) node(flags ...string) *gaggletest.Process {
	g.t.Helper()
	return g.serve(append([]string{"compute", "0", "0"}, flags...)...)
}

// slowNode delays each task under policy 1, so that a job is sure to be caught half done.
func (g gaggle) slowNode(flags ...string) *gaggletest.Process {
	g.t.Helper()
	return g.serve(append([]string{"compute", "0", "1", "--load-delay", "50ms"}, flags...)...)
}

func (g gaggle) awaitFile(pattern string) {
	g.t.Helper()
	await(g.t, pattern, func() bool { return len(g.files(pattern)) > 0 })
}

func (g gaggle) files(pattern string) []string {
	found, err := filepath.Glob(g.Path(pattern))
	require.NoError(g.t, err)
	return found
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(gaggletest.Patience); !done(); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "still waiting for %s", what)
	}
}

// A service is a coordinator with a job queue, which it keeps in the folder "state".
type service struct {
	*gaggletest.Process
	gaggle gaggle
	url    string
}

func (g gaggle) service(flags ...string) service {
	g.t.Helper()
	p := g.serve(append([]string{"coordinator", "0", "1", "--http", "0", "--state", "state"}, flags...)...)
	return service{p, g, "http://127.0.0.1:" + p.Await(`msg=http port=(\d+)`)[1]}
}

func (s service) jobs(args ...string) string {
	s.gaggle.t.Helper()
	return strings.TrimSpace(s.gaggle.run(slices.Concat([]string{"jobs"}, args, []string{"--server", s.url})...))
}

func (s service) submit(job []string, flags ...string) (id string) {
	s.gaggle.t.Helper()
	return s.jobs(slices.Concat([]string{"submit"}, job, flags)...)
}

// model waits for a job to finish, and returns the digest of its model.
func (s service) model(id string) string {
	s.gaggle.t.Helper()
	s.jobs("wait", id)
	s.jobs("model", id, "--out", "downloaded.npz")
	return s.gaggle.Digest("downloaded.npz")
}

func (s service) open(method, path, body string) *http.Response {
	t := s.gaggle.t
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(body))
	require.NoError(t, err)
	response, err := (&http.Client{Timeout: gaggletest.Patience}).Do(request)
	require.NoError(t, err)
	return response
}

// An answer is a whole HTTP response.
type answer struct {
	status int
	header http.Header
	body   string
}

func (s service) call(method, path, body string) answer {
	s.gaggle.t.Helper()
	response := s.open(method, path, body)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s.gaggle.t, err)
	return answer{response.StatusCode, response.Header, string(text)}
}
