package metric_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/metric"
)

var noYes = []string{"no", "yes"}

func twoClasses(chances []float64, classes []int) (sums metric.Sums) {
	for i, p := range chances {
		sums.AddClass([]float64{1 - p, p}, classes[i])
	}
	return sums
}

// The expected values in these two tests are scikit-learn's.
func TestScoresOfTwoClasses(t *testing.T) {
	scores := twoClasses([]float64{0.1, 0.4, 0.35, 0.8, 0.4, 0.6, 0.2}, []int{0, 0, 1, 1, 1, 0, 0}).Scores(noYes)
	require.Equal(t, "yes", scores.Positive)
	require.InDeltaSlice(t, []float64{3.0 / 7, 0.5635538, 0.7083333, 0.7, 3.0 / 7, 0.6829081, 0.5, 3.0 / 7}, []float64{
		*scores.Metrics.Error, *scores.Metrics.LogLoss, *scores.Metrics.AUC, *scores.Metrics.AveragePrecision,
		*scores.Baseline.Error, *scores.Baseline.LogLoss, *scores.Baseline.AUC, *scores.Baseline.AveragePrecision,
	}, 1e-6)

	flipped := twoClasses([]float64{0.9, 0.6, 0.65, 0.2, 0.6, 0.4, 0.8}, []int{1, 1, 0, 0, 0, 1, 1}).Scores(noYes)
	require.Equal(t, "no", flipped.Positive, "the rarer class is the one to find")
	require.InDelta(t, 0.7, *flipped.Metrics.AveragePrecision, 1e-9)
}

func TestScoresOfNumbersOfAnySize(t *testing.T) {
	for _, c := range []struct{ unit, offset float64 }{{1, 0}, {1e99, 0}, {1e-200, 0}, {1, 1e12}} {
		sums := metric.ForNumbers(c.offset+2*c.unit, c.unit)
		for _, row := range [][2]float64{{2.5, 3}, {0, -0.5}, {2, 2}, {8, 7}} {
			sums.AddNumber(c.offset+c.unit*row[0], c.offset+c.unit*row[1])
		}
		scores := sums.Scores(nil)
		require.InDeltaSlice(t, []float64{0.6123724, 0.5, 0.9486081, 2.8394542, 2.125},
			[]float64{sums.Score() / c.unit, *scores.Metrics.MAE / c.unit, *scores.Metrics.R2, *scores.Baseline.RMSE / c.unit, *scores.Baseline.MAE / c.unit}, 1e-6)
		require.True(t, scores.Interval[0] < sums.Score() && sums.Score() < scores.Interval[1])
	}
}

func TestShardsAddUpToAllTheirRows(t *testing.T) {
	for _, rows := range []int{1000, 100_000} { // Exact, and in bins.
		random := rand.New(rand.NewPCG(1, 2))
		chances, classes := make([]float64, rows), make([]int, rows)
		for i := range chances {
			if chances[i] = random.Float64(); random.Float64() < chances[i] {
				classes[i] = 1
			}
		}
		whole := twoClasses(chances, classes)
		var added metric.Sums
		for _, cut := range [][2]int{{rows * 9 / 10, rows}, {0, rows / 10}, {rows / 10, rows * 9 / 10}} {
			added.Add(twoClasses(chances[cut[0]:cut[1]], classes[cut[0]:cut[1]]))
		}
		require.InEpsilon(t, whole.Loss, added.Loss, 1e-12)
		added.Loss = whole.Loss
		require.Equal(t, whole.Scores(noYes), added.Scores(noYes))
		require.LessOrEqual(t, len(added.Ranks.Bins), 1<<16)
		require.InDelta(t, 5.0/6, *added.Scores(noYes).Metrics.AUC, 1/math.Sqrt(float64(rows)))
	}
}

func TestIntervalsHoldTheTruthNineteenTimesInTwenty(t *testing.T) {
	const tries, rows = 2000, 200
	random, held := rand.New(rand.NewPCG(3, 4)), [2]float64{}
	for range tries {
		classes, numbers := metric.Sums{Rows: rows}, metric.ForNumbers(0, 1)
		for range rows {
			if numbers.AddNumber(0, 3*random.NormFloat64()); random.Float64() < 0.1 {
				classes.Wrong++
			}
		}
		for i, sums := range []metric.Sums{classes, numbers} {
			if truth, interval := []float64{0.1, 3}[i], sums.Scores(nil).Interval; interval[0] <= truth && truth <= interval[1] {
				held[i] += 1.0 / tries
			}
		}
	}
	require.InDeltaSlice(t, []float64{0.95, 0.95}, held[:], 0.02)
}

func TestOddRowsStillGiveJSON(t *testing.T) {
	constant, far := metric.ForNumbers(0.1, 1), metric.ForNumbers(0, 1e-100)
	for range 3 {
		constant.AddNumber(0.7, 0.7)
		far.AddNumber(0, 1e100)
	}
	require.Nil(t, constant.Scores(nil).Metrics.R2)
	for _, sums := range []metric.Sums{
		constant, far,
		twoClasses([]float64{0.5}, []int{-1}), twoClasses([]float64{0, 1}, []int{1, 1}), twoClasses([]float64{math.NaN(), 1}, []int{0, 1}),
	} {
		_, err := json.Marshal(sums.Scores(noYes))
		require.NoError(t, err)
	}
}

func TestAGoodModelOfARareClassIsNotAccused(t *testing.T) {
	var good, useless metric.Sums
	for row := range 1000 {
		class, chance := 0, 0.001
		if row < 100 {
			class, chance = max(0, 1-row%4), 0.25
		}
		good.AddClass([]float64{1 - chance, chance}, class)
		useless.AddClass([]float64{0.975, 0.025}, class)
	}
	require.Equal(t, useless.Score(), good.Score())
	require.Empty(t, good.NoBetter())
	require.Empty(t, good.TooFew())
	require.Contains(t, useless.NoBetter(), "no better than always guessing the commonest class")
	require.Contains(t, good.NeverPredicted(strconv.Itoa), "the class 1 is never predicted (25 of the 1000 rows)")
}
