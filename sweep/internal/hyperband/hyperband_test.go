package hyperband_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/sweep/internal/hyperband"
)

func TestPlan(t *testing.T) {
	plan := hyperband.Plan(1, 81, 3)
	require.Equal(t, []hyperband.Bracket{
		{{81, 1}, {27, 3}, {9, 9}, {3, 27}, {1, 81}},
		{{34, 3}, {11, 9}, {3, 27}, {1, 81}},
		{{15, 9}, {5, 27}, {1, 81}},
		{{8, 27}, {2, 81}},
		{{5, 81}},
	}, plan)
	require.Equal(t, 297+276+279+324+405, hyperband.Budget(plan))
	require.Equal(t, []hyperband.Bracket{{{20, 81}}}, hyperband.RandomSearch(plan))

	require.Len(t, hyperband.Plan(1, 243, 3), 6)
	require.Len(t, hyperband.Plan(1, 1000, 10), 4)
	require.Equal(t, []hyperband.Bracket{{{1, 7}}}, hyperband.Plan(7, 7, 3))
	require.Equal(t, hyperband.Bracket{{9, 11}, {3, 33}, {1, 100}}, hyperband.Plan(5, 100, 3)[0])
}

// score is coarse, so that ties are common. A negative one stands for divergence.
func score(seed uint64, trial, rounds int) float64 {
	return float64(rand.New(rand.NewPCG(seed, uint64(trial*1000+rounds))).IntN(8)-1) / 8
}

// naive runs one rung after another, and returns the rounds that each trial was last sent to.
func naive(plan []hyperband.Bracket, seed uint64) (sent []int) {
	for _, bracket := range plan {
		var alive []int
		for range bracket[0].Trials {
			alive, sent = append(alive, len(sent)), append(sent, 0)
		}
		for _, rung := range bracket {
			alive = alive[:min(len(alive), rung.Trials)]
			for _, trial := range alive {
				sent[trial] = rung.Rounds
			}
			alive = slices.DeleteFunc(alive, func(trial int) bool { return score(seed, trial, rung.Rounds) < 0 })
			slices.SortFunc(alive, func(a, b int) int {
				return cmp.Or(cmp.Compare(score(seed, a, rung.Rounds), score(seed, b, rung.Rounds)), a-b)
			})
		}
	}
	return sent
}

func TestAnyOrderOfResultsPromotesAsTheNaiveTwinDoes(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		least := 1 + random.IntN(4)
		plan := hyperband.Plan(least, least+random.IntN(40), 2+random.IntN(3))
		tournament, sent := hyperband.New(plan), make([]int, hyperband.Trials(plan))
		for running := []int{}; ; {
			for trial, rounds, ok := tournament.Next(); ok; trial, rounds, ok = tournament.Next() {
				require.Greater(t, rounds, max(sent[trial], least-1))
				running, sent[trial] = append(running, trial), rounds
			}
			if len(running) == 0 {
				break
			}
			i := random.IntN(len(running))
			if rate := score(seed, running[i], sent[running[i]]); rate < 0 {
				tournament.Fail(running[i])
			} else {
				tournament.Score(running[i], rate, 0)
			}
			running = slices.Delete(running, i, i+1)
		}
		require.Equal(t, naive(plan, seed), sent)

		best, found := tournament.Best()
		for _, s := range tournament.Standings() {
			require.Contains(t, []hyperband.State{hyperband.Stopped, hyperband.Finished, hyperband.Failed}, s.State)
			if s.State != hyperband.Failed {
				require.True(t, found)
				require.LessOrEqual(t, tournament.Standings()[best].Error, s.Error)
				require.NotEqual(t, hyperband.Failed, tournament.Standings()[best].State)
			}
		}
	}
}
