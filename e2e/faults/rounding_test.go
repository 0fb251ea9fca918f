//go:build unix

package faults

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/learn/families"
)

// The Go kernel, which is the only one on arm64, rounds otherwise than the vector kernels.
func TestANodeThatRoundsOtherwiseIsNotAccused(t *testing.T) {
	s := newSite(t)
	node := gaggletest.Start(t, s.Dir, "env", "GAGGLE_KERNEL=go", gaggletest.Binary(t), "compute", "0", "0")
	s.ListPorts(node.Await(`msg=listening .*?port=(\d+)`)[1])
	table := gaggletest.Root() + "/internal/learn/families/autofamily/testdata/orders.csv"
	for _, model := range families.Names() {
		job := gaggletest.Gaggle(t, s.Dir, "train", table, "--model", model, "--rounds", "2", "--shards", "2", "--nodes", "nodes.txt")
		require.Zero(t, job.Status, job.Stderr)
		require.NotContains(t, job.Stderr, "wrong answer")
	}
}
