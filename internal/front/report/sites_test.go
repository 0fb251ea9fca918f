package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/explain"
	"github.com/gaggle/gaggle/internal/learn/metric"
)

func TestTheTableOfSitesHasOnlyTheColumnsThatApply(t *testing.T) {
	t.Parallel()
	f := explained(t, madeUp(t, 100, twoClasses), "model=trees", "rounds=2", "ensemble=1")
	require.NotRegexp(t, `each site|The sites|binned`, textOf(t, f))

	both, oneClass := metric.Values{Error: new(0.25), AUC: new(0.8)}, metric.Values{Error: new(0.0)}
	for name, c := range map[string]struct {
		binned bool
		sites  []metric.SiteScores
		want   []string
	}{
		"a job": {true, []metric.SiteScores{
			{ID: hostileValue, TrainingRows: 1200, ValidationRows: 300, Metrics: both, BytesSent: 2_500_000},
			{ID: "south", TrainingRows: 8, ValidationRows: 2, Metrics: oneClass, BytesSent: 900},
		}, []string{"SiteTrained onMeasured onErrorAUCSent", hostileValue + "1,20030025.0%0.8002.5 MB", "south820%–900 B", "A dash is", "among the rows of each site"}},
		"an evaluation": {true, []metric.SiteScores{{ID: "north", ValidationRows: 300, Metrics: both, BytesSent: 900}}, []string{"SiteMeasured onErrorAUCSent"}},
		"a validation file": {
			false, []metric.SiteScores{{ID: "north", TrainingRows: 300, BytesSent: 900}}, []string{"SiteTrained onSent", "rows that the coordinator read"},
		},
	} {
		f.Binned, f.Scores.Sites = c.binned, c.sites
		text := textOf(t, f)
		for _, part := range c.want {
			assert.Contains(t, text, part, name)
		}
		assert.Equal(t, c.binned, strings.Contains(text, "drawn from binned sums"), name)
	}
}

func TestBinsDoNotMakeAModelLookPerfect(t *testing.T) {
	f := &explain.Findings{Binned: true, BinWidth: 0.5}
	for i := range 100 {
		f.Predictions = append(f.Predictions, explain.Point{X: float64(i), Y: float64(i)})
	}
	n := describeNumbers(f)
	assert.Equal(t, []float64{0.5, 0.5}, []float64{n.Half, n.Most})
}
