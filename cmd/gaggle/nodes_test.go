package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
)

func TestNodesListAndSet(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write := func(text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "my nodes.txt"), []byte(text), 0o644))
	}
	list := func(args ...string) gaggletest.Outcome {
		return gaggletest.Gaggle(t, dir, append([]string{"nodes", "list", "my nodes.txt"}, args...)...)
	}

	write("\ufeffhost,port\r\nlocalhost:9091 # new\r\n[::1]:9092\r\n203.0.113.7,9093,0.25,go,tls\r\nlocalhost,9091\r\n")
	require.Equal(t, gaggletest.Outcome{}, gaggletest.Gaggle(t, dir, "nodes", "set", "my nodes.txt", "[::1]:9092", "python"))
	require.Equal(t, gaggletest.Outcome{Stdout: "localhost\t9091\t0\tgo\tplain\tlocal\n" +
		"::1\t9092\t0\tpython\tplain\tlocal\n" +
		"203.0.113.7\t9093\t0.25\tgo\ttls\tremote\n"}, list())

	write("127.0.0.1,9091,1,python\n")
	require.JSONEq(t, `{"nodes":[{"host":"127.0.0.1","port":9091,"load":1,"kind":"python","tls":false,"local":true}]}`, list("--json").Stdout)
	write("")
	require.JSONEq(t, `{"nodes":[]}`, list("--json").Stdout)

	for _, line := range []string{"127.0.0.1,9092,heavy", "127.0.0.1,9092,2", "127.0.0.1,9092,0,pyhton", "127.0.0.1,9092,0,go,tsl", "-oOption=x,9092", "$(true),9092"} {
		write("127.0.0.1,9091\n" + line + "\n")
		out := list()
		require.Equal(t, 1, out.Status, line)
		require.Empty(t, out.Stdout, line)
		require.Regexp(t, `my nodes.txt(:|.* line )2`, out.Stderr)
	}
}

func TestNodesWaitTellsBusyFromDown(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	goNode, python := gaggletest.Serve(t, dir, "compute", "0", "0"), gaggletest.NewPythonPair(t, dir, false).Compute("0", "0")
	late := gaggletest.FreePort(t)
	writeNodesFile(t, dir, python.Port, late)

	other := occupy(t, python)
	out := gaggletest.Gaggle(t, dir, "nodes", "wait", "nodes.txt", "--timeout", "1s")
	require.Equal(t, 1, out.Status)
	require.Regexp(t, "^"+python.Address()+"\tbusy\t.*\n127.0.0.1:"+late+"\tdown\t.*refused.*\n$", out.Stdout)

	writeNodesFile(t, dir, goNode.Port, python.Port, late)
	require.Equal(t, gaggletest.Outcome{}, gaggletest.Gaggle(t, dir, "nodes", "wait", "nodes.txt", "--node", goNode.Address()))
	waiting := gaggletest.Start(t, dir, gaggletest.Binary(t), "nodes", "wait", "nodes.txt", "--timeout", "2m")
	require.NoError(t, other.Close())
	gaggletest.Serve(t, dir, "compute", late, "0")
	require.Zero(t, waiting.Wait())
	require.Empty(t, waiting.Output())
}

func TestNodesPingNamesTheKindAndChecksTheRole(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	pair := gaggletest.NewPythonPair(t, dir, false)
	for _, c := range []struct {
		server       *gaggletest.Process
		kind         string
		right, wrong string
	}{
		{gaggletest.Serve(t, dir, "compute", "0", "0"), "go", "--coordinator=false", "--coordinator"},
		{pair.Compute("0", "0"), "python", "--coordinator=false", "--coordinator"},
		{gaggletest.Serve(t, dir, "coordinator", "0", "1"), "go", "--coordinator", "--coordinator=false"},
		{pair.Coordinator("0", "1"), "python", "--coordinator", "--coordinator=false"},
	} {
		ping := func(args ...string) gaggletest.Outcome {
			return gaggletest.Gaggle(t, dir, append([]string{"nodes", "ping", c.server.Address(), "--timeout", "2m"}, args...)...)
		}
		require.Equal(t, gaggletest.Outcome{Stdout: c.kind + "\n"}, ping(c.right))
		require.JSONEq(t, `{"address":"`+c.server.Address()+`","state":"up","kind":"`+c.kind+`"}`, ping(c.right, "--json").Stdout)
		out := ping(c.wrong)
		require.Equal(t, 1, out.Status)
		require.Equal(t, "down\n", out.Stdout)
		require.Contains(t, out.Stderr, "it answers as a")
		require.NotContains(t, c.server.Output(), "refused a call")
	}
}

func TestNodesShutdownStopsGoNodesOnly(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.Zero(t, gaggletest.Gaggle(t, dir, "certs", "keys").Status)
	plain := gaggletest.Serve(t, dir, "compute", "0", "0", "--token", "secret")
	secure := gaggletest.Serve(t, dir, "compute", "0", "0", "--tls", "keys")
	python := nodetest.Start(t, nodetest.Config{Serial: true})
	// What a node is counts, not what the file says.
	writeNodesFile(t, dir, plain.Port+",0,python", secure.Port+",0,go,tls", python.Port())

	out := gaggletest.Gaggle(t, dir, "nodes", "shutdown", "nodes.txt", "--token", "secret")
	require.Equal(t, 1, out.Status)
	require.Regexp(t, "^"+plain.Address()+"\tstopped\n"+secure.Address()+"\tfailed\t.*--tls.*\n"+python.Address()+"\tskipped\ta Python node.*\n$", out.Stdout)
	require.Zero(t, plain.Wait())

	out = gaggletest.Gaggle(t, dir, "nodes", "shutdown", "nodes.txt", "--tls", "keys")
	require.Zero(t, out.Status, out.Stderr)
	require.Contains(t, out.Stdout, plain.Address()+"\tskipped\tit is not running\n"+secure.Address()+"\tstopped\n")
	require.Zero(t, secure.Wait())
	require.Zero(t, python.Calls("shut_down"))
}
