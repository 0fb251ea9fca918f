package trees

import (
	"bytes"
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

// recorded has the tasks and answers of a short job, whose states stay with the block.
func recorded(tb testing.TB, classes int) (block *Block, tasks []family.Task, answers [][]byte) {
	table := randomTable(1, 60, 3, classes)
	table.settings.Depth, table.settings.Bins = 2, 4
	block = table.whole()
	table.train(tb, 2, func(ctx context.Context, task family.Task, fold func(int, int, family.Answer)) error {
		return local(1, block)(ctx, task, func(shard, rows int, answer family.Answer) {
			tasks, answers = append(tasks, task), append(answers, encoded(tb, answer))
			fold(shard, rows, answer)
		})
	})
	return block, tasks, answers
}

func runAnything(t *testing.T, b []byte, block *Block) {
	task, err := DecodeTask(b, 1000)
	if err != nil {
		return
	}
	if answer, err := task.Run(t.Context(), ml.NewWorkers(1), block, 0, nil); err == nil {
		_, err = task.DecodeAnswer(encoded(t, answer), nil)
		require.NoError(t, err)
	}
}

func FuzzTask(f *testing.F) {
	block, tasks, _ := recorded(f, 3)
	for _, task := range tasks {
		f.Add(encoded(f, task))
		if long, ok := task.(family.AbridgedTask); ok {
			f.Add(encoded(f, long.Abridged()))
		}
	}
	f.Fuzz(func(t *testing.T, b []byte) { runAnything(t, b, block) })
}

func TestADamagedTaskIsRefusedOrAnsweredAndSpoilsNoOther(t *testing.T) {
	for _, classes := range []int{0, 3} {
		block, tasks, answers := recorded(t, classes)
		last := tasks[len(tasks)-1].(family.AbridgedTask)
		for _, task := range []family.Task{tasks[0], tasks[2], last.Abridged(), last} {
			whole := encoded(t, task)
			for at := range whole {
				damaged := bytes.Clone(whole)
				damaged[at] ^= 1 << (at % 8)
				runAnything(t, damaged, block)
				runAnything(t, whole[:at], block)
			}
		}
		answer, err := last.Run(t.Context(), ml.NewWorkers(1), block, 0, nil)
		require.NoError(t, err)
		require.Equal(t, answers[len(answers)-1], encoded(t, answer))

		_, err = DecodeTask(encoded(t, last), 3)
		require.ErrorContains(t, err, "the limit is 3")
	}
}

func TestADamagedAnswerIsRefused(t *testing.T) {
	_, tasks, answers := recorded(t, 2)
	for i, task := range tasks {
		for _, damaged := range [][]byte{nil, answers[i][:len(answers[i])-1], append(answers[i], 0)} {
			_, err := task.DecodeAnswer(damaged, nil)
			require.Error(t, err)
		}
	}
	last := len(tasks) - 1
	answers[last][len(answers[last])-1]++
	_, err := tasks[last].DecodeAnswer(answers[last], nil)
	require.Error(t, err, "the columns of a histogram no longer agree")
}

func FuzzBlock(f *testing.F) {
	var b bytes.Buffer
	_, err := randomTable(1, 5, 5, 2).whole().WriteTo(&b)
	require.NoError(f, err)
	f.Add(b.Bytes())
	f.Fuzz(func(t *testing.T, b []byte) {
		if block, err := ReadBlock(bytes.NewReader(b), int64(len(b))); err == nil && block.Rows() > 0 {
			table := randomTable(1, 1, block.Features(), 2)
			require.NoError(t, table.learner(t).Round(t.Context(), local(1, block)))
		}
	})
}

func FuzzCheckpoint(f *testing.F) {
	table := randomTable(1, 60, 3, 3)
	table.settings.Bins = 4
	f.Add(saved(f, table.train(f, 2, local(1, table.whole()))))
	f.Fuzz(func(t *testing.T, b []byte) {
		if l := table.learner(t); l.UnmarshalBinary(b) == nil {
			l.Model().Predict(table.features(), len(table.rows), make([]float64, 3*len(table.rows)))
		}
	})
}
