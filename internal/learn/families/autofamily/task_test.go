package autofamily

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/ml"
)

const roomy = 1 << 24

// smallBlock has a number with gaps, a category, and two classes.
func smallBlock(seed uint64, rows int) ml.Block {
	random, b := rand.New(rand.NewPCG(seed, 1)), Family.Encoding.NewBuilder(2, rows, family.Target{})
	for i := range rows {
		row := family.Row{Features: []float64{float64(random.IntN(20)), float64(random.IntN(3))}, Hash: random.Uint64()}
		if row.Features[0]+4*row.Features[1]+3*random.NormFloat64() > 15 {
			row.Target = 1
		}
		if i%10 == 0 {
			row.Features[0] = math.NaN()
		}
		b.Append(row)
	}
	return b.Block()
}

func smallLearner(t testing.TB, shardRows ...int) *learner {
	l, err := newLearner(family.Setup{
		Values: param.Values{"ensemble": 2}, Seed: 1, Features: 2, Classes: 2, Categories: []int{0, 3},
		ShardRows: shardRows, MaxWeights: roomy, Log: slog.New(slog.DiscardHandler),
	})
	require.NoError(t, err)
	l.(*learner).recipe.hidden = []int{4}
	return l.(*learner)
}

// overWire runs each task from its binary form, and keeps the last of each form in sent.
func overWire(t testing.TB, sent map[byte][]byte, shards ...ml.Block) family.Exchange {
	workers := ml.NewWorkers(2)
	return func(ctx context.Context, task family.Task, fold func(int, int, family.Answer)) error {
		b, err := task.AppendBinary(nil)
		require.NoError(t, err)
		sent[b[1]] = b
		received, err := decodeTask(b, roomy)
		require.NoError(t, err)
		for i, shard := range shards {
			answer, err := received.Run(ctx, workers, shard, i, nil)
			require.NoError(t, err)
			b, err := answer.AppendBinary(nil)
			require.NoError(t, err)
			answer, err = task.DecodeAnswer(b, nil)
			require.NoError(t, err)
			fold(i, shard.Rows(), answer)
		}
		return nil
	}
}

// direct runs each task as it is, on one shard.
func direct(rows ml.Block) family.Exchange {
	return func(ctx context.Context, task family.Task, fold func(int, int, family.Answer)) error {
		answer, err := task.Run(ctx, ml.NewWorkers(1), rows, 0, nil)
		if err == nil {
			fold(0, rows.Rows(), answer)
		}
		return err
	}
}

func oneRound(t testing.TB) (*learner, map[byte][]byte) {
	l, sent := smallLearner(t, 100), map[byte][]byte{}
	require.NoError(t, l.Round(t.Context(), ml.Position{Steps: 1}, overWire(t, sent, smallBlock(1, 100))))
	l.setup.Sites = true
	require.NoError(t, l.descend(t.Context(), ml.Position{Steps: 1}, l.split(), overWire(t, sent, smallBlock(1, 100))))
	return l, sent
}

func TestTheTreesAreSpreadOverTheRounds(t *testing.T) {
	const steps = 5
	l, exchange := smallLearner(t, 400), direct(smallBlock(1, 400))
	var grown []int
	for step := range steps {
		before := l.trees.Rounds()
		require.NoError(t, l.growTrees(t.Context(), ml.Position{Round: step, Step: step, Steps: steps}, exchange))
		grown = append(grown, l.trees.Rounds()-before)
	}
	require.True(t, l.trees.Done(), grown)
	require.Less(t, slices.Max(grown), l.trees.Rounds()/3, grown)
}

// startedAtSites has done the first round, and gives the position of the second.
func startedAtSites(t *testing.T) (*learner, family.Exchange, ml.Position) {
	const steps = 20
	l, exchange := smallLearner(t, 400), direct(smallBlock(1, 400))
	l.setup.Sites = true
	require.NoError(t, l.Round(t.Context(), ml.Position{Steps: steps}, exchange))
	require.False(t, l.trees.Done())
	return l, exchange, ml.Position{Round: 1, Step: 1, Steps: steps}
}

