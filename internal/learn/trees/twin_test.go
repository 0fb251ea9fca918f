package trees

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
	"github.com/gaggle/gaggle/ml"
)

func naiveBin(b Binning, value float64) uint8 {
	if math.IsNaN(value) {
		return 0
	}
	if b.Categorical {
		return uint8(2 + slices.Index(b.Values, value))
	}
	bin := uint8(1)
	for _, edge := range b.Values {
		bin += uint8(oneIf(edge < value))
	}
	return bin
}

type naiveRow struct {
	bins              []uint8
	gradient, hessian int64
}

// naiveValue walks a tree, one move at a time.
func naiveValue(tree Tree, bins []uint8) float32 {
	leaf := uint8(0)
	for _, m := range tree.Moves {
		if leaf == m.From && bins[m.Column]-m.Low <= m.Span {
			leaf = m.To
		}
	}
	return tree.Values[leaf]
}

// A twin grows a tree with no histogram, subtraction or packed sum: it tries each split on the rows themselves.
type twin struct {
	*Learner
	t        *testing.T
	rounding kernel.Rounding
	penalty  kernel.Penalty
}

// newTwin is for one of the last round's trees, and returns the rows that it was grown on.
func newTwin(t *testing.T, table testTable, l *Learner, tree int) (twin, []naiveRow) {
	p, round := l.past.plan, l.past.length()-1
	bound := p.firstBound()
	if round > 0 {
		bound = l.past.rounds[round-1].bound
	}
	w := twin{Learner: l, t: t, rounding: p.rounding(round, tree, bound)}
	w.penalty = l.splitter(tree, w.rounding.HessianScale).penalty

	var sampled []naiveRow
	for _, row := range table.rows {
		var bins []uint8
		for i, value := range row.Features {
			bins = append(bins, naiveBin(p.Columns[i], value))
		}
		scores := slices.Clone(p.Start)
		for _, r := range l.past.rounds[:round] {
			for i := range scores {
				scores[i] += naiveValue(r.trees[tree-tree%len(scores)+i], bins)
			}
		}
		if p.Classes == 0 {
			row.Target = p.Target.Standardised(row.Target)
		}
		sum, leaf := []kernel.Sum{0}, []uint8{0}
		kernel.Gradients(sum, leaf, []float32{naivePrediction(scores, p.Classes, tree)}, []float32{float32(row.Target)}, []uint32{rowKey(row.Hash, p.seed)}, &w.rounding)
		if leaf[0] == 0 {
			sampled = append(sampled, naiveRow{bins, int64(sum[0].Gradient()), int64(sum[0].Hessian())})
		}
	}
	return w, sampled
}

func naivePrediction(scores []float32, classes, tree int) float32 {
	if classes == 2 {
		kernel.Logistic(scores, scores)
	}
	if classes <= 2 {
		return scores[0]
	}
	highest, sum := slices.Max(scores), float32(0)
	for i := range scores {
		scores[i] -= highest
		kernel.Exp(scores[i : i+1])
		sum += scores[i]
	}
	return min(scores[tree%classes]*(1/sum), 1)
}

func (w twin) sum(rows []naiveRow, counts func(naiveRow) bool) kernel.Sum {
	var gradient, hessian int64
	for _, row := range rows {
		if counts == nil || counts(row) {
			gradient, hessian = gradient+row.gradient, hessian+row.hessian
		}
	}
	return kernel.NewSum(int32(gradient), int32(hessian))
}

// candidates are a column's splits, in the order that settles ties.
func (w twin) candidates(column int) (all []func(naiveRow) bool) {
	binning := w.past.plan.Columns[column]
	for _, missingMoves := range []bool{false, true} {
		for cut := range binning.cells() {
			all = append(all, func(row naiveRow) bool {
				bin := int(row.bins[column])
				if binning.Categorical {
					return bin == cut
				}
				return bin > cut || bin == 0 && missingMoves
			})
		}
	}
	return all
}

func (w twin) best(rows []naiveRow) (best func(naiveRow) bool) {
	total, bestGain := w.sum(rows, nil), float32(0)
	for column := range w.past.plan.Columns {
		var bestMerit float32
		var own func(naiveRow) bool
		for _, moves := range w.candidates(column) {
			if merit := w.penalty.Split(total-w.sum(rows, moves), w.sum(rows, moves)); merit > bestMerit {
				bestMerit, own = merit, moves
			}
		}
		if gain := bestMerit - w.penalty.Merit(total); gain > bestGain {
			best, bestGain = own, gain
		}
	}
	return best
}

func (w twin) step(rows []naiveRow, parentStep float64) float64 {
	s := sapling{splitter: w.splitter(0, w.rounding.HessianScale)}
	return s.newLeaf(w.sum(rows, nil), parentStep).step
}

