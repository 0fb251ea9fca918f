package trees

import (
	"bytes"
	"context"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

type testTable struct {
	rows     []family.Row
	settings Settings
}

// randomTable has columns of five kinds in turn, some with missing values, and a target that depends on several.
func randomTable(seed uint64, rows, features, classes int) testTable {
	random := rand.New(rand.NewPCG(seed, 1))
	kinds := []func() float64{
		random.NormFloat64,
		func() float64 { return float64(random.IntN(12)) }, // a category
		func() float64 { return float64(random.IntN(5) - 2) },
		func() float64 { return 1.7e9 + random.Float64() },
		func() float64 { return math.Exp(5 * random.NormFloat64()) },
	}
	categorical := make([]bool, features)
	for i := range categorical {
		categorical[i] = i%len(kinds) == 1
	}
	t := testTable{settings: Defaults(rows, categorical, classes)}
	var targets []float64
	for range rows {
		row := family.Row{Features: make([]float64, features), Hash: random.Uint64(), Target: random.NormFloat64() / 4}
		for i := range row.Features {
			row.Features[i] = kinds[i%len(kinds)]()
			row.Target += math.Sin(3*min(row.Features[i], 2e9)) / float64(1+i/4)
			if i%3 == int(seed%3) && random.IntN(8) == 0 {
				row.Features[i] = math.NaN()
			}
		}
		if classes > 0 {
			row.Target = math.Floor(float64(classes) / (1 + math.Exp(-row.Target)))
		}
		t.rows, targets = append(t.rows, row), append(targets, row.Target)
	}
	if classes == 0 {
		mean, deviation := stat.PopMeanStdDev(targets, nil)
		t.settings.Target = family.Target{Mean: mean, Scale: deviation, Lowest: slices.Min(targets), Highest: slices.Max(targets)}
	}
	t.settings.Members, t.settings.Eta, t.settings.Seed = 2, 0.3, seed
	t.settings.MaxWeights, t.settings.Log = 1<<22, slog.New(slog.DiscardHandler)
	return t
}

func blockOf(rows []family.Row, features int) *Block {
	builder := NewBuilder(features, 0)
	for _, row := range rows {
		builder.Append(row)
	}
	return builder.block
}

func (t testTable) whole() *Block { return blockOf(t.rows, len(t.settings.Categorical)) }

// scattered deals the rows out at random, in another order.
func (t testTable) scattered(shards int) (blocks []*Block) {
	random, dealt := rand.New(rand.NewPCG(uint64(shards), 2)), make([][]family.Row, shards)
	for _, i := range random.Perm(len(t.rows)) {
		shard := random.IntN(shards)
		dealt[shard] = append(dealt[shard], t.rows[i])
	}
	for _, rows := range dealt {
		blocks = append(blocks, blockOf(rows, len(t.settings.Categorical)))
	}
	return blocks
}

func (t testTable) features() (all []float64) {
	for _, row := range t.rows {
		all = append(all, row.Features...)
	}
	return all
}

func (t testTable) learner(tb testing.TB) *Learner {
	l, err := NewLearner(t.settings)
	require.NoError(tb, err)
	return l
}

func (t testTable) train(tb testing.TB, rounds int, exchange family.Exchange) *Learner {
	l := t.learner(tb)
	goOn(tb, l, rounds, exchange)
	return l
}

func goOn(tb testing.TB, l *Learner, rounds int, exchange family.Exchange) {
	for range rounds {
		require.NoError(tb, l.Round(tb.Context(), exchange))
	}
}

func saved(tb testing.TB, l *Learner) []byte {
	b, err := l.MarshalBinary()
	require.NoError(tb, err)
	return b
}

// local runs tasks in this process.
func local(threads int, blocks ...*Block) family.Exchange {
	workers := ml.NewWorkers(threads)
	var spare family.Answer
	return func(ctx context.Context, task family.Task, fold func(int, int, family.Answer)) (err error) {
		for shard, block := range blocks {
			if spare, err = task.Run(ctx, workers, block, shard, spare); err != nil {
				return err
			}
			fold(shard, block.Rows(), spare)
		}
		return nil
	}
}

// copyOf is the block as a node would have it, with nothing derived.
func copyOf(tb testing.TB, block *Block) *Block {
	var b bytes.Buffer
	size, err := block.WriteTo(&b)
	require.NoError(tb, err)
	read, err := ReadBlock(&b, size)
	require.NoError(tb, err)
	return read
}

func encoded(tb testing.TB, value interface{ AppendBinary([]byte) ([]byte, error) }) []byte {
	b, err := value.AppendBinary(nil)
	require.NoError(tb, err)
	return b
}