func TestAtSitesTheNetworksDoNotWaitForTheTreesAndTheModelIsTheSame(t *testing.T) {
	inTurn, exchange, second := startedAtSites(t)
	require.NoError(t, inTurn.trainInTurn(t.Context(), second, exchange))
	require.NoError(t, inTurn.review(t.Context(), exchange))

	// No task of the trees is answered before one of the networks has been asked.
	sideBySide, exchange, _ := startedAtSites(t)
	ctx, cancel := context.WithTimeout(t.Context(), gaggletest.Patience)
	defer cancel()
	waiting, release := context.WithCancel(ctx)
	defer release()
	require.NoError(t, sideBySide.Round(ctx, second, func(ctx context.Context, task family.Task, fold func(int, int, family.Answer)) error {
		if _, ofTrees := task.(treesTask); !ofTrees {
			release()
		}
		<-waiting.Done()
		return exchange(ctx, task, fold)
	}))

	want, err := inTurn.MarshalBinary()
	require.NoError(t, err)
	got, err := sideBySide.MarshalBinary()
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestAtSitesAFaultInOnePartStopsTheOtherAndIsTheRoundsError(t *testing.T) {
	for _, treesFail := range []bool{true, false} {
		for want, fault := range map[string]func() error{
			"the site is gone":                func() error { return errors.New("the site is gone") },
			"a fault in gaggle: out of range": func() error { panic("out of range") },
		} {
			l, _, second := startedAtSites(t)
			err := l.Round(t.Context(), second, func(ctx context.Context, task family.Task, _ func(int, int, family.Answer)) error {
				if _, ofTrees := task.(treesTask); ofTrees == treesFail {
					return fault()
				}
				<-ctx.Done()
				return ctx.Err()
			})
			require.ErrorContains(t, err, want)
		}
	}
}

func TestEveryNetworkMeetsEveryShardOnceInARound(t *testing.T) {
	for shards := 1; shards <= 9; shards++ {
		for members := 1; members <= 9; members++ {
			task, met := &lessonTask{Groups: min(shards, members), states: make([][]float32, members)}, map[[2]int]int{}
			for ; task.Hop < task.Groups; task.Hop++ {
				trained := map[int]bool{}
				for shard := range shards {
					require.NotEmpty(t, task.members(shard), "a shard is idle")
					for _, member := range task.members(shard) {
						met[[2]int{shard, member}]++
						trained[member] = true
					}
				}
				require.Len(t, trained, members)
			}
			require.Len(t, met, shards*members)
			for _, times := range met {
				require.Equal(t, 1, times)
			}
		}
	}
}

func TestNoNetworkTrainsOnTheRowsThatJudgeIt(t *testing.T) {
	l, _ := oneRound(t)
	b, random := Family.Encoding.NewBuilder(2, 0, family.Target{}), rand.New(rand.NewPCG(1, 2))
	for range 400 {
		row := family.Row{Features: []float64{1, 1}, Hash: random.Uint64()}
		if l.split().holdsOut(1, row.Hash) {
			row.Target = 1
		}
		b.Append(row)
	}
	ones := func(member int) (count float64) {
		visits := l.Layout.gather(b.Block().(block), l.split(), member, 0.7, 1)
		require.InDelta(t, 350, visits.Count, 25)
		for i := range visits.Count {
			count += visits.Read(i, make([]float32, 2))
		}
		return count
	}
	require.Zero(t, ones(1))
	v, err := l.judge(t.Context(), overWire(t, map[byte][]byte{}, b.Block()), l.best, nil, evenBlend)
	require.NoError(t, err)
	require.InDelta(t, 50, ones(0), 25)
	require.InDelta(t, 2*ones(0), v.rows, 25)
}

func TestQuantilesAddUpAcrossShards(t *testing.T) {
	task := &surveyTask{Edges: [][]float64{{1.5, 2.5, 50}}}
	tallyOf := func(bins ...[4]float64) tally {
		counted := task.tallies(task.NewDelta().F64)[0]
		for _, bin := range bins {
			counted.add(int(bin[0]), bin[1], bin[2], bin[3])
		}
		return counted
	}
	total := tallyOf([4]float64{0, 10, 1, 1}, [4]float64{3, 5, 70, 80})
	total.merge(tallyOf([4]float64{1, 45, 2, 2}, [4]float64{3, 40, 60, 99}))
	require.Equal(t, []float64{1, 2, 2, 60, 99}, total.quantiles(4))
	require.Equal(t, []float64{0, 0, 0}, tallyOf().quantiles(2))

	mostlyZero := tallyOf([4]float64{0, 97, 0, 0}, [4]float64{1, 1, 2, 2}, [4]float64{2, 1, 30, 30}, [4]float64{3, 1, 99, 99})
	require.Equal(t, []float64{0, 2, 30, 99}, mostlyZero.knots(6))

	centre, spread := centreAndSpread([]float64{0, 0, 0, 0, 8})
	require.Equal(t, []float64{0, 4}, []float64{centre, spread})
}

func TestASampleOfCopiesOfAFewRowsHasThemAll(t *testing.T) {
	random, b := rand.New(rand.NewPCG(1, 2)), Family.Encoding.NewBuilder(1, 0, family.Target{})
	for range 200 {
		value := random.IntN(3)
		b.Append(family.Row{Features: []float64{float64(value)}, Hash: uint64(value)})
	}
	task, answer := &surveyTask{Edges: [][]float64{{0.5, 1.5}}, Every: 5}, new(ml.Delta)
	require.NoError(t, task.Run(t.Context(), ml.NewWorkers(1), b.Block(), 0, answer))
	require.Equal(t, []float64{0, 1, 2}, task.tallies(answer.F64)[0].knots(8))
}

func TestASiteTellsNoValueButTheExtremes(t *testing.T) {
	b := Family.Encoding.NewBuilder(1, 0, family.Target{})
	for _, value := range []float64{3, 7, 12, 13, 41, 77} {
		b.Append(family.Row{Features: []float64{value}})
	}
	task, answer := &surveyTask{Edges: [][]float64{{10, 20, 30}}, Blurred: true}, new(ml.Delta)
	require.NoError(t, task.Run(t.Context(), ml.NewWorkers(1), b.Block(), 0, answer))
	require.Equal(t, []float64{0, 2, 3, 10, 2, 15, 15, 0, 0, 0, 2, 30, 77}, answer.F64)
}

func TestGradientsOfUnlikeSitesAddUpToThePooledOne(t *testing.T) {
	l, _ := oneRound(t)
	l.Layout.Dropout = 0
	whole, byClass := smallBlock(3, 300).(block), [2]family.Builder{}
	for class := range byClass {
		byClass[class] = Family.Encoding.NewBuilder(2, 0, family.Target{})
	}
	for i := range whole.Rows() {
		row := whole.Row(i, make([]float64, 2))
		byClass[int(row.Target)].Append(row)
	}
	gradientOf := func(passes float64, shards ...ml.Block) []float32 {
		task := &gradientTask{assignment: assignment{Layout: l.Layout, Split: l.split(), Passes: passes}, networks: l.best}
		sums := task.NewDelta().F32
		require.NoError(t, ask(t.Context(), overWire(t, map[byte][]byte{}, shards...), task, func(_, _ int, answer *ml.Delta) {
			for i, slope := range answer.F32 {
				sums[i] += slope / float32(passes)
			}
		}))
		return sums
	}
	pooled := gradientOf(1, whole)
	require.Greater(t, slices.Max(pooled), float32(1))
	require.InDeltaSlice(t, pooled, gradientOf(1, byClass[0].Block(), byClass[1].Block()), 1e-3)
	tiny := smallBlock(4, 20)
	require.InDeltaSlice(t, gradientOf(1, tiny), gradientOf(0.05, tiny), 1e-3, "a tiny site sums over all its rows")
}

func TestCalibrationFindsTheSlopeAndTheShift(t *testing.T) {
	random, base := rand.New(rand.NewPCG(1, 2)), []float32{0, -2}
	task := &judgeTask{Layout: &layout{}, Blend: evenBlend}
	task.Layout.Classes = 2
	var v verdict
	for range 3 {
		v = verdict{rows: 20_000}
		for range int(v.rows) {
			odds, class := 1.5*random.NormFloat64()-1, 0.0
			if random.Float64() < 1/(1+math.Exp(-odds)) {
				class = 1
			}
			// The trees are too sure and biased. The networks are blurred.
			scores := [parts][]float32{{0, float32((odds + 0.6) / 0.8)}, {0, float32(odds + 2*random.NormFloat64())}}
			task.addRow(&v, scores, base, class, make([]float32, 2))
		}
		task.Blend[ofTrees] = task.Blend[ofTrees].improved(v.curves[ofTrees], 1)
	}
	require.InDelta(t, 0.8, task.Blend[ofTrees].Slope, 0.04)
	require.InDelta(t, 0.3, task.Blend[ofTrees].Shift, 0.04)
	require.Less(t, v.networksWeight(), 0.1)
	require.Equal(t, 0.5, (&verdict{rows: 10}).networksWeight(), "rows that tell nothing leave the weights even")
}

func TestDamagedTasksAreRefused(t *testing.T) {
	_, sent := oneRound(t)
	require.Len(t, sent, 5)
	for _, c := range []struct {
		form                   byte
		before, after, message string
	}{
		{lessonForm, `"groups":1`, `"groups":0`, "out of range"},
		{lessonForm, `"hop":0`, `"hop":1`, "out of range"},
		{lessonForm, `"members":2`, `"members":3`, "do not fit 3 networks"},
		{lessonForm, `"hidden":[4]`, `"hidden":[5]`, "do not fit 2 networks"},
		{lessonForm, `"layout"`, `"absent"`, "no networks"},
		{lessonForm, `"spreads"`, `"spread_"`, "scales of its columns"},
		{judgeForm, `"weight":0.5`, `"weight":0.6`, "out of range"},
		{gradientForm, `"passes":0.`, `"passes":1.`, "out of range"},
		{gradientForm, `"members":2`, `"members":3`, "do not fit 3 networks"},
		{surveyForm, `{`, `[`, "header is damaged"},
	} {
		require.Contains(t, string(sent[c.form]), c.before)
		_, err := decodeTask(bytes.Replace(sent[c.form], []byte(c.before), []byte(c.after), 1), roomy)
		require.ErrorContains(t, err, c.message)
	}
	delete(sent, treesForm) // The trees test their own.
	for form, b := range sent {
		for n := 0; n < len(b); n += 1 + n/50 {
			_, err := decodeTask(b[:n], roomy)
			require.Error(t, err, "form %d cut to %d bytes", form, n)
		}
	}
	_, err := decodeTask(sent[lessonForm], 10)
	require.ErrorContains(t, err, "the limit is 10")
	_, err = decodeTask(append([]byte{2}, sent[lessonForm][1:]...), roomy)
	require.ErrorContains(t, err, "version 2")
}

func TestADamagedStateChangesNothing(t *testing.T) {
	l, _ := oneRound(t)
	good, err := l.MarshalBinary()
	require.NoError(t, err)
	for message, b := range map[string][]byte{
		"not of version 1":   append([]byte{2}, good[1:]...),
		"do not fit":         good[:len(good)-4],
		"not finite":         append(slices.Clone(good[:len(good)-4]), 0, 0, 0xc0, 0x7f),
		"columns or classes": bytes.Replace(good, []byte(`"classes":2`), []byte(`"classes":3`), 1),
	} {
		require.ErrorContains(t, l.UnmarshalBinary(b), message)
		after, err := l.MarshalBinary()
		require.NoError(t, err)
		require.Equal(t, good, after)
	}
}

func FuzzDecodeTask(f *testing.F) {
	_, sent := oneRound(f)
	for _, b := range sent {
		f.Add(b)
	}
	rows := smallBlock(2, 30)
	f.Fuzz(func(t *testing.T, b []byte) {
		task, err := decodeTask(b, 1<<16)
		if err != nil {
			return
		}
		if answer, err := task.Run(t.Context(), ml.NewWorkers(1), rows, 3, nil); err == nil {
			b, err := answer.AppendBinary(nil)
			require.NoError(t, err)
			_, err = task.DecodeAnswer(b, nil)
			require.NoError(t, err)
		}
	})
}
