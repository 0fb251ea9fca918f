package dataset_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/ml"
)

// table has a header, unless that is "", and the rows that row spells.
func table(header string, rows int, row func(i int) string) string {
	var lines []string
	if header != "" {
		lines = append(lines, header)
	}
	for i := range rows {
		lines = append(lines, row(i))
	}
	return strings.Join(lines, "\n") + "\n"
}

func pick(i int, values ...string) string { return values[i%len(values)] }

func positions(schema *dataset.Schema) (positions []int) {
	for _, column := range schema.Columns {
		positions = append(positions, column.Position)
	}
	return positions
}

func TestLabelsAndColumns(t *testing.T) {
	for name, c := range map[string]struct {
		header, label string
		row           func(i int) string
		labels        []string
		columns       []int
		note          string
	}{
		"last by default": {"colour,x,y", "", func(i int) string { return fmt.Sprintf("%s,%d.5,%d", pick(i, "red", "green", "blue"), i, i%2) },
			[]string{"0", "1"}, []int{1, 2}, "the label is column 3 “y”, the last"},
		"first if the last is continuous": {"kind,a,b", "", func(i int) string { return fmt.Sprintf("%s,%d,%d.5", pick(i, "猫", "кот"), i%7, i) },
			[]string{"кот", "猫"}, []int{2, 3}, "the label is column 1 “kind”, since the last cannot be one"},
		"first as in UCI's letters": {"", "", func(i int) string { return fmt.Sprintf("%s,%d,%d,%d,%d", pick(i, "B", "A"), i%9, i%8, i*3%10, i%7) },
			[]string{"A", "B"}, []int{2, 3, 4, 5}, "the label is column 1, since"},
		"by name in another case": {"a,Kind,b", "kind", func(i int) string { return fmt.Sprintf("%d,%s,%d", i%7, pick(i, "100", "20", "30"), i%2) },
			[]string{"20", "30", "100"}, []int{1, 3}, ""},
		"by position": {"", "2", func(i int) string { return fmt.Sprintf("%d.5,%s,%d", i, pick(i, "+1", "-1", "007", "-1.0"), i%2) },
			[]string{"-1", "+1", "007"}, []int{1, 3}, ""},
		"formulas and markup": {"x,y", "", func(i int) string {
			return fmt.Sprint(i, ",", pick(i, "=1+1", "@a", "-x", "<script>", `"a,""b""`+"\n\nc\""))
		},
			[]string{"-x", "<script>", "=1+1", "@a", "a,\"b\"\n\nc"}, []int{1}, ""},
		"pandas' index": {",x,y", "", func(i int) string { return fmt.Sprintf("%d,%d,%d", i, i%5, i%2) },
			[]string{"0", "1"}, []int{2}, "left out column 1 “Unnamed: 0”, as it numbers the rows"},
		"pandas' index and numbered header": {",0,1,2", "", func(i int) string { return fmt.Sprintf("%d,%d,%d,%d", i, i%5, i%3, i%2) },
			[]string{"0", "1"}, []int{2, 3}, "took line 1 for the header"},
		"R's row names": {`"x","y"`, "", func(i int) string { return fmt.Sprintf(`"%d",%d,"%s"`, i+1, i%5, pick(i, "a", "b")) },
			[]string{"a", "b"}, []int{2}, "it numbers the rows"},
		"numeric id": {"Id,x,y", "", func(i int) string { return fmt.Sprintf("%d,%d,%d", i+1, i%5, i/30) },
			[]string{"0", "1"}, []int{2}, "left out column 1 “Id”"},
		"text id": {"x,who,y", "", func(i int) string { return fmt.Sprintf("%d,#c%d,%d", i%5, i, i%2) },
			[]string{"0", "1"}, []int{1}, "left out column 2 “who”, as it is different text in every row"},
		"rows that start with #": {"tint,x,y", "", func(i int) string { return fmt.Sprintf("%s,%d,%d", pick(i, "#f00", "#0f0"), i%5, i%2) },
			[]string{"0", "1"}, []int{1, 2}, ""},
		"NumPy's header": {"# x,kind", "kind", func(i int) string { return fmt.Sprintf("%d,%d", i%5, i%2) },
			[]string{"0", "1"}, []int{1}, ""},
		"years as names": {"place,2019,2020,y", "", func(i int) string { return fmt.Sprintf("%s,%d,%d,%s", pick(i, "n", "s"), i%5, i%7, pick(i, "a", "b")) },
			[]string{"a", "b"}, []int{1, 2, 3}, "took line 1 for the header"},
		"wavelengths as names": {"400,410,420,kind", "", func(i int) string { return fmt.Sprintf("%d,%d,%d,%s", i%3, i%5, i%7, pick(i, "a", "b")) },
			[]string{"a", "b"}, []int{1, 2, 3}, "took line 1 for the header"},
		"a first row that counts": {"", "", func(i int) string { return fmt.Sprintf("%d,%d,%d,%s", i, i+1, i+2, pick(i, "a", "b")) },
			[]string{"a", "b"}, []int{1, 2, 3}, ""},
		"a first row with a class of its own": {"", "", func(i int) string { return fmt.Sprintf("7,%d,%s", i%9, pick(min(i, 1), "odd", "usual")) },
			[]string{"odd", "usual"}, []int{1, 2}, "only the first row has the label “odd”"},
		"only words": {"cap,smell,class", "", func(i int) string { return pick(i, "x,n,e", "b,f,p", "x,f,p") },
			[]string{"e", "p"}, []int{1, 2}, "took line 1 for the header"},
		"only words and no header": {"", "", func(i int) string { return pick(i, "x,n,e", "b,f,p", "x,f,p") },
			[]string{"e", "p"}, []int{1, 2}, ""},
		"choices with numbers": {"", "", func(i int) string { return fmt.Sprint(pick(i, "5more", "2", "3", "4"), ",", pick(i, "a", "b", "c")) },
			[]string{"a", "b", "c"}, []int{1}, "has words such as “5more” among its numbers"},
		"constant and empty columns": {"a,b,c,y", "", func(i int) string { return fmt.Sprintf("0.1,,%d,%d", i%7, i%2) },
			[]string{"0", "1"}, []int{1, 3}, "left out column 2 “b”, as it is empty"},
		"tickets, some of them numbers": {"ticket,x,y", "", func(i int) string {
			return fmt.Sprintf("%s%d,%d,%d", pick(i, "PC ", "", "", "", "", "", "", ""), 1700+i, i%5, i%2)
		},
			[]string{"0", "1"}, []int{2}, "left out column 1 “ticket”"},
		"names that are also values": {"a,b,class", "class", func(i int) string { return pick(i, "a,b,p", "b,a,q") },
			[]string{"p", "q"}, []int{1, 2}, ""},
		"a name that could be a position": {"0,1,2", "1", func(i int) string { return fmt.Sprintf("%d.5,%d,%d", i, i%2, i%3) },
			[]string{"0", "1"}, []int{1, 3}, "the label is column 2 “1”; --label looks for a name before a position"},
		"an id with no header": {"", "", func(i int) string { return fmt.Sprintf("%d,%d,%d", i+1, i%5, i/30) },
			[]string{"0", "1"}, []int{2}, "left out column 1, as it counts the rows"},
		"labels that differ in case": {"x,y", "", func(i int) string { return fmt.Sprint(i, ",", pick(i, "yes", "Yes")) },
			[]string{"Yes", "yes"}, []int{1}, "“Yes” and “yes” count as different values"},
	} {
		t.Run(name, func(t *testing.T) {
			set := load(t, dataset.Source{Path: write(t, "t.csv", table(c.header, 60, c.row)), Label: c.label})
			require.Equal(t, c.labels, set.Schema.Labels)
			require.Equal(t, c.columns, positions(set.Schema))
			require.Contains(t, notes(set), c.note)
			require.Len(t, allRows(set), 60)
			require.NoError(t, set.Schema.Check())
		})
	}
}

