package table_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/table"
)

func linesOf(rows int, line func(i int, random *rand.Rand) string) (lines []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		lines = append(lines, line(i, random))
	}
	return lines
}

func splitLines(t *testing.T, header string, lines []string, options table.Options) (*table.Split, error) {
	t.Helper()
	source := reader.Source{Reader: strings.NewReader(header + "\n" + strings.Join(lines, "\n") + "\n"), Name: "t.csv"}
	whole, err := table.Read(t.Context(), source, table.Rules{}, 1)
	require.NoError(t, err)
	return whole.Split(options)
}

func encodedRows(t *testing.T, split *table.Split, rows []int32) (encoded []table.Row) {
	require.NoError(t, split.Encode(t.Context(), rows, func(row table.Row) {
		row.Features = slices.Clone(row.Features)
		encoded = append(encoded, row)
	}))
	return encoded
}

func TestTheLabelsValuesChooseTheTask(t *testing.T) {
	classic, mlp, trees := table.Options{}, table.Options{Regression: true}, table.Options{Regression: true, WholeNumbers: true}
	asked := func(task table.Task) table.Options { return table.Options{Regression: true, Task: task} }
	ending := func(label func(i int, random *rand.Rand) any) []string {
		return linesOf(900, func(i int, random *rand.Rand) string {
			return fmt.Sprintf("%.3f,%v", random.Float64(), label(i, random))
		})
	}
	weights := ending(func(i int, _ *rand.Rand) any { return float64(i%30) + 0.5 })
	minutes := ending(func(_ int, random *rand.Rand) any { return int(60 + 10*random.NormFloat64()) })
	counts := ending(func(_ int, random *rand.Rand) any { return min(30, int(5*random.ExpFloat64())) })
	numbered := ending(func(i int, _ *rand.Rand) any { return i % 200 })
	grades := ending(func(i int, _ *rand.Rand) any { return i % 5 })
	houses := linesOf(900, func(i int, random *rand.Rand) string { return fmt.Sprintf("style%d,%.2f", i%3, 1000*random.Float64()) })

	for name, c := range map[string]struct {
		lines   []string
		options table.Options
		task    table.Task
		label   string
		said    string
	}{
		"fractions":               {weights, mlp, table.Regression, "v", "--task classification takes"},
		"fractions as classes":    {weights, asked(table.Classification), "", "v", ""},
		"whole numbers":           {minutes, trees, table.Regression, "v", "is predicted as a number"},
		"counts from 0":           {counts, trees, table.Regression, "v", "is predicted as a number"},
		"whole numbers, the mlp":  {minutes, mlp, "", "v", "if they are amounts, give --task regression"},
		"numbered classes":        {numbered, trees, "", "v", ""},
		"few numbers":             {grades, trees, "", "v", ""},
		"few numbers, asked":      {grades, asked(table.Regression), table.Regression, "v", ""},
		"classes first":           {houses, trees, "", "x", "could be a number to predict; if it is, give --label v"},
		"classes first, asked":    {houses, asked(table.Regression), table.Regression, "v", ""},
		"a model of only classes": {weights, classic, "", "", "holds continuous numbers and this model predicts classes"},
		"a slip among numbers":    {append(slices.Clip(weights), "1,lots"), mlp, "", "", "line 902, column 2 “v”: “lots” is not a number"},
		"huge numbers":            {[]string{"1,2e200", "2,3e200", "3,4e200"}, trees, "", "", "“2e200” is infinite or too large"},
		"huge numbers, asked":     {[]string{"1,2e200", "2,3e200", "3,4e200"}, asked(table.Regression), "", "", "“2e200” is infinite or too large"},
		"words":                   {[]string{"1,a", "2,b", "3,a"}, asked(table.Regression), "", "", "holds words such as “a”"},
	} {
		split, err := splitLines(t, "x,v", c.lines, c.options)
		if c.label == "" {
			require.ErrorContains(t, err, c.said, name)
			continue
		}
		require.NoError(t, err, name)
		require.Equal(t, c.task, split.Schema.Task, name)
		require.Equal(t, c.label, split.Schema.Label, name)
		require.Equal(t, c.task == table.Regression, split.Schema.Version == 2, name)
		require.NoError(t, split.Schema.Check(), name)
		require.Contains(t, strings.Join(split.Notes, "\n"), c.said, name)
	}
}

func TestOnlyAnAbsurdTargetIsSkipped(t *testing.T) {
	for name, c := range map[string]struct {
		target  func(i int, random *rand.Rand) float64
		skipped int
	}{
		"a slip":          {func(i int, random *rand.Rand) float64 { return map[int]float64{7: 1e9}[i] + random.Float64() }, 1},
		"sentinels":       {func(i int, random *rand.Rand) float64 { return map[int]float64{7: -999}[i%500] + random.Float64() }, 4},
		"a heavy tail":    {func(_ int, random *rand.Rand) float64 { return math.Exp(2 * random.NormFloat64()) }, 0},
		"nearly all zero": {func(i int, _ *rand.Rand) float64 { return map[int]float64{7: 5000, 8: 7000, 9: 1.5}[i] }, 0},
	} {
		lines := linesOf(2000, func(i int, random *rand.Rand) string { return fmt.Sprint(i%7, ",", c.target(i, random)) })
		split, err := splitLines(t, "x,y", lines, table.Options{Regression: true, Task: table.Regression, Holdout: 0.2})
		require.NoError(t, err)
		require.Equal(t, 2000-c.skipped, len(split.Training)+len(split.Validation), name)
		require.Equal(t, c.skipped > 0, strings.Contains(strings.Join(split.Notes, "\n"), "far from all the others"), name)
		require.Equal(t, name == "a heavy tail", strings.Contains(strings.Join(split.Notes, "\n"), "train on their logarithms"), name)
	}
}

