//go:build unix

package ops

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// A site is a user's working folder and environment.
type site struct {
	t   *testing.T
	dir string
	env []string
}

// newSite has spaces, quotes and a dollar sign in every path that the scripts get.
func newSite(t *testing.T) *site {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	s := &site{t: t, dir: filepath.Join(top, "it's my $HOME dir")}
	require.NoError(t, os.Mkdir(s.dir, 0o755))
	require.NoError(t, os.Symlink(gaggletest.Binary(t), s.path("the gaggle")))
	s.env = []string{"GAGGLE=" + s.path("the gaggle"), "NODES_FILE=my nodes.txt", "GAGGLE_RUN_DIR=run dir", "SSH=false", "OPENBLAS_NUM_THREADS=1"}
	// On a loaded machine, Python can take longer to start than the scripts allow.
	s.env = append(s.env, fmt.Sprint("GAGGLE_START_TIMEOUT=", gaggletest.Patience.Seconds()/2))
	// Reading the scripts has the go command run the tests again when one changes.
	require.NoError(t, os.CopyFS(s.path("the scripts"), os.DirFS(filepath.Join(gaggletest.Root(), "scripts"))))
	t.Cleanup(s.stopAll)
	return s
}

// stopAll cannot use gaggletest.Run, as the test's context has ended by then.
func (s *site) stopAll() {
	stop := exec.Command("env", s.with("GAGGLE_STOP_TIMEOUT=5").script("cluster.sh", "stop")...)
	stop.Dir = s.dir
	out, err := stop.CombinedOutput()
	assert.NoError(s.t, err, "%s", out)
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

// with returns the same site with more variables.
func (s *site) with(env ...string) *site {
	return &site{t: s.t, dir: s.dir, env: slices.Concat(s.env, env)}
}

// script gives the arguments of env that run one of the scripts.
func (s *site) script(name string, args ...string) []string {
	return slices.Concat(s.env, []string{cmp.Or(os.Getenv("GAGGLE_TEST_BASH"), "bash"), s.path("the scripts/" + name)}, args)
}

func (s *site) run(command ...string) gaggletest.Outcome {
	s.t.Helper()
	return gaggletest.Run(s.t, s.dir, "env", slices.Concat(s.env, command)...)
}

// command has no time limit, for builds, which may have to start from nothing.
func (s *site) command(words ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), "env", slices.Concat(s.env, words)...)
	cmd.Dir = s.dir
	return cmd
}

func (s *site) mustRun(command ...string) string {
	s.t.Helper()
	return succeeded(s.t, s.run(command...)).Stdout
}

func (s *site) cluster(args ...string) gaggletest.Outcome {
	s.t.Helper()
	return gaggletest.Run(s.t, s.dir, "env", s.script("cluster.sh", args...)...)
}

func (s *site) mustCluster(args ...string) gaggletest.Outcome {
	s.t.Helper()
	return succeeded(s.t, s.cluster(args...))
}

func (s *site) clusterInBackground(args ...string) *gaggletest.Process {
	s.t.Helper()
	return gaggletest.Start(s.t, s.dir, "env", s.script("cluster.sh", args...)...)
}

func succeeded(t *testing.T, outcome gaggletest.Outcome) gaggletest.Outcome {
	t.Helper()
	require.Zero(t, outcome.Status, "%s%s", outcome.Stdout, outcome.Stderr)
	return outcome
}

// failed checks for status 1 and for each of the messages.
func failed(t *testing.T, outcome gaggletest.Outcome, messages ...string) {
	t.Helper()
	require.Equal(t, 1, outcome.Status, "%s%s", outcome.Stdout, outcome.Stderr)
	for _, message := range messages {
		require.Contains(t, outcome.Stderr, message)
	}
}