func TestTableRefusals(t *testing.T) {
	good := table("x,z,y", 30, func(i int) string { return fmt.Sprintf("%d.5,%d,%d", i, i%3, i%2) })
	for cause, c := range map[string]struct{ contents, label string }{
		"t.csv, line 32, column 1 “x”: “oops” is not a number": {good + "oops,1,1\n", ""},
		"t.csv, line 32, column 2 “z”: “two” is not a number":  {good + "1,two,1\n", ""},
		"t.csv, line 32, column 3 “y”: “one” is not a number":  {good + "1,1,one\n", ""},
		"t.csv, line 1, column 1: “oops” is not a number":      {"oops,1,1\n" + good[6:], ""},
		"line 32, column 1 “x”: “-Inf” is infinite":            {good + "-Inf,1,1\n", ""},
		"line 32, column 2 “z”: “1e999” is infinite":           {good + "1,1e999,1\n", ""},
		"line 32, column 2 “z”: “1e200” is infinite or too":    {good + "1,1e200,1\n", ""},
		"line 32: the row has 2 cells where 3 are expected":    {good + "1,1\n", ""},
		"line 2: the row has 2 cells where 3 are expected":     {"x,z,y\n1,1\n" + good[6:], ""},
		"line 32: the row has 4 cells where 3 are expected":    {good + "1,5,1,1\n", ""},
		"line 32: column 2 has text after its closing quote":   {good + "1,\"a,0\n1,\"b,1\n", ""},
		"t.csv: it has no rows":                                {"x,z,y\n", ""},
		"it has no rows":                                       {"", ""},
		"is one cell":                                          {"1\n2\n", ""},
		"it has only one class":                                {"x,y\n1.5,a\n2.5,a\n3.5,a\n", ""},
		"more than the limit of 4096 classes":                  {table("x,y", 15000, func(i int) string { return fmt.Sprint(i, ",c", i/3) }), ""},
		`has no column "w"; its columns are “x”, “z”, “y”`:     {good, "w"},
		"the label cannot be column 4":                         {good, "4"},
		"has no header":                                        {good[6:], "y"},
		"no column is left to learn from":                      {table("id,y", 9, func(i int) string { return fmt.Sprint("c", i, ",", i%2) }), ""},
	} {
		require.ErrorContains(t, loadError(t, dataset.Source{Path: write(t, "t.csv", c.contents), Label: c.label}), cause)
	}
}

