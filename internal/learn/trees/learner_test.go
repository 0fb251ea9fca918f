package trees

import (
	"bytes"
	"context"
	"log/slog"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

func TestTreesDoNotDependOnShardsOrderOrThreads(t *testing.T) {
	for _, shape := range []struct{ rows, features, classes, rounds int }{{700, 7, 0, 6}, {700, 7, 2, 6}, {500, 5, 5, 4}, {2*chunkRows + 9, 2, 2, 2}} {
		table := randomTable(uint64(shape.classes), shape.rows, shape.features, shape.classes)
		want := saved(t, table.train(t, shape.rounds, local(1, table.whole())))
		table.settings.Workers = ml.NewWorkers(3)
		require.Equal(t, want, saved(t, table.train(t, shape.rounds, local(5, table.scattered(1)...))))
		require.Equal(t, want, saved(t, table.train(t, shape.rounds, local(2, table.scattered(7)...))))
	}
}

func TestAResumedLearnerEndsWithTheSameBytes(t *testing.T) {
	table := randomTable(2, 200, 4, 2)
	table.settings.Patience = 5
	want := table.train(t, 100, local(1, table.whole()))
	require.True(t, want.Done())

	l := table.learner(t)
	for exchange := local(1, table.whole()); !l.Done(); {
		goOn(t, l, 1, exchange)
		state := saved(t, l)
		l = table.learner(t)
		require.NoError(t, l.UnmarshalBinary(state))
	}
	require.Equal(t, saved(t, want), saved(t, l))
	require.Equal(t, want.Model().Trees, l.Model().Trees)

	table.settings.Members++
	require.ErrorContains(t, table.learner(t).UnmarshalBinary(saved(t, l)), "cannot read the trees")
}

func TestARoundThatFailsLeavesNoTrace(t *testing.T) {
	table := randomTable(2, 200, 4, 0)
	want, works := saved(t, table.train(t, 3, local(1, table.whole()))), local(1, table.scattered(2)...)
	l := table.train(t, 2, works)
	exchanges := 0
	require.ErrorIs(t, l.Round(t.Context(), func(ctx context.Context, task family.Task, fold func(int, int, family.Answer)) error {
		err := works(ctx, task, fold)
		if exchanges++; exchanges == 3 {
			return context.Canceled
		}
		return err
	}), context.Canceled)
	goOn(t, l, 1, works)
	require.Equal(t, want, saved(t, l))
}

// heldOutLoss judges each member on its own fold.
func heldOutLoss(table testTable, m *Model) (loss float64) {
	out := make([]float64, m.Outputs())
	for member := range m.Members {
		alone := m.Member(member)
		for _, row := range table.rows {
			if Fold(row.Hash, table.settings.Seed) != member%Folds {
				continue
			}
			if alone.Predict(row.Features, 1, out); m.Classes > 0 {
				loss -= math.Log(out[int(row.Target)])
			} else {
				miss := (out[0] - row.Target) / m.Target.Scale
				loss += miss * miss
			}
		}
	}
	return loss
}

func TestItStopsOnTheLossOfTheHeldOutRows(t *testing.T) {
	for _, classes := range []int{0, 2, 4} {
		table := randomTable(5, 400, 5, classes)
		table.settings.Patience = 6
		l, exchange := table.learner(t), local(1, table.whole())
		var losses []float64
		for !l.Done() {
			losses = append(losses, heldOutLoss(table, l.Model()))
			goOn(t, l, 1, exchange)
		}
		for round := 1; round < len(losses); round++ {
			require.InEpsilon(t, losses[round], l.past.rounds[round].loss, 1e-3)
		}
		best := 1 + slices.Index(losses[1:], slices.Min(losses[1:]))
		require.Len(t, losses, best+1+6)
		require.Len(t, l.Model().Trees, best*l.past.plan.width())
		require.Less(t, losses[best], 0.9*l.past.rounds[0].loss)
	}
}

func TestPredictionsOnABlockFollowTheModel(t *testing.T) {
	for _, classes := range []int{0, 1, 2, 4} {
		table, other := randomTable(5, 200, 5, classes), randomTable(6, 1100, 5, classes)
		table.settings.Patience = 2
		l, exchange, block := table.learner(t), local(1, table.whole()), other.whole()
		for done := false; !done; goOn(t, l, 3, exchange) {
			done = l.Done()
			want := make([]float64, len(other.rows)*l.Model().Outputs())
			l.Model().Predict(other.features(), len(other.rows), want)
			var got []float64
			require.NoError(t, l.Predict(t.Context(), ml.NewWorkers(2), block, func(_, predictions []float64) { got = append(got, predictions...) }))
			require.Equal(t, want, got)
		}
	}
}

func TestAFewRowsRepeatedAreAllLearnt(t *testing.T) {
	var log bytes.Buffer
	table := randomTable(1, 12, 1, 0)
	distinct := table
	table.rows = slices.Repeat(table.rows, 50)
	table.settings.Log = slog.New(slog.NewTextHandler(&log, nil))
	l := table.train(t, BlindRounds(table.settings.Eta), local(1, table.whole()))
	require.True(t, l.Done())
	require.False(t, l.HoldsOut())
	require.Contains(t, log.String(), "no rows can be held out")
	got := make([]float64, len(distinct.rows))
	l.Model().Predict(distinct.features(), len(got), got)
	for i, row := range distinct.rows {
		require.InDelta(t, row.Target, got[i], 0.01)
	}
}

func TestALargeTableOfAFewRowsHasABinForEach(t *testing.T) {
	table := randomTable(1, 12, 1, 0)
	table.rows, table.settings.Members = slices.Repeat(table.rows, 9000), 1
	require.Len(t, table.train(t, 1, local(1, table.whole())).Model().Columns[0].Values, 11)
}

func TestItStopsAtTheLimitOnWeights(t *testing.T) {
	var log bytes.Buffer
	table := randomTable(1, 300, 3, 2)
	table.settings.MaxWeights, table.settings.Log = 500, slog.New(slog.NewTextHandler(&log, nil))
	l := table.train(t, 30, local(1, table.whole()))
	require.Contains(t, log.String(), "at the limit of 500 weights")
	require.LessOrEqual(t, l.past.weights, 500)

	resumed := table.learner(t)
	require.NoError(t, resumed.UnmarshalBinary(saved(t, l)))
	require.True(t, resumed.Done())

	table.settings.MaxWeights = 3
	require.ErrorIs(t, table.learner(t).Round(t.Context(), local(1, table.whole())), family.ErrTooLarge)
}
