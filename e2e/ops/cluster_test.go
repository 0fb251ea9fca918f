//go:build unix

package ops

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func TestStartAndStopTwice(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	nodes, port := s.list("", ",0.25"), quietPort(t)
	start := []string{"start", "--coordinator", "go", "--port", port, "--policy", "1"}
	s.mustCluster("stop")
	s.mustCluster(start...)
	first := s.status()
	require.Len(t, first, 3)
	for _, server := range first {
		assert.Equal(t, row{"go", "up", server.pid, ""}, server)
	}

	s.mustCluster(start...)
	s.mustCluster("status")
	assert.Equal(t, first, s.status())
	failed(t, s.cluster("start", "--coordinator", "go", "--port", port), "policy 1), not as", "stop coordinator")

	s.mustCluster("stop", nodes[0])
	failed(t, s.cluster("status"))
	assert.Regexp(t, fmt.Sprintf(`^SERVER.*\n%s +go +up +%d\n$`, nodes[1], first[nodes[1]].pid), s.mustCluster("status", nodes[1]).Stdout)
	failed(t, s.cluster("status", "127.0.0.1:1"), "run status alone")

	s.mustCluster("stop")
	assert.Contains(t, s.mustCluster("stop").Stderr, "nothing is running")
	assertClosed(t, nodes[0], nodes[1], "127.0.0.1:"+port)
	logs := s.mustCluster("logs", nodes[1]).Stdout
	assert.Contains(t, logs, "compute "+portOf(nodes[1])+" 0.25")
	assert.NotContains(t, logs, "port="+portOf(nodes[0]))
	assert.Regexp(t, `^==> coordinator: .*\n.+\n$`, s.mustCluster("logs", "coordinator", "-n", "1").Stdout)
}

func TestConcurrentStartsMakeOneCluster(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	nodes := s.list("", "")
	// A run that was killed left its lock.
	require.NoError(t, os.Mkdir(s.path("run dir"), 0o755))
	host, err := os.Hostname()
	require.NoError(t, err)
	require.NoError(t, os.Symlink(fmt.Sprintf("%s %d long ago", host, os.Getpid()), s.path("run dir/lock")))

	for _, start := range []*gaggletest.Process{s.clusterInBackground("start"), s.clusterInBackground("start"), s.clusterInBackground("start")} {
		assert.Zero(t, start.Wait(), start.Output())
	}
	for _, node := range nodes {
		assert.Equal(t, 1, strings.Count(s.read(stem(node)+".log"), "== "), "launches")
	}
	s.mustCluster("stop")
	assertClosed(t, nodes...)
}

func TestStopSparesAReusedProcessID(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	node := s.list("")[0]
	s.mustCluster("start")
	_, rest, _ := strings.Cut(s.read(stem(node)+".pid"), "\n")
	record := s.read(stem(node) + ".started")
	s.mustCluster("stop")

	// The id now belongs to a process with the very same command line.
	gaggletest.Run(t, s.dir, "sh", "-c", "[ -r /proc/self/stat ] || sleep 1") // Elsewhere, births are in whole seconds.
	other := gaggletest.Serve(t, s.dir, "compute", portOf(node), "0")
	s.write(stem(node)+".pid", fmt.Sprintf("%d\n%s", other.Pid(), rest))
	s.write(stem(node)+".started", record)

	assert.Equal(t, row{"go", "up", 0, "not started from run dir"}, s.status()[node])
	assert.Contains(t, s.mustCluster("stop").Stderr, node+" had already ended")
	assert.True(t, isOpen(node))
}

func TestStopReadsAStoredRecord(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	require.NoError(t, os.CopyFS(s.path("run dir"), os.DirFS("testdata/run-dir-v1")))
	assert.Contains(t, s.mustCluster("logs").Stdout, "msg=listening port=9091")
	assert.Equal(t, "127.0.0.1:9091 had already ended\n", s.mustCluster("stop").Stderr)

	future := s.write("run dir/other.started", "gaggle server record 2\n")
	failed(t, s.cluster("stop"), "other.started is damaged, or from a newer gaggle")
	require.NoError(t, os.Remove(future))
}

