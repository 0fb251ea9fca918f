//go:build unix

package faults

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTrainReportsWhatComparesPoliciesAndLoads(t *testing.T) {
	s := newSite(t)
	laden := s.Node("0", "1", "--load-delay", "50ms")
	s.List(laden)
	job := s.Gaggle("train", "small", "--nodes", "nodes.txt", "--rounds", "2", "--policy", "1", "--json")
	require.Regexp(t, `(?m)^took \d+\.\d\d s$`, job.Stderr)
	var report struct {
		Policy  int
		Seconds float64
		Nodes   []struct {
			Address, Kind   string
			Tasks, Refusals int
			Busy            float64 `json:"busy_seconds"`
		}
	}
	require.NoError(t, json.Unmarshal([]byte(job.Stdout), &report))
	require.Len(t, report.Nodes, 1)
	node := report.Nodes[0]
	require.Equal(t, []any{1, laden.Address(), "go", 2 * shards}, []any{report.Policy, node.Address, node.Kind, node.Tasks})
	require.GreaterOrEqual(t, node.Refusals, node.Tasks)
	require.GreaterOrEqual(t, node.Busy, 2*shards*0.05, "load delays count")
	require.LessOrEqual(t, node.Busy, report.Seconds)

	local := s.Gaggle("train", "small", "--rounds", "2", "--json")
	require.NotContains(t, local.Stdout+local.Stderr, "policy")
	require.NotContains(t, local.Stderr, "took")
}
