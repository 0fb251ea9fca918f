package mlpfamily

import (
	"bytes"
	"log/slog"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/mlp"
)

// This is why short exchanges cost no more arithmetic than whole rounds.
func TestThePartsOfARoundVisitEveryRowOnceInAnEpoch(t *testing.T) {
	for _, rows := range []int{1, 2, 7, 100, 144} {
		numbers := make([]float32, rows)
		for row := range numbers {
			numbers[row] = float32(row)
		}
		block := mlp.NewRegressionBlock(1, numbers, numbers)
		for _, p := range []partOfRound{{Parts: 2, Epochs: 1}, {Parts: 5, Epochs: 3, Round: 9}, {Parts: 16, Epochs: 1, Round: 1}} {
			visits := make([]int, rows)
			for ; p.Part < p.Parts; p.Part++ {
				part := p.rowsOf(block)
				for row := range part.Rows() {
					features, _ := part.Row(row)
					require.Equal(t, int(features[0]), int(part.Targets()[row]))
					visits[int(features[0])]++
				}
			}
			require.Equal(t, slices.Repeat([]int{int(p.Epochs)}, rows), visits)
		}
	}
}

func TestOnlyUnlikeSitesShortenTheirRoundsUnasked(t *testing.T) {
	for name, c := range map[string]struct {
		table, sites, unlike bool
		values               param.Values
		exchanges            int
		logged               string
	}{
		"sites":                {true, true, false, param.Values{}, 1, "^$"},
		"unlike sites":         {true, true, true, param.Values{}, 4, "about 12 steps and not 47"},
		"unlike sites, chosen": {true, true, true, param.Values{"local_steps": 47}, 1, "^$"},
		"unlike folder":        {false, false, true, param.Values{}, 1, "WARN.*gaggle split.*--local-steps 12"},
		"folder, chosen":       {false, false, true, param.Values{"local_steps": 6}, 8, "^$"},
	} {
		var log bytes.Buffer
		setup := family.Setup{
			Values: c.values, Table: c.table, Sites: c.sites, Unlike: func() bool { return c.unlike },
			ShardRows: slices.Repeat([]int{1500}, 11), Log: slog.New(slog.NewTextHandler(&log, nil)),
		}
		require.Equal(t, c.exchanges, settleExchanges(mlp.Recipe{Batch: 32, Epochs: 1}, setup), name)
		require.Regexp(t, c.logged, log.String(), name)
	}
}

func TestAPartOutsideItsRoundIsRefused(t *testing.T) {
	recipe := mlp.Recipe{Hidden: []int{2}}.WithDefaults(1, 2, []int{10})
	whole := mlp.NewLearner(recipe, 1, 2).Task(ml.Position{Steps: 1}).(*mlp.Task)
	for part, sound := range map[partOfRound]bool{
		{1, 2, 8, 0}: true, {2, 2, 1, 0}: false, {0, 0, 0, 0}: false, {0, 2, 9, 0}: false, {0, mostExchanges + 1, 1, 0}: false,
	} {
		b, err := (&partTask{whole, part}).AppendBinary(nil)
		require.NoError(t, err)
		_, err = decodeTask(b, 100)
		require.Equal(t, sound, err == nil, "%v: %v", part, err)
	}
}
