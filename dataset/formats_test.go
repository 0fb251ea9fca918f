package dataset_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// A typedColumn has values of one Go type, and nil where one is missing.
type typedColumn struct {
	name   string
	stored parquet.Node
	values []any
}

type typedTable []typedColumn

// cents is a decimal with two places.
type cents int64

// day is a date without a time.
type day time.Time

func randomTypedTable(r *rand.Rand) (table typedTable) {
	start := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	pick := func(words ...string) func() any { return func() any { return words[r.IntN(len(words))] } }
	kinds := []struct {
		stored parquet.Node
		draw   func() any
	}{
		{parquet.Int(64), func() any { return r.Int64N(2000) - 1000 }},
		{parquet.Int(64), func() any { return 1<<60 + r.Int64N(1<<40) }},
		{parquet.Leaf(parquet.DoubleType), func() any { return r.NormFloat64() * math.Pow10(r.IntN(4)) }},
		{parquet.Leaf(parquet.FloatType), func() any { return float32(r.NormFloat64()) }},
		{parquet.Decimal(2, 12, parquet.Int64Type), func() any { return cents(r.IntN(1e6) - 1e3) }},
		{parquet.Leaf(parquet.BooleanType), func() any { return r.IntN(2) == 0 }},
		{parquet.Encoded(parquet.String(), &parquet.RLEDictionary), pick("red", "grün", "dark, \"deep\" blue", "two\nlines")},
		{parquet.String(), pick("1", "20", "300", "NA")},
		{parquet.Date(), func() any { return day(start.AddDate(0, 0, r.IntN(1500))) }},
		{parquet.TimestampAdjusted(parquet.Microsecond, false), func() any { return start.Add(time.Duration(r.IntN(3000)) * 390 * time.Minute) }},
	}
	rows := 60 + r.IntN(100)
	add := func(stored parquet.Node, draw func() any, missing float64) {
		// The names are in order, as the Parquet writer sorts them.
		column := typedColumn{name: fmt.Sprintf("column %c", 'a'+len(table)), stored: parquet.Optional(stored), values: make([]any, rows)}
		for row := range rows {
			if r.Float64() >= missing {
				column.values[row] = draw()
			}
		}
		table = append(table, column)
	}
	add(kinds[2].stored, kinds[2].draw, 0)
	for range 2 + r.IntN(6) {
		kind := kinds[r.IntN(len(kinds))]
		add(kind.stored, kind.draw, 0.2*float64(r.IntN(2)))
	}
	label := kinds[[]int{3, 5, 6}[r.IntN(3)]]
	add(label.stored, label.draw, 0)
	return table
}

func (table typedTable) rows(from, to int) typedTable {
	part := slices.Clone(table)
	for i := range part {
		part[i].values = part[i].values[from:to]
	}
	return part
}

func (table typedTable) csv(separator rune, decimalMark string) string {
	var file strings.Builder
	out, record := csv.NewWriter(&file), make([]string, len(table))
	out.Comma = separator
	for row := -1; row < len(table[0].values); row++ {
		for i, column := range table {
			if record[i] = column.name; row >= 0 {
				record[i] = spell(column.values[row], decimalMark)
			}
		}
		_ = out.Write(record)
	}
	out.Flush()
	return file.String()
}

func spell(value any, decimalMark string) string {
	switch value := value.(type) {
	case nil:
		return ""
	case cents:
		return strings.Replace(fmt.Sprintf("%.2f", float64(value)/100), ".", decimalMark, 1)
	case float32, float64:
		return strings.Replace(fmt.Sprint(value), ".", decimalMark, 1)
	case day:
		return time.Time(value).Format(time.DateOnly)
	case time.Time:
		return value.Format(time.DateTime)
	}
	return fmt.Sprint(value)
}

