package table

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/data/reader"
)

func pick(i int, values ...string) string { return values[i%len(values)] }

// withColumn is a table of the column x, a sound feature and a label.
func withColumn(rows int, cell func(i int) string) string {
	var file strings.Builder
	file.WriteString("x,k,y\n")
	for i := range rows {
		fmt.Fprintf(&file, "%s,%d,%s\n", cell(i), i%7, pick(i, "a", "b"))
	}
	return file.String()
}

func inspect(t *testing.T, file string, rules Rules, options Options) Inspection {
	t.Helper()
	table, err := Read(t.Context(), reader.SourceOf(strings.NewReader(file), "t"), rules, 2)
	require.NoError(t, err)
	return table.Inspect(options)
}

func TestKindsOfColumns(t *testing.T) {
	late := func(word func(int) string) func(int) string {
		return func(i int) string {
			if i < 5900 {
				return fmt.Sprint(i % 5)
			}
			return word(i)
		}
	}
	for name, c := range map[string]struct {
		cell func(i int) string
		want string
	}{
		"a counter from 1001":     {func(i int) string { return fmt.Sprint(1001 + i) }, "it counts the rows"},
		"a counter with gaps":     {func(i int) string { return fmt.Sprint(i * 5 / 4) }, "it counts the rows"},
		"a shuffled counter":      {func(i int) string { return fmt.Sprint(i * 7 % 6000) }, "it counts the rows"},
		"sorted amounts":          {func(i int) string { return fmt.Sprint(i * i) }, "number"},
		"rounding":                {func(i int) string { return pick(i, "0.3", "0.30000000000000004") }, "constant but for rounding"},
		"rounding about zero":     {func(i int) string { return pick(i, "0", "-2e-16", "1e-17") }, "constant but for rounding"},
		"tiny amounts":            {func(i int) string { return fmt.Sprint(1+i%9, "e-19") }, "number"},
		"postal codes":            {func(i int) string { return fmt.Sprintf("%05d", i%97*1000) }, "category"},
		"padded amounts":          {func(i int) string { return fmt.Sprintf("%08d", i*i) }, "number"},
		"a late choice":           {late(func(int) string { return "5+" }), "category"},
		"late codes":              {late(func(i int) string { return pick(i, "V45", "E880") }), "category"},
		"a late None":             {late(func(int) string { return "None" }), "number"},
		"a late slip":             {late(func(int) string { return "oops" }), "do not fit"},
		"None among words":        {func(i int) string { return pick(i, "None", "Attached") }, "category"},
		"euros in a ledger's way": {func(i int) string { return pick(i, "(12.50) €", "- €", "€ (3.25)", "7.00 €") }, "number"},
	} {
		for _, coded := range []bool{false, true} {
			x := inspect(t, withColumn(6000, c.cell), Rules{}, Options{Coded: coded}).Columns[0]
			if x.Used {
				require.Equal(t, c.want, string(x.Type), name)
			} else {
				require.Contains(t, x.Why, c.want, name)
			}
		}
	}
}

func TestRowsOfTotals(t *testing.T) {
	const header, north, south = "who,x,z,y\n", "a,1,10,p\nb,2,20,q\nc,3,30,p\n", "d,4,40,q\ne,5,50,p\nf,6,60,q\n"
	for file, rows := range map[string]int{
		header + "Grand Total,21,210,\n" + north + south:                         6,
		header + north + "North Total,6,60,\n" + south + "South Total,15,150,\n": 6,
		header + north + south + "Average,3.5,35,\n":                             6,
		header + strings.Repeat(north+south, 3) + ",63,630,\n":                   18,
		header + north + "Total,4,41,p\n" + south:                                7,
	} {
		require.Equal(t, rows, inspect(t, file, Rules{}, Options{}).Rows, file)
	}
}

func TestRowsThatAreRatedAverageAreNoTotals(t *testing.T) {
	file := "rating,year,latitude,floors,y\n"
	for i := range 40 {
		file += fmt.Sprintf("%s,%d,%.3f,2,%s\n", pick(i, "Poor", "Average", "Good", "Great"), 2021+i%3, 47.5+float64(i%7)/100, pick(i/2, "a", "b"))
	}
	require.Equal(t, 40, inspect(t, file, Rules{}, Options{}).Rows)
}

