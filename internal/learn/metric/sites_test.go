package metric_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gaggle/gaggle/internal/learn/metric"
)

func TestSiteLinesLeaveOutWhatNoSiteHas(t *testing.T) {
	scores := metric.Scores{Sites: []metric.SiteScores{
		{ID: "north", ValidationRows: 40, Metrics: metric.Values{Error: new(0.25), AUC: new(0.8)}, BytesSent: 2500},
		{ID: "south", ValidationRows: 7, Metrics: metric.Values{Error: new(0.0)}, BytesSent: 900},
	}}
	assert.Equal(t, []string{
		"SITE   MEASURED ON  ERROR  AUC  SENT",
		"north  40           0.25   0.8  2.5 kB",
		"south  7            0      -    900 B",
		"",
	}, scores.Lines()[:4])
}
