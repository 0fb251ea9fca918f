package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type span struct {
	Node  string    `json:"node"`
	Shard string    `json:"shard"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

func task(node string, start, length time.Duration) span {
	begins := time.Date(2026, 1, 31, 9, 30, 0, 0, time.UTC).Add(start)
	return span{node, "train_letters4.txt", begins, begins.Add(length)}
}

type layout struct {
	Bars []struct {
		Left, Width, Lasted float64
		Track               int
		Clipped             bool
		Label               string
	}
	Cuts []float64
}

// layOut calls the page's own module, with times that real nodes would not give on demand.
func (b *tab) layOut(spans ...span) layout {
	b.t.Helper()
	encoded, err := json.Marshal(spans)
	require.NoError(b.t, err)
	const call = `import("./js/lanes.js").then(lanes => JSON.stringify(lanes.layOut(%s)))`
	var placed layout
	require.NoError(b.t, json.Unmarshal([]byte(evaluate[string](b, fmt.Sprintf(call, encoded))), &placed))
	return placed
}

func timelineSuitsEveryScale(chromium context.Context, t *testing.T) {
	b := openTab(chromium, t, startCluster(t).url())

	for _, unit := range []time.Duration{200 * time.Microsecond, 9 * time.Second} {
		bars := b.layOut(task("a", 0, 2*unit), task("a", unit, unit), task("a", 3*unit, unit)).Bars
		require.Len(t, bars, 3)
		for i, want := range [][3]float64{{0, 0.5, 0}, {0.25, 0.25, 1}, {0.75, 0.25, 0}} {
			require.InDeltaSlice(t, want[:], []float64{bars[i].Left, bars[i].Width, float64(bars[i].Track)}, 0.01, "bar %d at %v", i, unit)
			require.Equal(t, "4", bars[i].Label)
		}
	}

	const ms = time.Millisecond
	paused := b.layOut(task("a", 0, ms), task("a", time.Hour, ms))
	require.Len(t, paused.Cuts, 1)
	require.Greater(t, paused.Bars[1].Width, 0.45)

	straggled := b.layOut(task("go", 8997*ms, ms), task("go", 8998*ms, ms), task("python", 0, 9000*ms)).Bars
	require.True(t, straggled[0].Clipped)
	require.InDelta(t, 9000, straggled[0].Lasted, 0.01)
	require.Greater(t, straggled[1].Width, 0.15)
}
