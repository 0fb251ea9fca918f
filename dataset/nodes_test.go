package dataset_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/gaggle/gaggle/dataset"
)

func addresses(nodes []dataset.Node) (list []string) {
	for _, node := range nodes {
		list = append(list, node.Address())
	}
	return list
}

func TestNodesInEveryForm(t *testing.T) {
	for _, f := range append(byteForms(), []form{
		{"header", above("host,port\n")},
		{"title and header", above("Our cluster\nHost name;Port\n")},
		{"colons", replacing(",", ":")},
		{"comments after", replacing("\n", "  # new\n")},
		{"mixed", replacing(",9091", " 9091", "127.0.0.1,9092", `"127.0.0.1","9092"`)},
		{"repeated", func(s string) string { return s + s }},
		{"further columns", replacing("\n", ",rack 4,row 2,Ann's\n")},
		{"ports as floats", replacing("\n", ".0\n")},
		{"whole lines quoted", rewriting(`.+`, `"$0"`)},
	}...) {
		t.Run(f.name, func(t *testing.T) {
			nodes, err := dataset.Reader{}.Nodes(write(t, "nodes", f.save("127.0.0.1,9091\n127.0.0.1,9092\n")))
			require.NoError(t, err)
			require.Equal(t, []string{"127.0.0.1:9091", "127.0.0.1:9092"}, addresses(nodes))
		})
	}
}

func TestNodesFurtherColumns(t *testing.T) {
	nodes, err := dataset.Reader{}.Nodes(write(t, "nodes", `[::1]:9091
0:0::1,9091,0.25,go,tls
a;1;0,5;Python
b 2 0 go TLS
c,3,tls
d,4,rack #4,,tls # new
e,5,7,java
A,1
`))
	require.NoError(t, err)
	require.Equal(t, []dataset.Node{
		{Host: "::1", Port: 9091, Load: 0.25, TLS: true, Line: 1},
		{Host: "a", Port: 1, Load: 0.5, Python: true, Line: 3},
		{Host: "b", Port: 2, TLS: true, Line: 4},
		{Host: "c", Port: 3, TLS: true, Line: 5},
		{Host: "d", Port: 4, TLS: true, Line: 6},
		{Host: "e", Port: 5, Line: 7},
	}, nodes)
	require.Equal(t, "[::1]:9091", nodes[0].Address())
}

func TestNodesRefused(t *testing.T) {
	for line, cause := range map[string]string{
		"Total,18183":          "looks like a spreadsheet's sum",
		"lonely":               "has no port",
		"::1":                  "has no port",
		"h,0":                  "not a number from 1 to 65535",
		"h,65536":              "not a number from 1 to 65535",
		"h,90.5":               "not a number from 1 to 65535",
		"h,9.091":              "not a number from 1 to 65535",
		"h,port9":              "not a number from 1 to 65535",
		",9091":                "not a host name",
		"-oProxyCommand=x,22":  "not a host name",
		"$(date),22":           "not a host name",
		"a`date`,22":           "not a host name",
		"me@h,22":              "not a host name",
		"fe80::1%$(date),22":   "not a host name",
		"h,1,0,go,tsl":         "TLS mark",
		"h,1,0,go,yes":         "TLS mark",
		"h,1,0,go tls":         "TLS mark",
		"h,1,rack,row,ssl":     "TLS mark",
		"h,1,rack,row,use-tls": "TLS mark",
		"h,1,ttls":             "TLS mark",
	} {
		for _, contents := range []string{"ok,1\n" + line + "\n", "\n" + line + "\nok,1\n"} {
			_, err := dataset.Reader{}.Nodes(write(t, "nodes", contents))
			require.ErrorContains(t, err, "nodes, line 2: ", line)
			require.ErrorContains(t, err, cause, line)
		}
	}
}

func TestNodesFileIsBounded(t *testing.T) {
	_, err := dataset.Reader{}.Nodes(write(t, "nodes", strings.Repeat("\n", 100_001)))
	require.ErrorContains(t, err, "100000 lines at most")
}

func TestNodesEmptyOrMissing(t *testing.T) {
	for _, contents := range []string{"", "\n", "host,port\n", "# none\n"} {
		nodes, err := dataset.Reader{}.Nodes(write(t, "nodes", contents))
		require.NoError(t, err)
		require.Empty(t, nodes)
	}
	_, err := dataset.Reader{}.Nodes(t.TempDir() + "/absent")
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestStrictNodes(t *testing.T) {
	for line, cause := range map[string]string{
		"h,2,rack":         "the load “rack”",
		"h,2,1.5":          "the load “1.5”",
		"h,2,0,pyhton":     "the kind “pyhton”",
		"h,2,0,python,tls": "a Python node cannot use TLS",
		"h,1,0,python":     "does not go with line 1",
	} {
		path := write(t, "nodes", "h,1,0,go\n"+line)
		_, err := dataset.Reader{}.Nodes(path)
		require.NoError(t, err)
		_, err = dataset.Reader{}.StrictNodes(path)
		require.ErrorContains(t, err, "line 2: ")
		require.ErrorContains(t, err, cause)
	}
}

func TestSetNodeKind(t *testing.T) {
	const before = "\ufeffa:1 # Zürich\r\n\r\nb;2\r\nA;1;0,5;go;;rack, 4\r\nc,3,0,go,tls"
	const after = "\ufeffa,1,0.5,python # Zürich\r\n\r\nb;2\r\nA,1,0.5,python,,\"rack, 4\"\r\nc,3,0,go,tls"
	for _, save := range []func(string) string{replacing(), utf16(unicode.LittleEndian, unicode.IgnoreBOM)} {
		path := write(t, "nodes", save(before))
		require.NoError(t, dataset.Reader{}.SetNodeKind(path, "a:1", true))
		require.ErrorContains(t, dataset.Reader{}.SetNodeKind(path, "c:3", true), "line 5: the node is marked tls")
		require.ErrorContains(t, dataset.Reader{}.SetNodeKind(path, "d:4", true), "does not list the node d:4")
		contents, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, save(after), string(contents))
	}
}
