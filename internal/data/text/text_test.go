package text

import (
	"encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSpellings(t *testing.T) {
	for cell, want := range map[string]float64{
		"3": 3, "+3.": 3, "-.5": -0.5, "1e-3": 0.001, "1,5": 1.5, "1,5E3": 1500, "0,125": 0.125, "−2": -2, "1'234.5": 1234.5,
		"1 234 567": 1234567, "1,234.50": 1234.5, "$1.25": 1.25, "-$3": -3, "2,50 €": 2.5, "(4.5)": -4.5, "12.5%": 0.125,
		"9007199254740993": 9007199254740992,
	} {
		got, ok := new(Numbers).Parse([]byte(cell))
		require.True(t, ok, cell)
		require.Equal(t, want, got, cell)
	}
	for _, cell := range []string{
		"", "-", ".", ",", "$", "%", "e5", "1e", "0x10", "1_000", "Inf", "-Inf", "NaN", "1e999", "1.2.3", "1,23,4", "--1", "1 2", "2024-01-05", "3,", "1e5%",
	} {
		require.False(t, IsNumber(cell), cell)
	}
}

func TestRowAgreesWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		cells, want := make([]string, 1+random.IntN(40)), []float64{}
		longest, decimals := 1+random.IntN(18), random.IntN(3) == 0
		for i := range cells {
			cells[i] = strconv.FormatUint(1<<63+random.Uint64N(1<<62), 10)[19-1-random.IntN(longest):]
			if decimals {
				cells[i] = fmt.Sprintf([]string{"%.*f", "%.*e"}[i%2], random.IntN(18), 100*random.NormFloat64())
			}
			value, err := strconv.ParseFloat(cells[i], 64)
			require.NoError(t, err)
			want = append(want, value)
		}
		// What follows the line in its buffer must not be read into it.
		line := strings.Join(cells, ",")
		buffer := []byte(line + "7,7,7777,7"[:random.IntN(11)])
		inBuffer := buffer[:len(line):len(buffer)]
		numbers, got := Numbers{commaSeparated: true}, make([]float64, len(cells)+1)
		ok, _ := numbers.Row(inBuffer, ',', got[:len(cells)])
		require.True(t, ok, line)
		require.Equal(t, want, got[:len(cells)], line)
		for _, width := range []int{len(cells) - 1, len(cells) + 1} {
			ok, _ = numbers.Row(inBuffer, ',', got[:width])
			require.False(t, ok, line)
		}
	}
}

func TestLongFractionsRoundAsInStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// The first two lie halfway between two float64s.
	cells := []string{"4503599627370496.5", "4503599627370497.5", "4503599627370496.51", ".999999999999999999", "-9007199254740993"}
	for range 20_000 {
		digits := strconv.FormatInt(1<<52+random.Int64N(1<<(53+random.IntN(7))), 10)
		point := random.IntN(len(digits))
		cells = append(cells, digits[:point]+"."+digits[point:])
	}
	for _, cell := range cells {
		want, _ := strconv.ParseFloat(cell, 64)
		got, _ := new(Numbers).Parse([]byte(cell))
		require.Equal(t, want, got, cell)
	}
}

type choppedReader struct {
	io.Reader
	random *rand.Rand
}

func (c choppedReader) Read(p []byte) (int, error) {
	return c.Reader.Read(p[:min(len(p), 1+c.random.IntN(1<<c.random.IntN(14)))])
}

func TestLinesAgreeWithANaiveSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		var contents strings.Builder
		for range random.IntN(300) {
			contents.WriteString([]string{"\n", "\r", "\r\n", "é", "a", strings.Repeat("b", random.IntN(900))}[random.IntN(6)])
		}
		want := regexp.MustCompile(`\r\n|\r|\n`).Split(contents.String()+"end", -1)
		lines, err := NewLines(t.Context(), choppedReader{strings.NewReader(contents.String() + "end"), random}, "f", 0)
		require.NoError(t, err)
		var got []string
		for line, ok := lines.Next(); ok; line, ok = lines.Next() {
			got = append(got, string(line))
			require.Len(t, got, lines.Line())
			lines.hold()
			for range random.IntN(4) {
				lines.Next()
			}
			lines.rewind()
		}
		require.Equal(t, want, got)
	}
}

func TestSplitReadsWhatEncodingCSVWrites(t *testing.T) {
	want := []string{"plain", "", `a "b"`, "x;y", `"`, "two\nlines"}
	var written strings.Builder
	writer := csv.NewWriter(&written)
	writer.Comma = ';'
	require.NoError(t, writer.WriteAll([][]string{want}))
	cells, err := Split(nil, []byte(written.String()), ';')
	require.NoError(t, err)
	require.Equal(t, want, copyCells(cells))
}

func TestMemoryDoesNotGrowWithTheFile(t *testing.T) {
	const rows = 100_000
	lines, err := NewLines(t.Context(), strings.NewReader(strings.Repeat("1.5,0000000002,3\n", rows)), "f", 0)
	require.NoError(t, err)
	table, err := NewTable(lines, Options{})
	require.NoError(t, err)
	count := 0
	for table.Next() {
		count++
	}
	require.Equal(t, rows, count)
	require.LessOrEqual(t, cap(lines.buf), usualBuffer)
}