func TestStopFindsNodesThatLeftTheFile(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	nodes := s.list("", "")
	s.mustCluster("start")
	s.write("my nodes.txt", nodes[0])
	assert.Equal(t, "no longer in my nodes.txt", s.status()[nodes[1]].note)

	require.NoError(t, os.Remove(s.path("my nodes.txt")))
	s.mustCluster("stop")
	assertClosed(t, nodes...)
}

func TestStopEndsFrozenAndStubbornNodes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	node := s.list("")[0]
	s.mustCluster("start")
	require.NoError(t, syscall.Kill(s.status()[node].pid, syscall.SIGSTOP))
	assert.Equal(t, "running, but: its process is suspended", s.status()[node].note)
	assert.Contains(t, s.mustCluster("stop").Stderr, node+" stopped")

	s.write("my nodes.txt", node+",0,python")
	s.write("compute_node.py", "")
	deaf := s.with("PYTHON_NODES=.", "PYTHON="+s.write("deaf", "#!/bin/sh\ntrap '' TERM\necho deaf\nexec sleep 600\n"), "GAGGLE_START_TIMEOUT=0", "GAGGLE_STOP_TIMEOUT=0")
	failed(t, deaf.cluster("start"), node+" did not open its port")
	s.awaitText(stem(node)+".log", "\ndeaf\n")
	assert.Contains(t, deaf.mustCluster("stop").Stderr, node+" was killed")
}

func TestStopEndsANodeBehindAWrapper(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	node := s.list("")[0]
	s.with("REAL="+gaggletest.Binary(t), "GAGGLE="+s.write("wrapper", "#!/bin/sh\n\"$REAL\" \"$@\"\nexit $?\n")).mustCluster("start")
	s.mustCluster("stop")
	assert.Eventually(t, func() bool { return !isOpen(node) }, gaggletest.Patience, 20*time.Millisecond)
}

func TestCtrlCDoesNotWaitForASilentHost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.list("")
	silent := s.write("silent", "#!/bin/sh\ntrap '' INT\necho $$ >pid\nexec sleep 600 2>/dev/null\n")
	start := s.with("SSH="+silent, "GAGGLE_SSH_HOSTS=127.0.0.1").asTerminalJob("cluster.sh", "start")
	s.awaitText("pid", `\d\n`)
	defer s.mustRun("sh", "-c", "kill $(cat pid)")
	assert.Equal(t, 130, start.signalGroup(syscall.SIGINT))
	assert.NoFileExists(t, s.path("run dir/lock"))
}

func TestStartNamesNodesThatFail(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	nodes := s.list("", ",0,python")
	failed(t, s.with("PYTHON_NODES=").cluster("start"), "set PYTHON_NODES")
	assertClosed(t, nodes...)

	s.write("compute_node.py", "")
	broken := s.with("PYTHON_NODES=.", "PYTHON="+s.write("broken", "#!/bin/sh\necho 'No module named thrift' >&2\nexit 1\n"))
	failed(t, broken.cluster("start"), nodes[1]+" ended at once", "    No module named thrift", "could not start: "+nodes[1]+"\n")
	assert.Equal(t, "up", s.status()[nodes[0]].state)
}

func TestStrangersAreNeitherAdoptedNorStopped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	nodes := s.list("", "", "")
	gaggletest.Serve(t, s.dir, "compute", portOf(nodes[0]), "0")
	gaggletest.Serve(t, s.dir, "coordinator", portOf(nodes[1]), "1")
	mute, err := net.Listen("tcp", nodes[2])
	require.NoError(t, err)
	defer mute.Close()

	failed(t, s.cluster("start"), "could not start: "+strings.Join(nodes, " "),
		"port "+portOf(nodes[0])+" on 127.0.0.1 is in use by a Go server", nodes[1]+" ended at once", "port "+portOf(nodes[2])+" on 127.0.0.1 is in use")
	failed(t, s.cluster("status", nodes[2]))
	failed(t, s.cluster("swap", nodes[0], "go"), "stop it and swap again")
	s.mustCluster("stop")
	for _, node := range nodes {
		assert.True(t, isOpen(node), node)
	}
}

func TestNodesFileAsNotepadSavesIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a, b := quietPort(t), quietPort(t)
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		"host,port\r\n# rack 4\r\n\r\n\"127.0.0.1\";\"" + a + "\"\r\nlocalhost:" + b + "  # new\r\n127.0.0.1\t" + a)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(s.path("my nodes.txt"), []byte(text), 0o644))

	s.mustCluster("start")
	rows := s.status()
	assert.Len(t, rows, 2)
	assert.Equal(t, "up", rows["127.0.0.1:"+a].state)
	assert.Equal(t, "up", rows["localhost:"+b].state)
}

func TestNodesFileIsNeverRun(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.env = append(s.env, "SSH="+s.write("spy", "#!/bin/sh\ntouch ran\n"))
	port := quietPort(t)
	for _, line := range []string{
		"$(touch ran),PORT", "`touch ran`,PORT", "\"a;touch ran\",PORT", "a|touch${IFS}ran,PORT", "a[$(touch${IFS}ran)],PORT",
		"-oProxyCommand=touch${IFS}ran,PORT", "-V,PORT", "../../ran,PORT", "*,PORT",
		"127.0.0.1,x[$(touch ran)]", "127.0.0.1,PORT,$(touch ran)", "127.0.0.1,PORT,--help",
		"127.0.0.1,PORT,0,$(touch ran)", "127.0.0.1,PORT,0,go,`touch ran`", "127.0.0.1,PORT,0,python,tls",
	} {
		s.write("my nodes.txt", strings.ReplaceAll("127.0.0.1,1\n"+line, "PORT", port))
		failed(t, s.cluster("start"), "my nodes.txt")
		assert.NoFileExists(t, s.path("ran"), line)
	}
	records, err := os.ReadDir(s.path("run dir"))
	require.NoError(t, err)
	assert.Empty(t, records)
}

func TestTLSMarkDecides(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	nodes, port := s.list(",0,go,tls", ""), quietPort(t)
	failed(t, s.cluster("start"), "set GAGGLE_TLS")

	gaggle := gaggletest.Binary(t)
	s.mustRun(gaggle, "certs", "my keys")
	secure := s.with("GAGGLE_TLS=my keys")
	secure.mustCluster("start", "--coordinator", "go", "--port", port)
	secure.mustCluster("swap", nodes[0], "go")
	secure.mustCluster("status")
	failed(t, secure.cluster("swap", nodes[0], "python"), "marked tls")
	failed(t, s.run(gaggle, "nodes", "ping", nodes[0]))
	s.mustRun(gaggle, "nodes", "ping", nodes[1])

	s.writeLetters()
	s.write("secure.txt", nodes[0]+",0,go,tls")
	assert.Equal(t, "validation error 0.324\n", s.mustRun(gaggle, "train", "letters", "--nodes", "secure.txt", "--coordinator", "127.0.0.1:"+port))
}

func TestMisuse(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, line := range []string{
		"", "restart", "start now", "start --coordinator", "start --coordinator rust", "start --port", "start --port 70000", "start --policy x",
		"start --port 9090", "logs -f", "logs all",
		"stop all", "status all", "logs -n", "swap", "swap a:1", "swap a:1 rust", "swap a:1 go --data",
	} {
		outcome := s.cluster(strings.Fields(line)...)
		assert.Equal(t, 2, outcome.Status, line)
		assert.Regexp(t, `^cluster.sh: .*; see 'cluster.sh --help'\n$`, outcome.Stderr, line)
	}
	assert.Contains(t, s.mustCluster("swap", "--help").Stdout, "Examples:")
	failed(t, s.cluster("start"), "my nodes.txt")
	s.list("")
	failed(t, s.cluster("swap", "127.0.0.1:1", "go"), "does not list 127.0.0.1:1")
	failed(t, s.with("GAGGLE="+filepath.Join(s.dir, "missing")).cluster("start"), "not a program")
}
