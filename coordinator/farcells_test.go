package coordinator_test

import (
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// signalRows have a label that needs every column: a measurement, a tick, a count, a skewed amount, a code and a word.
func signalRows(seed uint64, count int) (rows [][]string) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		x, tick, visits, size, code, word := random.NormFloat64(), random.IntN(2), random.IntN(6), random.NormFloat64(), random.IntN(4), random.IntN(2)
		sum := x + float64(2*tick-1) + float64(visits)/2 - 1.25 + size + float64(2*(code%2)-1) + float64(2*word-1)
		rows = append(rows, []string{
			fmt.Sprintf("%.3f", x), fmt.Sprint(tick), fmt.Sprint(visits), fmt.Sprintf("%.6g", math.Exp(size/2)),
			fmt.Sprintf("%05d", 2134+code), []string{"red", "blue"}[word], fmt.Sprint(sum > 0),
		})
	}
	return rows
}

func errorOf(t *testing.T, training, validation [][]string) (rate float64, version int) {
	t.Helper()
	write := func(rows [][]string) string {
		path, lines := filepath.Join(t.TempDir(), "t.csv"), []string{"x,tick,visits,size,code,word,y"}
		for _, row := range rows {
			lines = append(lines, strings.Join(row, ","))
		}
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
		return path
	}
	c := coordinator.New(coordinator.Config{Log: slog.New(slog.DiscardHandler)})
	defer c.Close()
	result, err := c.Train(t.Context(), coordinator.Job{Local: true, Params: params.Params{
		Data: write(training), Validate: write(validation), Hidden: []int{16}, Ensemble: 1, Rounds: new(6),
	}})
	require.NoError(t, err)
	return result.ValidationError(), result.Schema.Version
}

func TestOneAbsurdCellCostsUnderOnePointOfError(t *testing.T) {
	validation := signalRows(2, 4000)
	clean, _ := errorOf(t, signalRows(1, 2000), validation)
	require.Less(t, clean, 0.1)
	for column := range 6 {
		for _, absurd := range []string{"999999", "-1e30"} {
			rows := signalRows(1, 2000)
			rows[777][column] = absurd
			rate, version := errorOf(t, rows, validation)
			require.Less(t, rate, clean+0.01, "%s in column %d", absurd, column+1)
			require.Equal(t, 1, version)
		}
	}
}

func TestSentinelsAndHeavyTailsLeaveAColumnUseful(t *testing.T) {
	for name, alter := range map[string]func(i int, row []string){
		"a sentinel in a measurement": func(i int, row []string) {
			if i%20 == 0 {
				row[0] = "-9999"
			}
		},
		"a sentinel in a tick": func(i int, row []string) {
			if i%20 == 0 {
				row[1] = "999"
			}
		},
		"a heavy tail": func(_ int, row []string) {
			var size float64
			_, _ = fmt.Sscan(row[3], &size)
			row[3] = fmt.Sprint(math.Pow(size, 6))
		},
	} {
		training, validation := signalRows(1, 2000), signalRows(2, 2000)
		clean, _ := errorOf(t, training, validation)
		for i := range training {
			alter(i, training[i])
			alter(i, validation[i])
		}
		rate, version := errorOf(t, training, validation)
		require.Less(t, rate, clean+0.04, name)
		require.Equal(t, 2, version, name)
	}
}
