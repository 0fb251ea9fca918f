// Package rig lays out clusters of real processes on loopback for the end-to-end tests.
package rig

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
)

// Overlap runs a dozen of a package's tests at once, unless -parallel is given. They
// mostly wait, so one for each core would waste minutes; all at once would starve a small machine.
func Overlap() {
	if err := flag.Set("test.parallel", "12"); err != nil {
		panic(err)
	}
	// Each Python process would otherwise start a spinning thread for each core.
	if err := os.Setenv("OPENBLAS_NUM_THREADS", "1"); err != nil {
		panic(err)
	}
}

// KeepProcessesSmall gives every process that the tests start from now on one thread and few collections.
// With dozens of them on one machine, idle threads and collections would take a third of the time.
func KeepProcessesSmall(t testing.TB) {
	t.Helper()
	gaggletest.Binary(t) // The compiler is to have every core.
	require.NoError(t, errors.Join(os.Setenv("GOMAXPROCS", "1"), os.Setenv("GOGC", "400")))
}

// A Machine is a working folder. Processes on two of them share no relative path.
type Machine struct {
	Dir string
	t   testing.TB
}

// NewMachine has no files yet.
func NewMachine(t testing.TB) Machine { return Machine{t.TempDir(), t} }

// Path is a file's absolute path.
func (m Machine) Path(name string) string { return filepath.Join(m.Dir, name) }

// Read returns a file's contents.
func (m Machine) Read(name string) string {
	m.t.Helper()
	text, err := os.ReadFile(m.Path(name))
	require.NoError(m.t, err)
	return string(text)
}

// Write makes or replaces a file.
func (m Machine) Write(name, text string) {
	m.t.Helper()
	require.NoError(m.t, os.WriteFile(m.Path(name), []byte(text), 0o644))
}

// WithLetters writes the standard shards into the folder "letters".
func (m Machine) WithLetters() Machine {
	m.t.Helper()
	split := m.Gaggle("split", "--out", "letters")
	require.Zero(m.t, split.Status, split.Stderr)
	return m
}

// WithSmall writes shards that take next to no time into the folder "small".
// They are the same on every machine.
func (m Machine) WithSmall(shards int) Machine {
	m.t.Helper()
	const rows, features, classes = 200, 6, 4
	require.NoError(m.t, os.Mkdir(m.Path("small"), 0o755))
	nodetest.WriteShard(m.t, m.Path("small/validate_letters.txt"), 5*rows, features, classes, 0)
	for i := 1; i <= shards; i++ {
		nodetest.WriteShard(m.t, m.Path(fmt.Sprintf("small/train_letters%d.txt", i)), rows, features, classes, uint64(i))
	}
	return m
}

// List writes the nodes file "nodes.txt".
func (m Machine) List(nodes ...*gaggletest.Process) {
	m.t.Helper()
	var ports []string
	for _, node := range nodes {
		ports = append(ports, node.Port)
	}
	m.ListPorts(ports...)
}

// ListPorts is List for nodes that may not be running.
func (m Machine) ListPorts(ports ...string) {
	m.t.Helper()
	m.Write("nodes.txt", "127.0.0.1,"+strings.Join(ports, "\n127.0.0.1,")+"\n")
}

// Gaggle runs gaggle to its end.
func (m Machine) Gaggle(args ...string) gaggletest.Outcome {
	m.t.Helper()
	return gaggletest.Gaggle(m.t, m.Dir, args...)
}

// Start starts gaggle in the background.
func (m Machine) Start(args ...string) *gaggletest.Process {
	m.t.Helper()
	return gaggletest.Start(m.t, m.Dir, gaggletest.Binary(m.t), args...)
}

// Node starts a Go node of one thread, which logs Trained for each task.
func (m Machine) Node(port, load string, flags ...string) *gaggletest.Process {
	m.t.Helper()
	return m.serve([]string{"compute", port, load, "--threads", "1", "--verbose"}, flags)
}

// Coordinator starts a Go coordinator.
func (m Machine) Coordinator(port, policy string, flags ...string) *gaggletest.Process {
	m.t.Helper()
	return m.serve([]string{"coordinator", port, policy}, flags)
}

func (m Machine) serve(args, flags []string) *gaggletest.Process {
	m.t.Helper()
	return gaggletest.Serve(m.t, m.Dir, slices.Concat(args, []string{"--bind", "127.0.0.1"}, flags)...)
}

// Trained is in a Go node's log once for each task that it has finished.
const Trained = "msg=trained"

// Port reserves a port until the test ends, so that no other test's process can
// take it while its server is down. It lies below those that the system hands
// out, and other tests see the reservation as a UDP socket of the same number.
func Port(t testing.TB) string {
	t.Helper()
	for range 1000 {
		port := strconv.Itoa(10000 + rand.IntN(6000))
		claim, err := net.ListenPacket("udp", "127.0.0.1:"+port)
		if err != nil {
			continue
		}
		t.Cleanup(func() { claim.Close() })
		if listener, err := net.Listen("tcp", ":"+port); err == nil {
			require.NoError(t, listener.Close())
			return port
		}
	}
	t.Fatal("no port is free")
	return ""
}
