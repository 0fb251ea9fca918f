package main

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// TestScripts runs the command lines in testdata/scripts. `status N ARGS` runs gaggle and checks its exit status.
func TestScripts(t *testing.T) {
	binary := gaggletest.Binary(t)
	// Commands that must be refused are pointed at this port, so that they could reach nobody else's.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	testscript.Run(t, testscript.Params{
		Dir: "testdata/scripts",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("SAMPLES", filepath.Join(gaggletest.Root(), "internal", "data", "reader", "testdata"))
			env.Setenv("CUSTOMERS", filepath.Join(gaggletest.Root(), "model", "testdata", "customers.csv"))
			env.Setenv("TAKEN_PORT", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
			env.Setenv("HARD", filepath.Join(gaggletest.Root(), "cmd", "gaggle", "testdata", "hard-tables"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				if _, err := strconv.Atoi(args[0]); err != nil {
					ts.Fatalf("usage: status N ARGS")
				}
				if err := ts.Exec(binary, args[1:]...); err == nil || err.Error() != "exit status "+args[0] {
					ts.Fatalf("got %v, want exit status %s", err, args[0])
				}
				if strings.Contains(ts.ReadFile("stderr"), "goroutine ") {
					ts.Fatalf("the error holds a stack trace")
				}
			},
		},
	})
}
