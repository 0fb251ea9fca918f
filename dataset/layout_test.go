package dataset_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/ml"
)

func requireSameTable(t *testing.T, clean, saved, label string) {
	t.Helper()
	want := load(t, dataset.Source{Path: write(t, "t.csv", clean), Label: label})
	got := load(t, dataset.Source{Path: write(t, "t.csv", saved), Label: label})
	require.Equal(t, want.Schema, got.Schema, saved)
	require.Equal(t, allRows(want), allRows(got), saved)
}

// A cut at decimal commas also gives rows of even width, with numbers at their ends.
func TestDecimalCommasInAnyColumn(t *testing.T) {
	for _, layout := range []string{"fy", "yf", "fwy", "fiwwy", "ywwf", "fwywf", "ffy", "iwfy", "fwwwwwy"} {
		rows := table("", 40, func(i int) string {
			var cells []string
			for _, kind := range layout {
				cells = append(cells, map[rune]string{
					'f': fmt.Sprintf("%d.%d5", i%9, i%7), 'i': fmt.Sprint(i % 11), 'w': pick(i, "red", "blue", "green"), 'y': pick(i, "はい", "لا"),
				}[kind])
			}
			return strings.Join(cells, ",")
		})
		header := strings.Join(strings.Split("ABCDEFG"[:len(layout)], ""), ",") + "\n"
		for _, clean := range []string{rows, header + rows} {
			for _, save := range []func(string) string{
				replacing(",", ";", ".", ","),
				replacing(",", "\t", ".", ","),
				chain(replacing(",", ";", ".", ",", "\n", ";\r\n"), above("Bericht, März\r\n\r\n"), utf16(unicode.LittleEndian, unicode.UseBOM)),
			} {
				if saved := save(clean); clean != rows || saved[0] != 0xff {
					requireSameTable(t, clean, saved, fmt.Sprint(strings.IndexByte(layout, 'y')+1))
				}
			}
		}
	}
}

func TestSemicolonsInsideCells(t *testing.T) {
	for _, header := range []string{"", "tags,x,y"} {
		contents := table(header, 40, func(i int) string { return fmt.Sprint(pick(i, "a;b", "b;c"), ",", i%7, ",", pick(i, "p", "q")) })
		require.Equal(t, []string{"a;b", "b;c"}, load(t, dataset.Source{Path: write(t, "t.csv", contents)}).Schema.Columns[0].Values)
	}
}

func TestBarsInsideCells(t *testing.T) {
	contents := table("x,tags,y", 40, func(i int) string { return fmt.Sprint(i%7, ",", pick(i, "1|2", "2|3"), ",", i%2) })
	require.Equal(t, []string{"1|2", "2|3"}, load(t, dataset.Source{Path: write(t, "t.csv", contents)}).Schema.Columns[1].Values)
}

func TestTitlesAsWideAsTheHeader(t *testing.T) {
	clean := customers(40)
	for title, label := range map[string]string{
		"Sales report,,,,\nExported,2024-01-05,by Ann,,\n": "",
		"Rows,40,Year,2024,\n":                             "",
		"Shop,North,Month,March,final\n\n":                 "",
		"Shop,North,Month,March,final\n":                   "churned",
	} {
		requireSameTable(t, clean, title+clean, label)
	}
	header, rows, _ := strings.Cut(clean, "\n")
	err := loadError(t, dataset.Source{Path: write(t, "t.csv", header+"\nyears,percent,name,cm,flag\n"+rows)})
	require.ErrorContains(t, err, "line 2, column 1 “age”: “years” is not a number")
}

func TestQuotesInsideUnquotedText(t *testing.T) {
	contents := table("who\ty", 20, func(i int) string { return pick(i, `"Big" Joe`+"\ta", "Ann\tb") })
	require.Equal(t, []string{`"Big" Joe`, "Ann"}, load(t, dataset.Source{Path: write(t, "t.tsv", contents)}).Schema.Columns[0].Values)
}

func TestColumnOfTicks(t *testing.T) {
	contents := table("x,vip,y", 20, func(i int) string { return pick(i, "5,,0", "5,x,1") })
	set := load(t, dataset.Source{Path: write(t, "t.csv", contents), Model: ml.Classic})
	for _, row := range allRows(set) {
		require.Equal(t, row[2], row[1])
	}
	rows, notes := scan(t, set.Schema, "x,vip\n5,\n5,x\n")
	require.Equal(t, [][]float64{{5, 0}, {5, 1}}, [][]float64{rows[0].features, rows[1].features})
	require.Empty(t, notes)
}

func TestDatesAreLeftOut(t *testing.T) {
	for _, layout := range []string{"2024-03-%02d", "2024/3/%d 10:00", "%d.03.2024", "3/%d/24", "%d Mar 2024", `"March %d, 2024"`, "10:%02d"} {
		contents := table("day,x,y", 120, func(i int) string { return fmt.Sprintf(layout+",%d,%d", i%28+1, i%5, i%2) })
		set := load(t, dataset.Source{Path: write(t, "t.csv", contents)})
		require.Equal(t, []int{2}, positions(set.Schema), layout)
		require.Contains(t, notes(set), "it holds dates or times")
	}
}