func TestJoinedFiles(t *testing.T) {
	set := load(t, dataset.Source{Path: write(t, "t.csv", "\ufeff"+customers(10)+"\ufeff"+customers(10))})
	require.Len(t, allRows(set), 20)
	require.Contains(t, notes(set), "skipped 1 repeat of the header")
}

func TestMissingCellsAndLabels(t *testing.T) {
	path := write(t, "t.csv", "x,tint,y\n1,red,a\n5,red,b\n,red,a\nNA,blue,b\nNaN,?,a\n?,,b\n900,green,\n900,green,NA\n")
	set := load(t, dataset.Source{Path: path, Model: ml.Classic, Validate: write(t, "v.csv", "y,tint,x\nb,green,\nc,blue,7\n,red,1\n")})
	require.ElementsMatch(t, [][]float64{
		{1, 0, 1, 0}, {5, 0, 1, 1}, {3, 0, 1, 0}, {3, 1, 0, 1}, {3, 0.25, 0.75, 0}, {3, 0.25, 0.75, 1},
	}, trainingRows(set))
	require.Equal(t, [][]float64{{3, 0, 0, 1}, {7, 1, 0, -1}}, rowsOf(set.Validation.Block))
	for _, note := range []string{
		"t.csv: filled 6 missing cells with the training mean: 4 in column 1 “x”, 2 in column 2 “tint”",
		"t.csv: skipped 2 rows with no label", "v.csv: skipped 1 row with no label",
		"v.csv: 1 value not seen in training", "v.csv: 1 row with a label that training never saw",
	} {
		require.Contains(t, notes(set), note)
	}
	require.ErrorContains(t, loadError(t, dataset.Source{Path: path, Validate: write(t, "v.csv", "x,tint\n1,red\n")}), "has no labels")
}

func sortedTable() string {
	return table("x,y", 1001, func(i int) string { return fmt.Sprint(i, ",", []string{"a", "a", "a", "b", "c", "single"}[i/200]) })
}

