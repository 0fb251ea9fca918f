package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/guardpage"
)

func filled[T any](t *testing.T, n int, value func() T) []T {
	values := guardpage.Before[T](t, n)
	for i := range values {
		values[i] = value()
	}
	return values
}

// everyLength covers the vectors' loops and what they leave over.
func everyLength(do func(n int, random *rand.Rand)) {
	for n := range 300 {
		do(n, rand.New(rand.NewPCG(1, uint64(n))))
	}
}

func TestMoveRowsEqualsMovingOneRowAtATime(t *testing.T) {
	everyLength(func(n int, random *rand.Rand) {
		rows, stride := 8*n, 8*n+n%5
		anyByte := func() uint8 { return uint8(random.Uint32()) }
		leaf := func() uint8 { return []uint8{0, 1, 127, 128, 129, Nowhere}[random.IntN(6)] }
		bins, leaves := filled(t, 3*stride, anyByte), filled(t, rows, leaf)
		moves := filled(t, n%9, func() Move { return Move{random.Uint32N(3), leaf(), leaf(), anyByte(), anyByte()} })
		want, inGo := slices.Clone(leaves), slices.Clone(leaves)
		for row := range want {
			for _, m := range moves {
				if want[row] == m.From && bins[int(m.Column)*stride+row]-m.Low <= m.Span {
					want[row] = m.To
				}
			}
		}
		MoveRows(leaves, bins, stride, moves)
		moveRowsGo(inGo, bins, stride, moves)
		require.Equal(t, want, leaves)
		require.Equal(t, want, inGo)
	})
}

func TestPowersAreCloseAndTheSameInGo(t *testing.T) {
	everyLength(func(n int, random *rand.Rand) {
		scores := filled(t, n, func() float32 { return float32(20 * random.NormFloat64()) })
		powers, inGo := guardpage.Before[float32](t, n), slices.Clone(scores)
		copy(powers, scores)
		Exp(powers)
		expGo(inGo)
		require.Equal(t, inGo, powers)
		for i, score := range scores {
			require.InEpsilon(t, math.Exp(float64(clamp(score, expLimit))), powers[i], 5e-6)
			require.InDelta(t, math.Log(float64(powers[i])), Log(float64(powers[i])), 1e-9)
		}
		Logistic(powers, scores)
		logisticGo(inGo, scores)
		require.Equal(t, inGo, powers)
	})
}

func TestGradientsAreTheSameInGo(t *testing.T) {
	everyLength(func(n int, random *rand.Rand) {
		r := &Rounding{Class: float32(n%3 - 1), GradientScale: 3000, Limit: 2500, HessianScale: 9000, Salt: random.Uint32(), Share: random.Uint32N(1<<16 + 1), HeldOut: random.Uint32N(9)}
		predictions, keys := filled(t, n, random.Float32), filled(t, n, random.Uint32)
		targets := filled(t, n, func() float32 { return float32(random.IntN(3)) })
		sums, leaves, sumsInGo, leavesInGo := guardpage.Before[Sum](t, n), guardpage.Before[uint8](t, n), make([]Sum, n), make([]uint8, n)
		Gradients(sums, leaves, predictions, targets, keys, r)
		gradientsGo(sumsInGo, leavesInGo, predictions, targets, keys, r)
		require.Equal(t, sumsInGo, sums)
		require.Equal(t, leavesInGo, leaves)
	})
}

func TestRoundingHasNoBiasEvenWithFewSteps(t *testing.T) {
	const n = 1_000_000
	r := &Rounding{Class: 1, GradientScale: 7, Limit: 7, HessianScale: 28, Salt: 5, Share: 1 << 15, HeldOut: 3}
	sums, leaves := make([]Sum, n), make([]uint8, n)
	Gradients(sums, leaves, slices.Repeat([]float32{0.01}, n), make([]float32, n), filled(t, n, rand.New(rand.NewPCG(1, 2)).Uint32), r)
	var total Sum
	const sampled = n * 0.5 * 7 / 8
	for row, leaf := range leaves {
		if leaf == 0 {
			total += sums[row]
		}
	}
	require.InEpsilon(t, 0.01*7*sampled, total.Gradient(), 0.02)
	require.InEpsilon(t, 0.01*0.99*28*sampled, total.Hessian(), 0.02)
}

func TestSumsAndCutsAreTheSameInGo(t *testing.T) {
	everyLength(func(n int, random *rand.Rand) {
		// Empty cells make ties, and the cells beyond n must be ignored.
		cell := func() Sum { return NewSum(random.Int32N(2001)-1000, random.Int32N(500)) * Sum(random.IntN(2)) }
		cells, other, start := filled(t, n+n%11, cell)[:n], filled(t, n, cell), cell()
		total, p := start+Total(cells)+cell(), Penalty{L2: 30, Least: 1 + random.Int32N(2000)}
		merit, cut := BestCut(cells, start, total, p)
		wantMerit, wantCut := bestCutGo(cells, start, total, p)
		require.Equal(t, wantMerit, merit)
		require.Equal(t, wantCut, cut)

		sums := slices.Clone(cells)
		Add(sums, other)
		for i, sum := range sums {
			require.Equal(t, NewSum(cells[i].Gradient()+other[i].Gradient(), cells[i].Hessian()+other[i].Hessian()), sum)
		}
		Subtract(sums, other)
		require.Equal(t, cells, sums)
	})
}

func TestPickRowsListsTheWanted(t *testing.T) {
	everyLength(func(n int, random *rand.Rand) {
		anyByte := func() uint8 { return uint8(random.Uint32()) }
		leaves, wanted, want := filled(t, n, anyByte), filled(t, 2*n, anyByte), []uint16{}
		var set LeafSet
		for _, leaf := range wanted {
			set.Add(leaf)
		}
		for row, leaf := range leaves {
			if slices.Contains(wanted, leaf) {
				want = append(want, uint16(row))
			}
		}
		require.Equal(t, want, PickRows(guardpage.Before[uint16](t, n), leaves, &set))
	})
}

func TestAccumulateAddsEachRowToItsCells(t *testing.T) {
	source := rand.New(rand.NewPCG(2, 3))
	bins := filled(t, Reach+Group, func() uint8 { return uint8(source.Uint32()) })
	everyLength(func(n int, random *rand.Rand) {
		rows, sums := filled(t, n, func() uint16 { return uint16(random.Uint32()) }), filled(t, n, func() Sum { return Sum(random.Uint64()) })
		var got, want [Group][256]Sum
		var cells Cells
		var columns Columns
		for j := range Group {
			cells[j], columns[j] = &got[j], (*[Reach]uint8)(bins[j:])
			for i, row := range rows {
				want[j][columns[j][row]] += sums[i]
			}
		}
		Accumulate(&cells, &columns, rows, sums, 1<<40)
		require.Equal(t, want, got)
	})
}