func TestLabelsKeepOnlyTheZerosThatMatter(t *testing.T) {
	for cells, want := range map[string][]string{
		"3 3.0 4":      {"3", "4"},
		"0.50 1.25":    {"0.5", "1.25"},
		"3.9 3.10 3.9": {"3.9", "3.10"},
		"01 02 10":     {"01", "02", "10"},
	} {
		file := "x,y\n"
		for i := range 24 {
			file += fmt.Sprintf("%d,%s\n", i%5, pick(i, strings.Fields(cells)...))
		}
		require.Equal(t, want, split(t, file, Options{}).Schema.Labels)
	}
}

func TestDatesGiveThePartsThatVary(t *testing.T) {
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	for layout, want := range map[string]string{
		time.RFC3339: "time season weekday hour", "02/01/2006": "time season weekday", "1/2/06": "time season weekday",
		"2006-01": "time season", "15:04": "hour",
	} {
		file := withColumn(300, func(i int) string { return start.Add(time.Duration(i) * 31 * time.Hour).Format(layout) })
		s := split(t, file, Options{Coded: true})
		var names []string
		for _, part := range s.Schema.Columns[1].Parts {
			names = append(names, part.Name)
		}
		require.Equal(t, want, strings.Join(names, " "), layout)
		if rows := encoded(t, s, file); strings.Contains(want, "weekday") {
			require.Equal(t, []string{"2", "2"}, strings.Fields(strings.Trim(rows[2], "[]"))[2:4], "3 January 2024 in %s", layout)
		}
	}
}

func TestMoreDatesThanADictionaryHolds(t *testing.T) {
	file := withColumn(maxWords+100, func(i int) string { return time.Unix(int64(60*i), 0).UTC().Format(time.DateTime) })
	found := inspect(t, file, Rules{}, Options{Coded: true}).Columns[0]
	require.Equal(t, InspectedColumn{Name: "x", Type: Date, Used: true, From: "1970-01-01", To: "1970-02-15 04:59:00"}, found)
}

func TestTimesAreShownWithoutADate(t *testing.T) {
	found := inspect(t, withColumn(30, func(i int) string { return pick(i, "9:05", "17:30") }), Rules{}, Options{Coded: true}).Columns[0]
	require.Equal(t, [2]string{"09:05:00", "17:30:00"}, [2]string{found.From, found.To})
}

func TestOneColumnCanBeInspected(t *testing.T) {
	for _, file := range []string{"x\n1.5\n2.5\n3\n", "id\n1\n2\n3\n", "x\na\nb\na\n", "x\nNA\nNA\nNA\n"} {
		found := inspect(t, file, Rules{Inspecting: true}, Options{Regression: true})
		require.Equal(t, []int{3, 1, 1}, []int{found.Rows, len(found.Columns), len(found.Faults)}, file)
	}
}

func TestAColumnMayBeNamedInf(t *testing.T) {
	const rows = "1,5,a\n2,4,b\n1,3,a\n"
	require.Equal(t, "inf", inspect(t, "inf,sup,y\n"+rows, Rules{}, Options{}).Columns[0].Name)
	require.Contains(t, inspect(t, "inf,2,b\n"+rows, Rules{}, Options{}).Faults[0], "line 1, column 1: “inf” is infinite")
}

func TestAnOrderOfDayAndMonthIsNotGuessedForNewRows(t *testing.T) {
	s := split(t, withColumn(28, func(i int) string { return fmt.Sprint("2024-02-", i+1) }), Options{Coded: true})
	require.ErrorContains(t, s.Schema.Encode([]string{"1", "3/4/2024"}, make([]float64, s.Schema.Features())), "may put the day or the month first")
}

func TestSampledNumbersAddUp(t *testing.T) {
	table, err := Read(t.Context(), reader.SourceOf(strings.NewReader(withColumn(12_000, func(i int) string { return fmt.Sprint(i*i, ".5") })), "t"), Rules{}, 1)
	require.NoError(t, err)
	require.Positive(t, table.Columns[0].Thinning)
	sum := table.summariseRows(0, 1000)[0]
	sum.Add(table.summariseRows(1000, 12_000)[0])
	require.Equal(t, table.Columns[0], sum)
}