func TestSplitIsStratifiedAndRepeats(t *testing.T) {
	source := dataset.Source{Path: write(t, "t.csv", sortedTable()), Model: ml.Classic, Shards: 4, Seed: 7, Threads: 1}
	set := load(t, source)
	require.Equal(t, map[int]int{0: 120, 1: 40, 2: 40}, classCounts(rowsOf(set.Validation.Block)))
	for _, shard := range set.Shards {
		rows := rowsOf(shard.Block)
		require.Subset(t, classCounts(rows), map[int]int{0: 120, 1: 40, 2: 40})
		require.False(t, slices.IsSortedFunc(rows, func(a, b []float64) int { return int(a[1] - b[1]) }))
	}
	for i, row := range slices.SortedFunc(slices.Values(allRows(set)), slices.Compare) {
		require.Equal(t, float64(i), row[0])
	}
	require.Len(t, allRows(set), 1001)

	source.Threads = 3
	require.Equal(t, allRows(set), allRows(load(t, source)))
	source.Seed++
	require.NotEqual(t, allRows(set), allRows(load(t, source)))
}

func TestValidationRowsLeaveNoTrace(t *testing.T) {
	spell := func(changed map[int]bool) string {
		return table("x,tint,y", 50, func(i int) string {
			if changed[i] {
				return fmt.Sprintf("1e9,violet,%d", i%2)
			}
			return fmt.Sprintf("%d,%s,%d", i, pick(i, "red", "blue", "blue"), i%2)
		})
	}
	original, held := write(t, "t.csv", spell(nil)), map[int]bool{}
	for _, row := range rowsOf(load(t, dataset.Source{Path: original, Model: ml.Classic}).Validation.Block) {
		held[int(row[0])] = true
	}
	keep := []string{"x=number"}
	want, got := load(t, dataset.Source{Path: original, Types: keep}), load(t, dataset.Source{Path: write(t, "t.csv", spell(held))})
	require.Equal(t, want.Schema, got.Schema)
	require.Equal(t, trainingRows(want), trainingRows(got))
}

func TestStandardising(t *testing.T) {
	contents := table("time,constant,y", 100, func(i int) string { return fmt.Sprintf("%d,0.1,%d", 1_700_000_000_000+i, i%2) })
	rows := trainingRows(load(t, dataset.Source{Path: write(t, "t.csv", contents)}))
	var sum, squares float64
	for _, row := range rows {
		sum, squares = sum+row[0], squares+row[0]*row[0]
		require.Zero(t, row[1])
	}
	require.InDelta(t, 0, sum/float64(len(rows)), 1e-6)
	require.InDelta(t, 1, squares/float64(len(rows)), 1e-6)
}

func TestFewerRowsThanShards(t *testing.T) {
	set := load(t, dataset.Source{Path: write(t, "t.csv", "1,a\n2,a\n3,b\n"), Shards: 8})
	require.Len(t, set.Shards, 2)
	require.Equal(t, map[int]int{0: 1, 1: 1}, classCounts(trainingRows(set)))
	require.Equal(t, 1, set.Validation.Block.Rows())
}

func TestHoldOut(t *testing.T) {
	path := write(t, "t.csv", sortedTable())
	for _, model := range []ml.Kind{ml.Classic, ml.MLP} {
		for shards, wantShards := range map[int]int{2: 2, 8: 6} {
			set := load(t, dataset.Source{Path: path, Model: model, Shards: shards})
			rest, err := set.HoldOut(0.25, 1)
			require.NoError(t, err)
			require.Len(t, rest.Shards, wantShards)
			require.Same(t, set.Schema, rest.Schema)
			require.Equal(t, slices.SortedFunc(slices.Values(trainingRows(set)), slices.Compare), slices.SortedFunc(slices.Values(allRows(rest)), slices.Compare))
			require.Subset(t, classCounts(rowsOf(rest.Validation.Block)), map[int]int{0: 120, 1: 40, 2: 40})
		}
	}

	alike, sorted := []string{validation, twoRows}, []string{validation, twoRows}
	for i := range 5 {
		alike = append(alike, fmt.Sprint("train", i), twoRows)
		sorted = append(sorted, fmt.Sprint("train", i), strings.Repeat(fmt.Sprintf("1,2,%d\n", i), 5))
	}
	rest, err := load(t, dataset.Source{Path: folder(t, alike...)}).HoldOut(0.2, 1)
	require.NoError(t, err)
	require.NotEmpty(t, rest.Shards[0].Path)
	require.Empty(t, rest.Shards[0].NotPlain)

	rest, err = load(t, dataset.Source{Path: folder(t, sorted...)}).HoldOut(0.2, 1)
	require.NoError(t, err)
	require.Len(t, classCounts(rowsOf(rest.Validation.Block)), 5)
	require.Empty(t, rest.Shards[0].Path)
}
