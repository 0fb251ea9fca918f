package trees

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

// A wire sends tasks to a node's block in their binary forms, the abridged one first.
type wire struct {
	t       testing.TB
	workers *ml.Workers
	// sizes are those of the levels' tasks, and missed counts the times that the whole one was needed.
	sizes  []int
	missed int
}

func (w *wire) run(ctx context.Context, task family.Task, block *Block) (family.Answer, error) {
	forms := []family.Task{task}
	if long, ok := task.(family.AbridgedTask); ok {
		forms = []family.Task{long.Abridged(), task}
		w.sizes = append(w.sizes, len(encoded(w.t, forms[0])))
	}
	for _, form := range forms {
		received, err := DecodeTask(encoded(w.t, form), 1<<22)
		if err != nil {
			return nil, err
		}
		answer, err := received.Run(ctx, w.workers, block, 0, nil)
		if errors.Is(err, family.ErrMissingState) {
			w.missed++
			continue
		} else if err != nil {
			return nil, err
		}
		return task.DecodeAnswer(encoded(w.t, answer), nil)
	}
	return nil, family.ErrMissingState
}

func (w *wire) to(block *Block) family.Exchange {
	return func(ctx context.Context, task family.Task, fold func(int, int, family.Answer)) error {
		answer, err := w.run(ctx, task, block)
		if err == nil {
			fold(0, block.Rows(), answer)
		}
		return err
	}
}

// endsAfter is a context that is cancelled once it has been asked so many times.
type endsAfter struct {
	context.Context
	left int
}

func (c *endsAfter) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestTreesAreTheSameWhateverBefallsTheTasks(t *testing.T) {
	for _, classes := range []int{0, 2, 3} {
		table := randomTable(7, 400, 6, classes)
		want := saved(t, table.train(t, 12, local(1, table.whole())))

		random, w := rand.New(rand.NewPCG(3, uint64(classes))), &wire{t: t, workers: ml.NewWorkers(1)}
		var copies [][]*Block
		for _, block := range table.scattered(2) {
			copies = append(copies, []*Block{copyOf(t, block), copyOf(t, block), copyOf(t, block)})
		}
		type sent struct {
			task   family.Task
			answer []byte
		}
		earlier := make([][]sent, len(copies))
		got := table.train(t, 12, func(ctx context.Context, task family.Task, fold func(int, int, family.Answer)) error {
			for shard, nodes := range copies {
				node := &nodes[random.IntN(1+random.IntN(len(nodes)))]
				switch fault := random.IntN(12); {
				case fault == 0:
					*node = copyOf(t, *node)
				case fault < 3:
					_, _ = w.run(&endsAfter{ctx, random.IntN(8)}, task, *node)
				case fault < 6 && len(earlier[shard]) > 0:
					stale := earlier[shard][max(0, len(earlier[shard])-1-random.IntN(9))]
					answer, err := w.run(ctx, stale.task, *node)
					require.NoError(t, err)
					require.Equal(t, stale.answer, encoded(t, answer))
				}
				answer, err := w.run(ctx, task, *node)
				require.NoError(t, err)
				earlier[shard] = append(earlier[shard], sent{task, encoded(t, answer)})
				fold(shard, (*node).Rows(), answer)
			}
			return nil
		})
		require.Equal(t, want, saved(t, got))
		require.Greater(t, w.missed, 6)
	}
}

func TestJobsThatShareABlockKeepApart(t *testing.T) {
	table := randomTable(1, 300, 5, 2)
	shared, workers := table.whole(), ml.NewWorkers(3)
	var jobs sync.WaitGroup
	// These have one plan, so they start from one state. Two stay alike.
	for _, depth := range []int{2, 3, 4, 4} {
		table.settings.Depth = depth
		want, l := saved(t, table.train(t, 10, local(1, table.whole()))), table.learner(t)
		exchange := (&wire{t: t, workers: workers}).to(shared)
		jobs.Go(func() {
			for range 10 {
				assert.NoError(t, l.Round(t.Context(), exchange))
			}
			assert.Equal(t, want, saved(t, l))
		})
	}
	jobs.Wait()
}

func TestTasksDoNotGrowWithTheRounds(t *testing.T) {
	table := randomTable(1, 200, 3, 0)
	table.settings.Patience = 0
	w := &wire{t: t, workers: ml.NewWorkers(1)}
	l := table.train(t, 60, w.to(table.whole()))
	require.Equal(t, 1, w.missed)
	require.Less(t, slices.Max(w.sizes), 10<<10)
	require.Greater(t, len(saved(t, l)), 20<<10)
	require.Zero(t, testing.AllocsPerRun(3, func() { _, _ = l.MarshalBinary() }))
}

func TestABlockKeepsOnlySoManyStates(t *testing.T) {
	table := randomTable(1, 50, 2, 2)
	block := table.whole()
	for seed := range uint64(mostStates + 5) {
		table.settings.Seed = seed
		table.train(t, 1, local(1, block))
	}
	require.Len(t, block.kept.entries, mostStates)
}
