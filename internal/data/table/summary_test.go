package table

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/data/reader"
)

func TestSummariesOfAnyTwoPartsAddUpToThatOfTheWhole(t *testing.T) {
	const rows = 200
	random, file := rand.New(rand.NewPCG(1, 2)), "id,amount,colour,y\n"
	for i := range rows {
		amount := []string{"", "1.5", "-3", "7", "n/k"}[random.IntN(5)]
		file += fmt.Sprintf("%d,%s,%s,%d\n", i, amount, []string{"red", "green", ""}[random.IntN(3)], i%2)
	}
	table, err := Read(t.Context(), reader.Source{Reader: strings.NewReader(file), Name: "t"}, Rules{Label: "y"}, 1)
	require.NoError(t, err)
	id, amount := table.Columns[0], table.Columns[1]
	require.True(t, id.Rising)
	require.Equal(t, rows, amount.Missing+amount.WordCells+amount.NumberCells)
	require.Equal(t, []float64{-3, 7}, []float64{amount.Lowest, amount.Highest})

	for cut := range rows + 1 {
		sum, later := table.summariseRows(0, cut), table.summariseRows(cut, rows)
		for column := range sum {
			sum[column].Add(later[column])
		}
		require.Equal(t, table.Columns, sum, "cut at row %d", cut)
	}
}
