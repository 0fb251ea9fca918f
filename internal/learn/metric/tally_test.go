package metric_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/metric"
)

func TestReport(t *testing.T) {
	tally := metric.NewTally([]string{"dog", "cat", "unused"})
	for _, row := range [][2]string{
		{"cat", "cat"}, {"cat", "cat"}, {"cat", "dog"}, {"cat", "dog"}, {"dog", "dog"}, {"dog", "dog"}, {"dog", "dog"}, {"fox", "cat"},
	} {
		require.NoError(t, tally.Add(row[0], row[1]))
	}
	report := tally.Report()

	require.Equal(t, 3.0/8, report.Error)
	require.Equal(t, []metric.Class{
		{Label: "dog", Rows: 3, Predicted: 5, Correct: 3, Precision: new(0.6), Recall: new(1.0)},
		{Label: "cat", Rows: 4, Predicted: 3, Correct: 2, Precision: new(2.0 / 3), Recall: new(0.5)},
		{Label: "fox", Rows: 1, Recall: new(0.0)},
	}, report.Classes)
	require.Equal(t, []metric.Confusion{{Actual: "cat", Predicted: "dog", Count: 2}, {Actual: "fox", Predicted: "cat", Count: 1}}, report.Confusions)
}
