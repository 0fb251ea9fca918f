package dataset_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/ml"
)

// A form is a way to save the same comma-separated text.
type form struct {
	name string
	save func(string) string
}

func replacing(oldAndNew ...string) func(string) string {
	return strings.NewReplacer(oldAndNew...).Replace
}

func rewriting(pattern, replacement string) func(string) string {
	return func(s string) string { return regexp.MustCompile(pattern).ReplaceAllString(s, replacement) }
}

func above(lines string) func(string) string { return func(s string) string { return lines + s } }

func chain(steps ...func(string) string) func(string) string {
	return func(s string) string {
		for _, step := range steps {
			s = step(s)
		}
		return s
	}
}

func utf16(order unicode.Endianness, mark unicode.BOMPolicy) func(string) string {
	return func(s string) string { return encoded(unicode.UTF16(order, mark), s) }
}

// byteForms change no cell, so they hold for every kind of file.
func byteForms() []form {
	return []form{
		{"clean", replacing()},
		{"CRLF", replacing("\n", "\r\n")},
		{"CR", replacing("\n", "\r")},
		{"CR CR LF", replacing("\n", "\r\r\n")},
		{"byte-order mark", above("\ufeff")},
		{"UTF-16 from Notepad", chain(replacing("\n", "\r\n"), utf16(unicode.LittleEndian, unicode.UseBOM))},
		{"UTF-16 big-endian", utf16(unicode.BigEndian, unicode.UseBOM)},
		{"UTF-16 unmarked", utf16(unicode.LittleEndian, unicode.IgnoreBOM)},
		{"UTF-32", func(s string) string { return encoded(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), s) }},
		{"Windows-1252", func(s string) string { return encoded(charmap.Windows1252, s) }},
		{"decomposed accents", replacing("ü", "u\u0308")},
		{"no final newline", rewriting(`\n$`, "")},
		{"blank lines", chain(replacing("\n", "\n\n \n"), above("\n"))},
		{"rows of only separators", chain(replacing("\n", "\n,,,\n"), above(",,\n"))},
		{"spaces round cells", replacing(",", " , ", "\n", " \n")},
		{"quoted cells", rewriting(`[^,\n]+`, `"$0"`)},
		{"semicolons", replacing(",", ";")},
		{"tabs", replacing(",", "\t")},
		{"bars", replacing(",", "|")},
		{"spaces for separators", replacing(",", "  ")},
		{"trailing separator", replacing("\n", ",\n")},
		{"comments above", above("# made on Monday, by \"export\n#v2\n")},
		{"comments between", replacing("\n", "\n# checked\n")},
		{"Excel's sep line", chain(replacing(",", ";"), above("sep=;\n"))},
		{"gzip", gzipped},
		{"gzip of UTF-16", chain(utf16(unicode.LittleEndian, unicode.UseBOM), gzipped)},
	}
}

func rowForms() []form {
	return append(byteForms(), []form{
		{"semicolons and decimal commas", replacing(",", ";", ".", ",")},
		{"tabs and decimal commas", replacing(",", "\t", ".", ",")},
		{"quoted decimal commas", rewriting(`(-?\d+)\.(\d+)`, `"$1,$2"`)},
		{"integers as 3.0", rewriting(`(?m)(^|,)(\d+)($|,)`, "$1$2.0$3")},
		{"exponents", rewriting(`(\d+)\.(\d\d)`, "$1${2}e-2")},
		{"long fractions", rewriting(`\.\d+`, "${0}000000000000000000")},
		{"tabs round commas", replacing(",", "\t,\t")},
		{"tabs round semicolons", replacing(",", "\t;\t")},
		{"typographic minus", replacing("-", "−")},
		{"title", above("Measurements\n\n")},
		{"title with a comma", above("Report, March 2024\n")},
		{"title padded by a spreadsheet", above("Measurements,,,,\n,,,,\n")},
	}...)
}