func (table typedTable) parquet(t *testing.T, options ...parquet.WriterOption) string {
	columns := parquet.Group{}
	for _, column := range table {
		columns[column.name] = column.stored
	}
	var file bytes.Buffer
	out := parquet.NewWriter(&file, append(options, parquet.NewSchema("table", columns))...)
	for row := range table[0].values {
		var cells parquet.Row
		for i, column := range table {
			value, level := column.values[row], 1
			switch typed := value.(type) {
			case nil:
				level = 0
			case day:
				value = int32(time.Time(typed).Unix() / (24 * 60 * 60))
			case time.Time:
				value = typed.UnixMicro()
			}
			cells = append(cells, parquet.ValueOf(value).Level(0, level, i))
		}
		_, err := out.WriteRows([]parquet.Row{cells})
		require.NoError(t, err)
	}
	require.NoError(t, out.Close())
	return file.String()
}

// workbook puts the table under a title, away from the corner.
func (table typedTable) workbook(t *testing.T, from1904 bool) string {
	book := excelize.NewFile()
	require.NoError(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	require.NoError(t, book.SetCellValue("Sheet1", "B1", "A title"))
	for i, column := range table {
		for row, value := range append([]any{column.name}, column.values...) {
			switch cell := fmt.Sprintf("%c%d", 'B'+i, 3+row); typed := value.(type) {
			case cents, int64, float32, float64: // The library would round these, which Excel does not.
				require.NoError(t, book.SetCellDefault("Sheet1", cell, spell(value, ".")))
			case day:
				require.NoError(t, book.SetCellValue("Sheet1", cell, time.Time(typed)))
			default:
				require.NoError(t, book.SetCellValue("Sheet1", cell, value))
			}
		}
	}
	file, err := book.WriteToBuffer()
	require.NoError(t, err)
	return file.String()
}

func TestATableGivesOneModelInEveryFormat(t *testing.T) {
	cluster := coordinator.New(coordinator.Config{})
	defer cluster.Close()
	modelOf := func(t *testing.T, label string, files ...string) []byte {
		var paths []string
		for _, file := range files {
			paths = append(paths, write(t, "table", file))
		}
		p := params.Params{Data: paths[0], MoreData: paths[1:], Label: label, Rounds: new(1), Hidden: []int{4}}
		result, err := cluster.Train(t.Context(), coordinator.Job{Params: p, Local: true})
		require.NoError(t, err)
		trained, err := result.Model()
		require.NoError(t, err)
		var saved bytes.Buffer
		err = trained.Write(&saved)
		require.NoError(t, err)
		return saved.Bytes()
	}
	for seed := range uint64(6) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			table := randomTypedTable(rand.New(rand.NewPCG(seed, 1)))
			label, clean, count := table[len(table)-1].name, table.csv(',', "."), len(table[0].values)
			reversed := table.rows(40, count)
			slices.Reverse(reversed)
			want := modelOf(t, label, clean)
			for form, files := range map[string][]string{
				"semicolons":     {table.csv(';', ",")},
				"tabs in UTF-16": {encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), table.csv('\t', "."))},
				"gzip and CRLF":  {gzipped("A title\r\n" + strings.ReplaceAll(clean, "\n", "\r\n"))},
				"Parquet":        {table.parquet(t, parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1))},
				"row groups":     {table.parquet(t, parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(25))},
				"workbook":       {table.workbook(t, seed%2 == 0)},
				"three files":    {table.rows(0, 20).parquet(t), table.rows(20, 40).workbook(t, false), reversed.csv(',', ".")},
			} {
				require.True(t, bytes.Equal(want, modelOf(t, label, files...)), "%s, for\n%.500s", form, clean)
			}
		})
	}
}

func TestEveryFormatServesForValidationAndPrediction(t *testing.T) {
	table := randomTypedTable(rand.New(rand.NewPCG(2, 1)))
	path := write(t, "table.csv", table.csv(',', "."))
	source := dataset.Source{Path: path, Label: table[len(table)-1].name, Validate: path}
	want := load(t, source)
	for _, file := range []string{table.parquet(t), table.workbook(t, false)} {
		source.Validate = write(t, "other", file)
		require.Equal(t, want.Validation.Block, load(t, source).Validation.Block)
		names, err := dataset.Reader{}.Header(t.Context(), source.Validate)
		require.NoError(t, err)
		require.Equal(t, "column a", names[0])
	}
	_, err := want.Schema.Scan(dataset.Sheet(strings.NewReader(table.workbook(t, false)), "Other"), "book")
	require.ErrorContains(t, err, `book: it has no sheet "Other"`)
}
