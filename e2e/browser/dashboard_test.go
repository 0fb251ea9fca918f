package browser

import (
	"context"
	"testing"
)

// The tests share one Chromium, which is slow to start. Each has its own tab and cluster.
func TestDashboard(t *testing.T) {
	chromium := startChromium(t)
	for _, test := range []struct {
		name string
		run  func(context.Context, *testing.T)
	}{
		{"UploadTrainDownloadDelete", uploadTrainDownloadDelete},
		{"FromATableToADecision", fromATableToADecision},
		{"SubmitByKeyboard", submitByKeyboard},
		{"BadDataIsExplained", badDataIsExplained},
		{"WatchAndCancel", watchAndCancel},
		{"Reconnect", reconnect},
		{"LongQueue", longQueue},
		{"TimelineSuitsEveryScale", timelineSuitsEveryScale},
		{"Token", token},
		{"PythonNode", pythonNode},
		{"Sweep", sweep},
		{"CancelledSweep", cancelledSweep},
		{"WideSweep", wideSweep},
		{"MendedFiles", mendedFiles},
		{"Regression", regression},
		{"ParquetAndWorkbooks", parquetAndWorkbooks},
		{"ColumnSettings", columnSettings},
		{"DelayedNode", delayedNode},
		{"DoubleClick", doubleClick},
		{"LostNode", lostNode},
		{"LinksAndBack", linksAndBack},
		{"Sites", sites},
		{"OnAPhone", onAPhone},
		{"BehindAProxy", behindAProxy},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(chromium, t) })
	}
}