func TestAHashedSplitIgnoresTheOrderOfRowsAndColumns(t *testing.T) {
	for name, label := range map[string]func(*rand.Rand) string{
		"classes": func(random *rand.Rand) string { return fmt.Sprint("c", int(random.ExpFloat64())) },
		"numbers": func(random *rand.Rand) string { return fmt.Sprint(random.NormFloat64()) },
	} {
		lines := linesOf(3000, func(_ int, random *rand.Rand) string {
			return fmt.Sprintf("%.2f,%s,%s", random.Float64(), []string{"red", "green", "blue", ""}[random.IntN(4)], label(random))
		})
		var swapped []string
		for _, line := range slices.Backward(lines) {
			cells := strings.Split(line, ",")
			swapped = append(swapped, cells[1]+","+cells[0]+","+cells[2])
		}
		options := table.Options{Holdout: 0.2, Seed: 1, Hashed: true, Regression: true}
		hashes := func(header string, lines []string) (sides [2][]uint64, target table.Target) {
			split, err := splitLines(t, header, lines, options)
			require.NoError(t, err)
			for side, rows := range [][]int32{split.Training, split.Validation} {
				for _, row := range encodedRows(t, split, rows) {
					sides[side] = append(sides[side], row.Hash)
				}
			}
			return sides, split.Schema.Target
		}
		want, wantTarget := hashes("size,colour,y", lines)
		got, gotTarget := hashes("colour,size,y", swapped)
		require.Equal(t, want, got, name)
		require.Equal(t, wantTarget, gotTarget, name)
		require.InDelta(t, 600, len(want[1]), 100, name)

		options.Seed++
		other, _ := hashes("size,colour,y", lines)
		require.NotContains(t, slices.Concat(other[:]...), want[0][0], name)
	}
}

func TestAHashedSplitKeepsCommonRowsAndRareClassesInTraining(t *testing.T) {
	lines := linesOf(2000, func(i int, _ *rand.Rand) string { return fmt.Sprintf("%d,%d,c%d", i%2, i/2%2, (i+i/2)%2) })
	lines = append(lines, "5,5,alone", "6,1,pair", "6,2,pair")
	for seed := range uint64(20) {
		split, err := splitLines(t, "a,b,y", lines, table.Options{Holdout: 0.2, Seed: seed, Hashed: true})
		require.NoError(t, err)
		trained := map[string]int{}
		for _, row := range split.Training {
			trained[lines[row]]++
		}
		require.Len(t, trained, 7)
		for _, line := range lines[:4] {
			require.InDelta(t, 400, trained[line], 40)
		}
	}
}

func TestAColumnThatGivesTheLabelAwayIsNamed(t *testing.T) {
	for name, c := range map[string]struct {
		leakAndLabel func(class int, amount float64, random *rand.Rand) string
		want         string
	}{
		"another name for the class": {func(class int, _ float64, _ *rand.Rand) string { return fmt.Sprintf("s%d,c%d", class, class) }, "column “leak”"},
		"a number cut into classes": {func(class int, amount float64, _ *rand.Rand) string {
			return fmt.Sprintf("%f,c%d", float64(class)+amount, class)
		}, "column “leak”"},
		"the target in other units": {func(_ int, amount float64, _ *rand.Rand) string { return fmt.Sprint(amount, ",", math.Exp(9*amount)) }, "column “leak”"},
		"a constant":                {func(class int, _ float64, _ *rand.Rand) string { return fmt.Sprintf("1,c%d", class) }, ""},
		"a good predictor of a class": {func(class int, _ float64, random *rand.Rand) string {
			return fmt.Sprintf("%f,c%d", float64(class)+0.35*random.NormFloat64(), class)
		}, ""},
		"a good predictor of a number": {func(_ int, amount float64, random *rand.Rand) string {
			return fmt.Sprint(amount+0.1*random.NormFloat64(), ",", amount)
		}, ""},
	} {
		lines := linesOf(600, func(i int, random *rand.Rand) string {
			return fmt.Sprint(random.Float64(), ",", c.leakAndLabel(i/200, random.Float64(), random))
		})
		for _, coded := range []bool{false, true} {
			split, err := splitLines(t, "noise,leak,y", lines, table.Options{Regression: true, Coded: coded})
			require.NoError(t, err)
			require.Equal(t, c.want, split.Schema.GiveAway(encodedRows(t, split, split.Training)), name)
		}
	}
}
