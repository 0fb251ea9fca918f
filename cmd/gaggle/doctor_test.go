package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/doctor"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// writeNodesFile writes dir/nodes.txt from lines of the form PORT[,COLUMNS], all on loopback.
func writeNodesFile(t *testing.T, dir string, lines ...string) {
	text := "127.0.0.1," + strings.Join(lines, "\n127.0.0.1,") + "\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "nodes.txt"), []byte(text), 0o644))
}

// folderWithLetters stands for one machine's working folder.
func folderWithLetters(t *testing.T) string {
	dir := t.TempDir()
	split := gaggletest.Gaggle(t, dir, "split", "--out", "letters")
	require.Zero(t, split.Status, split.Stderr)
	return dir
}

// occupy holds a connection open, which keeps a Python server from all other callers.
func occupy(t *testing.T, server *gaggletest.Process) net.Conn {
	conn, err := net.Dial("tcp", server.Address())
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestDoctorOnAMixedCluster(t *testing.T) {
	t.Parallel()
	here, there := folderWithLetters(t), folderWithLetters(t)
	require.Zero(t, gaggletest.Gaggle(t, here, "certs", "keys").Status)
	nodes := []*gaggletest.Process{
		gaggletest.Serve(t, here, "compute", "0", "1", "--load-delay", "1h", "--tls", "keys"),
		gaggletest.NewPythonPair(t, here, false).Compute("0", "1"),
		gaggletest.Serve(t, there, "compute", "0", "0"),
		gaggletest.NewPythonPair(t, there, true).Compute("0", "0"),
	}
	writeNodesFile(t, here, nodes[0].Port+",1,go,tls", nodes[1].Port, nodes[2].Port, nodes[3].Port)
	examine := func(status int, args ...string) (report doctor.Report) {
		out := gaggletest.Gaggle(t, here, append([]string{"doctor", "nodes.txt", "--json", "--tls", "keys", "--timeout", "2m"}, args...)...)
		require.Equal(t, status, out.Status, "%+v", out)
		require.NoError(t, json.Unmarshal([]byte(out.Stdout), &report))
		return report
	}

	for shards, report := range map[int]doctor.Report{0: examine(0), 11: examine(0, "--data", "letters")} {
		for i, want := range []string{"go vw", "python vw", "go vw", "python wv"} {
			node := report.Nodes[i]
			require.Equal(t, want, node.Kind+" "+node.FieldOrder)
			require.Equal(t, node.Kind == "go", node.Version != "")
			require.Equal(t, shards, node.ShardsPassed)
			require.Positive(t, node.LatencyMS)
			require.Positive(t, node.RowsPerSecond)
		}
	}
	require.NotContains(t, nodes[1].Output(), "laden: True")

	require.NoError(t, os.Remove(filepath.Join(there, "letters", "train_letters3.txt")))
	changed := filepath.Join(there, "letters", "train_letters7.txt")
	text, err := os.ReadFile(changed)
	require.NoError(t, err)
	text[0] ^= 1
	require.NoError(t, os.WriteFile(changed, text, 0o644))

	out := gaggletest.Gaggle(t, here, "doctor", "nodes.txt", "--data", "letters", "--tls", "keys", "--timeout", "2m")
	require.Equal(t, 1, out.Status)
	require.Equal(t, fmt.Sprintf("gaggle: 2 of 4 nodes failed the check, first %s on shard train_letters3.txt\n", nodes[2].Address()), out.Stderr)
	for i := range 2 {
		require.Regexp(t, nodes[i].Address()+` +ok .* 11/11\n`, out.Stdout)
		require.Regexp(t, nodes[2+i].Address()+` +failed .* 9/11\n`, out.Stdout)
		require.Contains(t, out.Stdout, nodes[2+i].Address()+": shard train_letters3.txt: the node cannot read letters/train_letters3.txt")
		require.Contains(t, out.Stdout, nodes[2+i].Address()+": shard train_letters7.txt: its delta differs")
	}

	// Go nodes read a shard with a blank line as the clean one; Python nodes do not.
	untidy, err := os.OpenFile(filepath.Join(here, "letters", "train_letters5.txt"), os.O_APPEND|os.O_WRONLY, 0)
	require.NoError(t, err)
	fmt.Fprint(untidy, "\n\n")
	require.NoError(t, untidy.Close())
	require.Len(t, examine(0, "--data", "letters", "--node", nodes[0].Address()).Nodes, 1)
	problems := examine(1, "--data", "letters", "--node", nodes[1].Address()).Nodes[0].Problems
	require.Len(t, problems, 1)
	require.Contains(t, problems[0].Cause, "only plain shards")
}

func TestDoctorDoesNotHangOnABusyPythonNode(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	python, unused := gaggletest.NewPythonPair(t, dir, false).Compute("0", "0"), gaggletest.FreePort(t)
	writeNodesFile(t, dir, python.Port, unused)
	occupy(t, python)

	out := gaggletest.Gaggle(t, dir, "doctor", "nodes.txt", "--timeout", "1s")
	require.Equal(t, 1, out.Status)
	require.Regexp(t, python.Port+` +busy `, out.Stdout)
	require.Regexp(t, python.Port+`: .*likely.*busy`, out.Stdout)
	require.Regexp(t, unused+` +down `, out.Stdout)
}

func TestDoctorAndNodesRefuseBadInput(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeNodesFile(t, dir, gaggletest.FreePort(t))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "empty.txt"), nil, 0o644))
	for _, c := range []struct {
		line   string
		status int
		cause  string
	}{
		{"doctor", 2, "NODES_FILE"},
		{"doctor nodes.txt --timeout 0s", 2, "above zero"},
		{"doctor nodes.txt --node 9091", 2, "not HOST:PORT"},
		{"doctor nodes.txt --data=", 2, "needs a folder"},
		{"doctor nodes.txt --node 127.0.0.1:1", 1, "does not list 127.0.0.1:1"},
		{"doctor nodes.txt --data nowhere", 1, "nowhere"},
		{"doctor nodes.txt --tls nowhere", 1, "nowhere"},
		{"doctor missing.txt", 1, "missing.txt"},
		{"doctor empty.txt", 1, "lists no nodes"},
		{"nodes", 2, "name a command"},
		{"nodes set nodes.txt 127.0.0.1:1 rust", 2, "not go or python"},
		{"nodes set nodes.txt 127.0.0.1:1 go", 1, "does not list"},
		{"nodes ping 127.0.0.1:70000", 2, "1 to 65535"},
		{"nodes shutdown", 2, "FILE"},
		{"nodes shutdown nodes.txt --server=", 2, "takes no FILE"},
		{"nodes shutdown --server ftp://", 2, "not a URL"},
	} {
		out := gaggletest.Gaggle(t, dir, strings.Fields(c.line)...)
		require.Equal(t, c.status, out.Status, "%s: %+v", c.line, out)
		require.Contains(t, out.Stderr, c.cause, c.line)
		require.Equal(t, 1, strings.Count(out.Stderr, "\n"), c.line)
		require.Empty(t, out.Stdout, c.line)
	}
}