// requireLeaf checks that the tree gives all the rows the value of this step.
func (w twin) requireLeaf(tree Tree, rows []naiveRow, step float64) {
	s := sapling{splitter: w.splitter(0, w.rounding.HessianScale), leaves: []leaf{{step: step}}}
	want := s.tree(w.settings.Eta, float64(w.rounding.HessianScale)/float64(w.rounding.GradientScale)).Values[0]
	for _, row := range rows {
		if got := naiveValue(tree, row.bins); got != want {
			require.Equal(w.t, want, got)
		}
	}
}

// requireSame returns the number of the twin's leaves.
func (w twin) requireSame(tree Tree, rows []naiveRow, parentStep float64, depth int) (leaves int) {
	step := w.step(rows, parentStep)
	if depth > 0 {
		if moves := w.best(rows); moves != nil {
			stays := func(row naiveRow) bool { return !moves(row) }
			return w.requireSame(tree, slices.DeleteFunc(slices.Clone(rows), moves), step, depth-1) +
				w.requireSame(tree, slices.DeleteFunc(slices.Clone(rows), stays), step, depth-1)
		}
	}
	w.requireLeaf(tree, rows, step)
	return 1
}

func TestTheGrowerEqualsItsNaiveTwin(t *testing.T) {
	splits := 0
	for seed := range uint64(18) {
		random := rand.New(rand.NewPCG(seed, 3))
		table := randomTable(seed, 20+random.IntN(280), 1+random.IntN(7), []int{0, 2, 3}[random.IntN(3)])
		s := &table.settings
		s.Depth, s.Bins, s.ColumnShare, s.tuning.noise, s.tuning.sets = 1+random.IntN(5), 2+random.IntN(20), 1, 0, false
		l, exchange := table.learner(t), local(2, table.scattered(1+random.IntN(3))...)
		for round := range 3 {
			goOn(t, l, 1, exchange)
			for i, tree := range l.past.rounds[round].trees {
				w, rows := newTwin(t, table, l, i)
				require.Len(t, tree.Values, w.requireSame(tree, rows, 0, s.Depth), "seed %d", seed)
				splits += len(tree.Moves)
			}
		}
	}
	require.Greater(t, splits, 500)
}

// requireOwnValues replays a tree's splits, and checks that each leaf has the value that its rows ask for.
func (w twin) requireOwnValues(tree Tree, rows []naiveRow) {
	leaves, steps := [][]naiveRow{rows}, []float64{w.step(rows, 0)}
	for moves := tree.Moves; len(moves) > 0; {
		from, to, n := moves[0].From, moves[0].To, 0
		leaves = append(leaves, nil)
		for ; n < len(moves) && moves[n].To == to; n++ {
			leaves[from] = slices.DeleteFunc(leaves[from], func(row naiveRow) bool {
				goes := row.bins[moves[n].Column]-moves[n].Low <= moves[n].Span
				if goes {
					leaves[to] = append(leaves[to], row)
				}
				return goes
			})
		}
		steps = append(steps, w.step(leaves[to], steps[from]))
		steps[from], moves = w.step(leaves[from], steps[from]), moves[n:]
	}
	for i, own := range leaves {
		require.NotEmpty(w.t, own)
		w.requireLeaf(tree, own, steps[i])
	}
}

func TestLeavesHaveTheValuesOfTheirRowsAtEveryLimit(t *testing.T) {
	var node *wire
	check := func(table testTable, every int) *Learner {
		node = &wire{t: t, workers: ml.NewWorkers(2)}
		l := table.train(t, 1, node.to(table.whole()))
		for i := 0; i < l.past.plan.width(); i += every {
			w, rows := newTwin(t, table, l, i)
			w.requireOwnValues(l.past.rounds[0].trees[i], rows)
		}
		return l
	}
	t.Run("the most leaves, and sets of categories", func(t *testing.T) {
		table := randomTable(1, 8000, 5, 0)
		table.settings.Depth = MaxDepth
		tree := check(table, 1).past.rounds[0].trees[0]
		require.Len(t, tree.Values, MaxLeaves)
		require.Greater(t, len(tree.Moves), MaxLeaves)
	})
	t.Run("more trees than grow together", func(t *testing.T) {
		table := randomTable(1, 300, 36, 200)
		table.settings.Members, table.settings.Bins, table.settings.Depth = 1, MaxBins, 3
		require.Less(t, check(table, 33).past.plan.wave(), 200)
	})
	t.Run("more histograms than fit one answer", func(t *testing.T) {
		table := randomTable(1, 400, 500, 0)
		table.settings.Members, table.settings.Bins, table.settings.Depth, table.settings.tuning.least = 6, MaxBins, 6, 1
		table.settings.ColumnShare, table.settings.Patience = 0.002, 0
		check(table, 5)
		require.Greater(t, len(node.sizes), table.settings.Depth)
	})
}
