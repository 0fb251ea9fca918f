//go:build compat

package compat

import (
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/txtar"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// breaks has a line for each change that could stop an outside program from compiling.
func breaks(before, after *types.Package) string {
	var lines strings.Builder
	for _, change := range apidiff.Changes(before, after).Changes {
		if !change.Compatible && !isNewThriftCall(change.Message) {
			fmt.Fprintln(&lines, change.Message)
		}
	}
	return lines.String()
}

// isNewThriftCall recognises the method that a new call adds to its service's generated
// interface. Peers that lack a call answer that they do not know it, so it breaks no caller.
func isNewThriftCall(message string) bool {
	return strings.HasPrefix(message, "gen-go/") && strings.HasSuffix(message, ": added")
}

func TestThePublicPackagesKeepTheirAPI(t *testing.T) {
	t.Parallel()
	released := publicAPI(t, gaggletest.ReleaseRoot(t))
	require.NotNil(t, released.Scope().Lookup("Public coordinator.Job"))
	if found := breaks(released, publicAPI(t, gaggletest.Root())); found != "" {
		t.Errorf("programs written against the release would no longer compile:\n%s", found)
	}
}

const releasedModule = `
-- go.mod --
module example.com/m
go 1.26
-- internal/params/params.go --
package params
type Params struct { Rounds *int }
func (p *Params) Set(name string) error { return nil }
-- data/data.go --
package data
const Limit = 8
type Node struct { Port int }
type Block interface { Rows() int }
-- run/run.go --
package run
import ("iter"; "example.com/m/data"; "example.com/m/internal/params")
type Job struct { Params params.Params; Nodes []data.Node }
func Train(Job) iter.Seq[data.Node] { return nil }
-- gen-go/node/node.go --
package node
type Service interface { Ping() error }
`

// movedModule keeps the promise: it moves and renames types, and adds a field and a Thrift call.
const movedModule = `
-- go.mod --
module example.com/m
go 1.26
-- internal/learn/params/params.go --
package params
type Params struct { Rounds *int; Depth int }
func (p *Params) Set(name string) error { return nil }
-- internal/nodefile/nodefile.go --
package nodefile
type Entry struct { Port int }
-- data/data.go --
package data
import "example.com/m/internal/nodefile"
const Limit = 8
type Node = nodefile.Entry
type Block interface { Rows() int }
-- run/run.go --
package run
import ("iter"; "example.com/m/internal/nodefile"; "example.com/m/internal/learn/params")
type Job struct { Params params.Params; Nodes []nodefile.Entry }
func Train(Job) iter.Seq[nodefile.Entry] { return nil }
-- gen-go/node/node.go --
package node
type Service interface { Ping() error; Describe() error }
`

func TestTheAPIGuardAllowsMovesAndCatchesBreaks(t *testing.T) {
	t.Parallel()
	load := func(t *testing.T, archive string) *types.Package {
		files, err := txtar.FS(txtar.Parse([]byte(archive)))
		require.NoError(t, err)
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, files))
		return publicAPI(t, dir)
	}
	released := load(t, releasedModule)
	require.Empty(t, breaks(released, load(t, movedModule)))

	for _, c := range []struct{ name, from, to, want string }{
		{"an internal type loses a field", "Rounds *int;", "", "params.Params.Rounds: removed"},
		{"an internal type loses a method", ") Set(", ") set(", "Set: removed"},
		{"an internal type's method changes", "name string", "name int", "Set: changed"},
		{"a moved type's field changes", "Port int", "Port string", "data.Node.Port: changed"},
		{"a moved type stops being comparable", "Port int", "Port int; tags []string", "data.Node: old is comparable"},
		{"a new type stands in for the alias", "Node = nodefile", "Node nodefile", "run.Job.Nodes: changed"},
		{"no alias stays", "type Node =", "type node =", "data.Node: removed"},
		{"an iterator yields another type", "Seq[nodefile.Entry]", "Seq[int]", "iter.Seq: changed"},
		{"an interface asks for more", "Rows() int", "Rows() int; Size() int", "data.Block.Size: added"},
		{"a constant changes", "Limit = 8", "Limit = 9", "data.Limit: value changed"},
		{"a package goes", "-- run/", "-- internal/run/", "run.Train: removed"},
		{"a Thrift call goes", "Ping() error;", "", "Service.Ping: removed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Contains(t, breaks(released, load(t, strings.Replace(movedModule, c.from, c.to, 1))), c.want)
		})
	}
}

func TestAnOutsideProgramBuildsAndPrintsTheSame(t *testing.T) {
	t.Parallel()
	outside := filepath.Join(gaggletest.Root(), "e2e", "compat", "testdata", "outside")
	printed := func(root string) string {
		g := release(t).withData()
		g.Write("go.work", fmt.Sprintf("go 1.26.0\nuse %q\nuse %q\n", outside, root))
		build := gaggletest.Run(t, g.Dir, "go", "build", "-buildvcs=false", "-o", "outside", "example.com/outside")
		require.Zero(t, build.Status, build.Stderr)
		g.program = g.Path("outside")
		return g.run()
	}
	want := printed(gaggletest.ReleaseRoot(t))
	require.Contains(t, want, "done\n")
	assert.Equal(t, want, printed(gaggletest.Root()))
}
