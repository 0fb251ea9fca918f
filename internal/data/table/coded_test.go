package table

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/data/reader"
)

func split(t *testing.T, file string, options Options) *Split {
	t.Helper()
	table, err := Read(t.Context(), reader.Source{Reader: strings.NewReader(file), Name: "t"}, Rules{Label: "y"}, 1)
	require.NoError(t, err)
	s, err := table.Split(options)
	require.NoError(t, err)
	require.NoError(t, s.Schema.Check())
	return s
}

// encoded spells each row's features, after checking that the three ways to get them agree.
func encoded(t *testing.T, s *Split, file string) (rows []string) {
	t.Helper()
	scanner, err := s.Schema.Scan(strings.NewReader(file), "t")
	require.NoError(t, err)
	for row := int32(0); scanner.Next(); row++ {
		want := fmt.Sprint(scanner.Features())
		require.NoError(t, s.Encode(t.Context(), []int32{row}, func(r Row) { require.Equal(t, want, fmt.Sprint(r.Features)) }))
		var cells []string
		for _, c := range s.Schema.Columns {
			cells = append(cells, string(scanner.rows.Text(c.Position-1)))
		}
		features := make([]float64, s.Schema.Features())
		require.NoError(t, s.Schema.Encode(cells, features))
		require.Equal(t, want, fmt.Sprint(features))
		rows = append(rows, want)
	}
	require.NoError(t, scanner.Err())
	return rows
}

func TestCodedColumnsGiveOneFeatureEach(t *testing.T) {
	file := "size,colour,y\n1.5,red,a\n,green,b\n-3,,a\n7,green,b\n"
	s := split(t, file, Options{Coded: true})
	require.Equal(t, []int{2, 0}, Categories(s.Schema))
	require.Equal(t, []string{"[1 1.5]", "[0 NaN]", "[NaN -3]", "[0 7]"}, encoded(t, s, file))

	scanner, err := s.Schema.Scan(strings.NewReader("2,blue\n3,red\n"), "new")
	require.NoError(t, err)
	require.True(t, scanner.Next())
	require.Equal(t, "[NaN 2]", fmt.Sprint(scanner.Features()))
}

func TestCodedFeaturesDependOnNoOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	rows := [][]string{{"town", "amount", "day", "y"}}
	for range 3000 {
		day := fmt.Sprintf("%d/%d/2024", 1+random.IntN(28), 1+random.IntN(12))
		rows = append(rows, []string{fmt.Sprint("t", random.IntN(400)), fmt.Sprint(random.IntN(900)), day, fmt.Sprint(random.IntN(2))})
	}
	features := func() []string {
		var file strings.Builder
		for _, row := range rows {
			file.WriteString(strings.Join(row, ",") + "\n")
		}
		s := split(t, file.String(), Options{Coded: true, Hashed: true, Holdout: 0.2})
		require.Greater(t, slices.Max(Categories(s.Schema)), maxValues)
		return slices.Sorted(slices.Values(encoded(t, s, file.String())))
	}
	want := features()
	Shuffle(random, rows[1:])
	for _, row := range rows {
		slices.Reverse(row)
	}
	require.Equal(t, want, features())
}
