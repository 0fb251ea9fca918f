package dataset_test

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// randomTable has a header, a column of numbers, and its label last.
func randomTable(random *rand.Rand, rows int) [][]string {
	oneOf := func(values ...string) func() string {
		return func() string { return values[random.IntN(len(values))] }
	}
	kinds := []func() string{
		func() string { return fmt.Sprintf("%.2f", 10*random.NormFloat64()) },
		func() string { return fmt.Sprint(random.IntN(50)) },
		oneOf("", "", "NA", "7.5", "12"),
		oneOf("dark red", "blue"),
		oneOf("Paris, FR", "Rome, IT"),
		oneOf("a;b", "two\nlines", `5" nail`),
		oneOf("True", "False"),
		oneOf("Room 12", "Room 7"),
		oneOf(""),
	}
	columns := []func() string{kinds[random.IntN(2)]}
	for range random.IntN(6) {
		columns = append(columns, kinds[random.IntN(len(kinds))])
	}
	random.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
	labels := [][]string{{"0", "1"}, {"1.0", "2.0"}, {"да", "нет"}}[random.IntN(3)]

	cells := make([][]string, rows+1)
	for column, cell := range columns {
		cells[0] = append(cells[0], fmt.Sprint(oneOf("x", "unit price ", "size, cm ")(), column))
		for row := range rows {
			cells[row+1] = append(cells[row+1], cell())
		}
	}
	cells[0] = append(cells[0], "kind")
	for row := range rows {
		cells[row+1] = append(cells[row+1], labels[row%2])
	}
	return cells
}

type dialect struct {
	separator              rune
	decimalComma, trailing bool
	title                  string
}

func (d dialect) save(cells [][]string) string {
	var saved strings.Builder
	saved.WriteString(d.title)
	writer := csv.NewWriter(&saved)
	writer.Comma = d.separator
	for _, row := range cells {
		var line []string
		for _, cell := range row {
			if d.decimalComma {
				cell = strings.ReplaceAll(cell, ".", ",")
			}
			line = append(line, cell)
		}
		if d.trailing {
			line = append(line, "")
		}
		_ = writer.Write(line)
	}
	writer.Flush()
	return saved.String()
}

func TestFormsInCombination(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 150 {
		cells := randomTable(random, 12)
		d := dialect{separator: rune(",;\t"[random.IntN(3)]), trailing: random.IntN(3) == 0}
		d.decimalComma = d.separator != ',' && random.IntN(2) == 0
		top := 1
		if random.IntN(3) == 0 {
			cells, top = cells[1:], 0
		} else {
			d.title = []string{"", "Sales\n", "Sales, March\n\n", "# by Ann; 2024\n"}[random.IntN(4)]
		}
		clean := dialect{separator: ','}.save(cells)
		requireSameTable(t, clean, d.save(cells), "")

		schema := schemaOf(t, clean, "")
		rows, _ := scan(t, schema, clean)
		require.Len(t, rows, 12, clean)
		first, _ := scan(t, schema, d.save(cells[:top+1]))
		require.Equal(t, rows[:1], first, d.save(cells[:top+1]))
	}
}
