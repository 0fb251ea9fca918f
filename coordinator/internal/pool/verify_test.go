package pool

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

// An exactTask knows no rounding, and laterTask is a second type of its family's.
type (
	exactTask struct{ family.Task }
	laterTask struct{ family.Task }
)

func TestEachTypeOfTaskIsVerifiedOnce(t *testing.T) {
	sound, wrong := &fakeNode{took: time.Millisecond}, &fakeNode{took: time.Millisecond}
	wrong.tamper = func(task family.Task, answer family.Answer) {
		if _, later := task.(laterTask); later {
			answer.(*ml.Delta).F64[0] += 1e-15
		}
	}
	virtually(t, []*fakeNode{sound, wrong}, func(t *testing.T, p *Pool, addresses []nodefile.Entry) {
		var warnings strings.Builder
		j := p.Open(JobConfig{Nodes: addresses, Shards: fakeShards(6), Log: slog.New(slog.NewTextHandler(&warnings, nil))})
		defer j.Close()
		var runs atomic.Int64
		stamp := family.NewDeltaTask(stampTask{round: 1, run: func(context.Context) error { runs.Add(1); return nil }})
		for range 100 {
			for _, task := range []family.Task{exactTask{stamp}, laterTask{stamp}} {
				require.NoError(t, j.Exchange(t.Context(), 0, task, func(shard, _ int, answer family.Answer) {
					require.Equal(t, []float64{1, float64(shard)}, answer.(*ml.Delta).F64)
				}))
			}
		}
		require.Regexp(t, `^[^\n]*node fake:1 returned a wrong answer for s\d, and is left out[^\n]*\n$`, warnings.String())
		require.LessOrEqual(t, runs.Load()-sound.tasks.Load()-wrong.tasks.Load(), int64(5), "tasks run in this process")
	})
}

// A sizedTask is exact, and its answers have a size.
type sizedTask struct{ family.Task }

func (sizedTask) Size(answer family.Answer) float64 { return answer.(*ml.Delta).F64[0] }

func TestSizesAreComparedWithinAForm(t *testing.T) {
	sound, wrong := &fakeNode{took: time.Millisecond}, &fakeNode{took: time.Millisecond}
	wrong.tamper = func(task family.Task, answer family.Answer) {
		if _, sized := task.(sizedTask); sized && wrong.tasks.Load() > 100 {
			clear(answer.(*ml.Delta).F64)
		}
	}
	virtually(t, []*fakeNode{sound, wrong}, func(t *testing.T, p *Pool, addresses []nodefile.Entry) {
		var warnings strings.Builder
		j := p.Open(JobConfig{Nodes: addresses, Shards: fakeShards(6), Log: slog.New(slog.NewTextHandler(&warnings, nil))})
		defer j.Close()
		var runs atomic.Int64
		stamp := family.NewDeltaTask(stampTask{round: 1, run: func(context.Context) error { runs.Add(1); return nil }})
		for range 50 {
			for _, task := range []family.Task{exactTask{stamp}, sizedTask{stamp}} {
				require.NoError(t, j.Exchange(t.Context(), 0, task, func(shard, _ int, answer family.Answer) {
					require.Equal(t, []float64{1, float64(shard)}, answer.(*ml.Delta).F64)
				}))
			}
		}
		require.Contains(t, warnings.String(), "node fake:1 returned a wrong answer")
		require.LessOrEqual(t, runs.Load()-sound.tasks.Load()-wrong.tasks.Load(), int64(6), "tasks run in this process")
	})
}