// write makes a file that may also be run, and returns its full path.
func (s *site) write(name, text string) string {
	s.t.Helper()
	require.NoError(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	// A process of its own writes it: a descriptor of ours, caught in another test's
	// fork, would make running the file fail with "text file busy".
	s.mustRun("sh", "-c", `printf %s "$1" >"$0" && chmod 755 "$0"`, s.path(name), text)
	return s.path(name)
}

// read returns "" for a missing file.
func (s *site) read(name string) string {
	text, _ := os.ReadFile(s.path(name))
	return string(text)
}

func (s *site) awaitText(name, pattern string) {
	s.t.Helper()
	wanted := regexp.MustCompile(pattern)
	require.EventuallyWithT(s.t, func(c *assert.CollectT) { assert.Regexp(c, wanted, s.read(name)) }, gaggletest.Patience, 20*time.Millisecond)
}

// list writes the nodes file, with a node on a free port for each of the line endings.
func (s *site) list(endings ...string) (addresses []string) {
	var text strings.Builder
	for _, ending := range endings {
		port := quietPort(s.t)
		addresses = append(addresses, "127.0.0.1:"+port)
		fmt.Fprintf(&text, "127.0.0.1,%s%s\n", port, ending)
	}
	s.write("my nodes.txt", text.String())
	return addresses
}

// usePython lets the scripts start the Python pair here.
func (s *site) usePython() *gaggletest.PythonPair {
	pair := gaggletest.NewPythonPair(s.t, s.dir, false)
	require.NoError(s.t, os.Symlink(os.Getenv("PYTHON_NODES"), s.path("python nodes")))
	s.env = append(s.env, "PYTHON="+gaggletest.Python(s.t, "sys"), "PYTHON_NODES="+s.path("python nodes"))
	return pair
}

func (s *site) writeLetters() { s.mustRun(gaggletest.Binary(s.t), "split", "--out", "letters") }

// A row is what status says of one server.
type row struct {
	kind, state string
	pid         int
	note        string
}

func (s *site) status() map[string]row {
	s.t.Helper()
	rows := map[string]row{}
	outcome := s.cluster("status")
	require.Contains(s.t, outcome.Stdout, "SERVER", outcome.Stderr)
	for _, line := range strings.Split(strings.TrimSpace(outcome.Stdout), "\n")[1:] {
		cells := strings.Fields(line)
		pid, _ := strconv.Atoi(cells[3]) // It is "-" if there is none.
		rows[cells[0]] = row{cells[1], cells[2], pid, strings.Join(cells[4:], " ")}
	}
	return rows
}

// portsTried keeps parallel tests from getting a port that another has not opened yet.
var portsTried atomic.Int32

// quietPort is below the ports of outgoing connections, one of which could
// otherwise take it while its node is being swapped.
func quietPort(t *testing.T) string {
	t.Helper()
	for range 1000 {
		port := strconv.Itoa(10000 + (os.Getpid()*200+int(portsTried.Add(1)))%10000)
		if listener, err := net.Listen("tcp", ":"+port); err == nil {
			require.NoError(t, listener.Close())
			// Another test's fork may hold the socket for a moment.
			if !isOpen("127.0.0.1:" + port) {
				return port
			}
		}
	}
	require.FailNow(t, "no free port")
	return ""
}

// socketDir is a temporary folder whose path is short enough for sockets.
func socketDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "ops")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func portOf(address string) string { return address[strings.LastIndex(address, ":")+1:] }

// stem is the path of a node's files, without their endings.
func stem(address string) string { return "run dir/" + strings.ReplaceAll(address, ":", "-") }

func isOpen(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}

func assertClosed(t *testing.T, addresses ...string) {
	t.Helper()
	for _, address := range addresses {
		assert.False(t, isOpen(address), "%s is still open", address)
	}
}

// standardErrors has the standard job's error before the first round and after each one.
func standardErrors(t *testing.T) []float64 {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(gaggletest.Root(), "testdata", "vectors", "standard-job.json"))
	require.NoError(t, err)
	return errorsIn(t, text)
}

func errorsIn(t *testing.T, report []byte) []float64 {
	t.Helper()
	var job struct{ Errors []float64 }
	require.NoError(t, json.Unmarshal(report, &job))
	return job.Errors
}
