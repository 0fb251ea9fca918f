package pool

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkTaskCost measures what the pool and the scheduler add to a task, on
// nodes that take no time.
func BenchmarkTaskCost(b *testing.B) {
	for _, shards := range []int{11, 10_000} {
		for _, count := range []int{0, 4, 100, 1000} {
			name := fmt.Sprintf("shards=%d/nodes=%d", shards, count)
			if count == 0 {
				name = fmt.Sprintf("shards=%d/local", shards)
			}
			b.Run(name, func(b *testing.B) { benchmarkTaskCost(b, count, shards) })
		}
	}
}

func benchmarkTaskCost(b *testing.B, count, shards int) {
	nodes := make([]*fakeNode, count)
	for i := range nodes {
		nodes[i] = &fakeNode{}
	}
	p, addresses := fakePool(Config{Policy: 2}, nodes...)
	defer p.Close()
	j := p.Open(JobConfig{Nodes: addresses, Local: count == 0, Shards: fakeShards(shards)})
	require.NoError(b, stampRound(b.Context(), j, stampTask{}))
	for b.Loop() {
		if err := stampRound(b.Context(), j, stampTask{}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*shards), "ns/task")
}
