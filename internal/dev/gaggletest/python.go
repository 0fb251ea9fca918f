package gaggletest

import (
	"cmp"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Python returns an interpreter that can import the modules: $PYTHON, or Debian's.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	python := cmp.Or(os.Getenv("PYTHON"), "/usr/bin/python3")
	imports := strings.Join(modules, ", ")
	if exec.Command(python, "-c", "import "+imports).Run() != nil {
		Lacking(t, "a $PYTHON with "+imports)
	}
	return python
}

// PythonPair runs the Python programs in $PYTHON_NODES from one working folder.
type PythonPair struct {
	t                    testing.TB
	python, scripts, dir string
}

// NewPythonPair generates the Python Thrift code in dir, where the programs look for it.
// With swapped, the IDL has the ids of V and W exchanged.
func NewPythonPair(t testing.TB, dir string, swapped bool) *PythonPair {
	t.Helper()
	scripts := os.Getenv("PYTHON_NODES")
	if scripts == "" {
		Lacking(t, "$PYTHON_NODES, the folder of the Python nodes")
	}
	if _, err := exec.LookPath("thrift"); err != nil {
		Lacking(t, "the thrift compiler")
	}
	pair := &PythonPair{t: t, python: Python(t, "thrift", "numpy"), scripts: scripts, dir: dir}

	idl := t.TempDir()
	require.NoError(t, os.CopyFS(idl, os.DirFS(filepath.Join(Root(), "thrift"))))
	if swapped {
		path := filepath.Join(idl, "coordinator_node.thrift")
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		exchanged := strings.NewReplacer(">> V,", ">> W,", ">> W,", ">> V,").Replace(string(text))
		require.NotEqual(t, string(text), exchanged)
		require.NoError(t, os.WriteFile(path, []byte(exchanged), 0o644))
	}
	generated := Run(t, dir, "thrift", "-r", "--gen", "py", filepath.Join(idl, "compute_node.thrift"))
	require.Zero(t, generated.Status, generated.Stderr)
	return pair
}

// Compute starts compute_node.py. Port "0" picks a free one.
func (p *PythonPair) Compute(port, load string) *Process {
	p.t.Helper()
	return p.serve("compute_node.py", port, load)
}

// Coordinator starts coordinator_node.py. Port "0" picks a free one.
func (p *PythonPair) Coordinator(port, policy string) *Process {
	p.t.Helper()
	return p.serve("coordinator_node.py", port, policy)
}

// Client starts client.py with HOST PORT NODES_FILE DIR ROUNDS EPOCHS [H K ETA].
func (p *PythonPair) Client(args ...string) *Process {
	p.t.Helper()
	return p.start("client.py", args...)
}

func (p *PythonPair) start(script string, args ...string) *Process {
	p.t.Helper()
	return Start(p.t, p.dir, p.python, append([]string{"-B", "-u", filepath.Join(p.scripts, script)}, args...)...)
}

func (p *PythonPair) serve(script, port, argument string) *Process {
	p.t.Helper()
	if port == "0" {
		port = FreePort(p.t)
	}
	server := p.start(script, port, argument)
	server.Port = port
	// The line is printed just before the port opens, and nothing is printed after.
	server.Await("Starting the server")
	require.Eventually(p.t, func() bool {
		conn, err := net.Dial("tcp", server.Address())
		return err == nil && conn.Close() == nil
	}, Patience, 5*time.Millisecond)
	return server
}

// FreePort returns a port that nothing listens on.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", ":0")
	require.NoError(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
