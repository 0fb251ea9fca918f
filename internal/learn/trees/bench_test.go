package trees

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func BenchmarkRound(b *testing.B) {
	table := randomTable(1, 1<<18, 28, 2)
	table.settings.Members, table.settings.Patience, table.settings.MaxWeights = 1, 0, 1<<30
	exchange := local(1, table.whole())
	l := table.train(b, 1, exchange)
	for b.Loop() {
		require.NoError(b, l.Round(b.Context(), exchange))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(table.rows)), "ns/row")
}
