package export

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// inMilliseconds is a date in the wrong unit. gaggle takes it as missing, with a warning that an ONNX file cannot give.
const inMilliseconds = "1700000000000.0"

var (
	farNumbers = []string{"-999", "1e9", "-1e18", "1e25", "1e40", "-1e200", "1.7e308", "inf", "-inf"}
	oddNumbers = append([]string{"", "0", "-0", "1e-300"}, farNumbers...)
	oddDates   = []string{
		"", "1970-01-01", "1969-12-31T23:59:59.999Z", "1900-02-28", "1900-03-01", "1900-12-31", "1968-02-29T12:00:00Z", "2000-12-31T23:59:59Z",
		"2001-01-01", "2024-12-31", "2100-03-01", "2038-01-19T03:14:08Z", "2020-01-01T00:30:00+02:00", "2019-12-31T23:59:59.9996Z", "0001-01-01", "9999-12-31T23:59:59Z",
		inMilliseconds,
	}
	oddTexts = []string{"", "NA", "?", "null", "never seen", "未知", "-1"}
)

// oddCells are missing, unseen, respelled and extreme ones for the column that cell is from.
func oddCells(cell string) []string {
	if _, err := strconv.ParseFloat(cell, 64); err == nil {
		return oddNumbers
	}
	if _, err := time.Parse(time.DateOnly, cell[:min(len(cell), len(time.DateOnly))]); err == nil {
		return oddDates
	}
	return append([]string{strings.ToUpper(cell), strings.ToLower(cell), " " + cell}, oddTexts...)
}

// withOddRows adds to a table, which has a header, a row for each odd cell of each column, and an empty row.
func withOddRows(table [][]string) [][]string {
	random, rows := rand.New(rand.NewPCG(1, 2)), table[1:]
	table = slices.Clip(table)
	for column := range table[0] {
		filled := slices.IndexFunc(rows, func(row []string) bool { return !slices.Contains(oddTexts, row[column]) })
		for _, cell := range oddCells(rows[filled][column]) {
			row := slices.Clone(rows[random.IntN(len(rows))])
			row[column] = cell
			table = append(table, row)
		}
	}
	return append(table, slices.Repeat([]string{"NA"}, len(table[0])))
}