func TestShardInEveryForm(t *testing.T) {
	const clean = "1,-2.50,300,0\n4,0.25,6,2\n12345678,-0.75,9,1\n"
	want := [][]float64{{1, -2.5, 300, 0}, {4, 0.25, 6, 2}, {12345678, -0.75, 9, 1}}
	for _, f := range append(rowForms(), []form{
		{"header", above("a,b,c,label\n")},
		{"title and header", above("Run 4, Monday\na,b,c,label\n")},
		{"counts above the header", above("3,4\na,b,c,label\n")},
		{"numbered header", above("0,1,2,label\n")},
		{"NumPy's header", above("# a,b,c,label\n")},
		{"spaces and then a tab", chain(rewriting(`(?m),([^,]*)$`, "\t$1"), replacing(",", " "))},
		{"plus signs and zeros", replacing("300", "+0300")},
	}...) {
		t.Run(f.name, func(t *testing.T) {
			shard, err := dataset.Reader{}.Shard(t.Context(), write(t, "train1", f.save(clean)))
			require.NoError(t, err)
			require.Equal(t, want, rowsOf(shard))
		})
	}
}

func customers(rows int) string {
	var table strings.Builder
	table.WriteString("age,rate,city,größe,churned\n")
	for i := range rows {
		fmt.Fprintf(&table, "%d,%.2f,%s,%d,%s\n", 20+i*7%50, float64(i*37%23-9)/4,
			[]string{"Zürich", "Oslo", "Köln"}[i%3], 150+i%11, []string{"no", "sí"}[i%5/3])
	}
	return table.String()
}

func TestTableInEveryForm(t *testing.T) {
	clean := customers(40)
	headerless := clean[strings.IndexByte(clean, '\n')+1:]
	for name, table := range map[string]string{"header": clean, "no header": headerless} {
		want := load(t, dataset.Source{Path: write(t, "t.csv", table)})
		require.Equal(t, []string{"no", "sí"}, want.Schema.Labels)
		require.Equal(t, []string{"Köln", "Oslo", "Zürich"}, want.Schema.Columns[2].Values)
		require.Len(t, allRows(want), 40)
		wantScanned, _ := scan(t, want.Schema, table)

		for _, f := range rowForms() {
			t.Run(name+"/"+f.name, func(t *testing.T) {
				got := load(t, dataset.Source{Path: write(t, "t.csv", f.save(table))})
				require.Equal(t, want.Schema, got.Schema)
				require.Equal(t, allRows(want), allRows(got))
				scanned, _ := scan(t, want.Schema, f.save(table))
				require.Equal(t, wantScanned, scanned)
			})
		}
	}
}

func TestThousandsMarks(t *testing.T) {
	for _, c := range []struct {
		name, cells, separator string
		want                   float64
		note                   string
	}{
		{"decimal comma", "1,234|2,5", ";", 1.234, ""},
		{"comma with no other sign", "1,234|2", ";", 1.234, "“1,234” as a decimal mark"},
		{"point with no other sign", "1.234|2", ";", 1.234, "“1.234” as a decimal mark"},
		{"point beside decimal commas", "1.234|2,5", ";", 1234, "“1.234” as a thousands mark"},
		{"comma beside decimal points", "1,234|2.5", "\t", 1234, "“1,234” as a thousands mark"},
		{"quoted in a comma file", `"1,234"|2`, ",", 1234, "“1,234” as a thousands mark"},
		{"point in a comma file", "1.234|2", ",", 1.234, ""},
		{"both marks", "1.234,5|2", ";", 1234.5, ""},
		{"two groups", "1,234,567|2", ";", 1234567, ""},
		{"spaces", "1\u00a0234,5|2", ";", 1234.5, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			rows := strings.ReplaceAll(c.cells+"|0\n", "|", c.separator)
			set := load(t, dataset.Source{Path: folder(t, "train1", rows, "validate_letters.txt", "1,2,0\n")})
			require.Equal(t, c.want, trainingRows(set)[0][0])
			require.Contains(t, notes(set), c.note)
			require.Equal(t, c.note == "", len(set.Notes) == 0)
		})
	}

	late := strings.Repeat("1.234;7;0\n", 2000) + "2,5;7;1\n"
	err := loadError(t, dataset.Source{Path: write(t, "t.csv", late), Model: ml.Classic})
	require.ErrorContains(t, err, "line 2001: points and commas are both in use by now, so “1.234” has two readings")
}
