package sched

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestHeapAgreesWithAList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h heap[*timer]
		var list []*timer
		timers := make([]timer, 20)
		for turn := range rapid.IntRange(1, 80).Draw(t, "steps") {
			item := &timers[rapid.IntRange(0, len(timers)-1).Draw(t, "item")]
			list = without(list, item)
			if at := rapid.IntRange(-10, 30).Draw(t, "at"); at < 0 {
				h.remove(item)
			} else {
				item.at, item.seq = time.Duration(at), turn
				h.put(item)
				list = append(list, item)
			}
		}
		slices.SortStableFunc(list, func(a, b *timer) int { return int(a.at - b.at) })
		for _, want := range list {
			require.Same(t, want, h[0])
			h.remove(want)
		}
		require.Empty(t, h)
	})
}
