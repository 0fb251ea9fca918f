package footprint

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func currentPercent() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestOnlyTheFirstCollectionIsPostponed(t *testing.T) {
	t.Setenv("GOGC", "")
	runtime.GC()
	PostponeCollection()
	require.EqualValues(t, 300, currentPercent())
	runtime.GC()
	require.Eventually(t, func() bool { return currentPercent() == 100 }, time.Minute, time.Millisecond)
}
