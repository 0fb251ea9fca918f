package trees

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

func TestRowsElsewhereAreScoredAsThoseHere(t *testing.T) {
	for _, classes := range []int{0, 2, 4} {
		table, other := randomTable(5, 200, 5, classes), randomTable(6, 300, 5, classes)
		l, exchange, workers := table.learner(t), local(1, table.whole()), ml.NewWorkers(2)
		require.Nil(t, l.ScoreTask(), "there are no trees yet")
		here, elsewhere := other.whole(), other.whole()
		for round := range 6 {
			goOn(t, l, 1, exchange)
			task := l.ScoreTask()
			if round > 0 {
				task = task.(family.AbridgedTask).Abridged()
			}
			received, err := DecodeTask(encoded(t, task), table.settings.MaxWeights)
			require.NoError(t, err)
			answer, err := received.Run(t.Context(), workers, elsewhere, 0, nil)
			require.NoError(t, err)
			answer, err = task.DecodeAnswer(encoded(t, answer), nil)
			require.NoError(t, err)
			want, err := l.Score(t.Context(), workers, here)
			require.NoError(t, err)
			require.Equal(t, family.ScoreAnswer(want), answer)
		}
	}
}
