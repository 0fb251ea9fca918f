package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/model"
)

// Names that a careless page would run, and that have nowhere to break a line.
const (
	markupFile  = "<script>alert(1)<img src=x onerror=alert(2)>_with_a_name_far_too_long_for_the_screen_of_any_phone.csv"
	markupLabel = "<script>alert(3)</script><b>side</b>"
)

func (b *tab) chooseFile(name, content string) {
	b.t.Helper()
	file := b.newFile("#file-data", name)
	file.save(content)
	file.choose()
}

// sides is a table whose label is in the middle, where gaggle would not look for it.
func sides() string {
	var table strings.Builder
	fmt.Fprintf(&table, "x,%s,y\n", markupLabel)
	for i := range 200 {
		fmt.Fprintf(&table, "%d,left,%d\n%d,right,%d\n", -10-i%50, i%7, 10+i%50, i%7)
	}
	return table.String()
}

func uploadTrainDownloadDelete(chromium context.Context, t *testing.T) {
	c := startCluster(t)
	b := openTab(chromium, t, c.url())
	b.awaitText("#welcome", "Train your first model")
	b.awaitText("#nodes-empty", "--join "+c.coordinator.Address())

	b.chooseFile(markupFile, sides())
	b.awaitText("#file-data-hint", "3 columns")
	b.awaitText("#field-column", markupLabel)
	b.do(chromedp.SendKeys(chromedp.CSS("#field-column"), kb.ArrowDown+kb.ArrowDown))
	b.openSettings()
	b.click("#submit")

	// With no node the job cannot leave round 0, so the curve is certain to be seen moving.
	b.awaitText("#job-status", "Waiting for a node")
	b.await(curveRounds + " === 0")
	before := evaluate[string](b, curvePixels)
	node := c.join("0", "--id", "mars")
	b.awaitText("#job-state", "finished")
	b.await(curveRounds + " === 12")
	b.await(curvePixels + " !== " + quoted(before))
	b.awaitText("#announcer", "Job 1 finished")
	b.awaitText("#nodes", node.Address())
	b.awaitText("#nodes .tag", "Go")
	b.awaitText("#lanes", "mars")
	require.False(t, b.shows("#nodes-empty"))

	trained, err := model.Load(b.download("#job-download"))
	require.NoError(t, err)
	for x, side := range map[string]string{"-30": "left", "30": "right"} {
		prediction, err := trained.Predict(map[string]string{"x": x, "y": "3"})
		require.NoError(t, err)
		require.Equal(t, side, prediction.Label)
	}

	// The sides are far apart, so the error ends at zero, which a log scale must not drop.
	b.click("#curve-log")
	b.await(find("#curve .u-series:last-child .u-value") + `.innerText === "0.00%"`)

	// A kept curve's legend names its job, and that is drawn by uPlot.
	b.click("#curve-keep")
	b.click("#submit")
	b.awaitText("#job-id", "#2")
	b.awaitText("#job-state", "finished")
	b.awaitText("#curve", "#1 "+markupFile)
	require.Equal(t, markupFile, b.text("#job-name"))
	require.Contains(t, b.text("#queue"), markupFile)
	require.Contains(t, b.text("#job-parameters"), markupLabel)
	b.requireFitsNarrowScreens()

	b.expectComplaint(deletedCurve)
	for _, id := range []string{"2", "1"} {
		b.awaitText("#job-id", "#"+id)
		b.click("#job-delete")
		b.awaitText("#confirm", markupFile)
		require.Zero(t, b.count("main :is(script, img, b), dialog :is(script, img, b)"))
		b.click("#confirm-yes")
	}
	b.awaitText("#queue-empty", "No jobs yet")

	// The upload went with its last job, so the page has to send the file again.
	b.expectComplaint("status of 400")
	b.click("#submit")
	b.awaitText("#job-id", "#3")
	b.awaitText("#job-state", "finished")
}

func submitByKeyboard(chromium context.Context, t *testing.T) {
	c := startCluster(t, "--local", "--threads", "1")
	b := openTab(chromium, t, c.url())
	b.awaitText("#connection", "Live")

	b.tabTo("[name=source]")
	b.press(kb.ArrowRight + kb.ArrowRight)
	b.tabTo("#settings summary")
	b.press(kb.Enter)
	require.True(t, b.shows("#field-classes"))
	require.False(t, b.shows("#field-batch"), "the letters train the classic model, which has no batches")
	b.tabTo("#field-rounds")

	b.expectComplaint("status of 400")
	b.press("25x")
	b.tabTo("#submit")
	b.press(kb.Enter)
	b.awaitText("#field-rounds-problem", `not "25x"`)
	b.awaitFocus("#field-rounds[aria-invalid]")

	b.press(kb.End + kb.Backspace)
	require.Zero(t, b.count("[aria-invalid]"))
	b.press(kb.Enter)
	b.awaitText("#job-state", "finished")
	require.Equal(t, "32.40%", b.text("#job-figures dd"), "the standard job's error")
	b.awaitFocus("#field-rounds")
	b.tabTo("#job-download")

	b.await(find(".task"))
	b.tabTo("#lanes")
	b.press(kb.Home)
	b.awaitText("#timeline-readout", "on local · job 1, round")

	unlabelled := `[...document.querySelectorAll("input, select")].filter(e => !e.hidden && !e.labels.length && !e.ariaLabel).map(e => e.outerHTML)`
	require.Empty(t, evaluate[[]string](b, unlabelled))
}

func badDataIsExplained(chromium context.Context, t *testing.T) {
	c := startCluster(t, "--local", "--max-upload-size", "1KiB")
	b := openTab(chromium, t, c.url())
	b.awaitText("#connection", "Live")

	b.click("#submit")
	b.awaitText("#file-data-problem", "Choose a file")
	b.chooseFile("large.csv", sides())
	b.awaitText("#file-data-problem", "the coordinator takes 1 KiB")

	b.expectComplaint("status of 400")
	b.click("[value=path]")
	b.do(chromedp.SendKeys(chromedp.CSS("#field-data"), "missing.csv"+kb.Enter))
	b.awaitText("#field-data-problem", "missing.csv")
	require.Zero(t, b.count("#queue li"))

	require.NoError(t, os.WriteFile(filepath.Join(c.dir, "missing.csv"), []byte(sides()), 0o644))
	b.do(chromedp.SendKeys(chromedp.CSS("#field-label"), "<b>colour</b>"+kb.Enter))
	b.awaitText("#job-state", "failed")
	b.awaitText("#job-status", "<b>colour</b>")
	require.False(t, b.shows("#job-download"))
}
