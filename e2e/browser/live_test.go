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

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

const (
	// curveRounds is how far the curve reaches, by what it tells a screen reader; NaN before it starts.
	curveRounds = `Number(/in ([\d,]+) round/.exec(document.querySelector("#curve").ariaLabel)?.[1].replaceAll(",", ""))`
	curvePixels = `document.querySelector("#curve canvas").toDataURL()`

	// setHidden stands in for the user, since a headless tab is never hidden.
	setHidden = `Object.defineProperty(document, "hidden", {value: %t, configurable: true}); document.dispatchEvent(new Event("visibilitychange"))`

	endlessJob = `{"rounds": 1000000, "epochs": 1}`
)

// awaitCurveMoves waits for more rounds, and for the picture to change with them.
func (b *tab) awaitCurveMoves() {
	b.t.Helper()
	b.await(curveRounds + " >= 0")
	rounds, pixels := evaluate[int](b, curveRounds), evaluate[string](b, curvePixels)
	b.await(fmt.Sprintf("%s > %d && %s !== %s", curveRounds, rounds, curvePixels, quoted(pixels)))
}

func watchAndCancel(chromium context.Context, t *testing.T) {
	c := startCluster(t, "--max-jobs", "1")
	c.join("1")
	running := c.submit("jobs", endlessJob)
	c.submit("jobs", endlessJob)
	b := openTab(chromium, t, c.url())
	b.awaitText("#queue-summary", "2 jobs · 1 running · 1 pending")
	require.Equal(t, "#"+running, b.text("#job-id"), "a visitor starts with the job that runs")
	b.awaitCurveMoves()
	b.await(`parseInt(` + find(`#nodes [data-label=Refusals]`) + `?.innerText) > 0`)

	// Updates leave the focus, the selection and the scroll position alone.
	b.do(chromedp.EmulateViewport(1300, 500))
	b.run(find("#job-cancel") + ".focus(); getSelection().selectAllChildren(" + find("#job-name") + "); scrollTo(0, 40)")
	c.submit("jobs", endlessJob)
	b.awaitText("#queue-summary", "3 jobs")
	b.awaitCurveMoves()
	require.Equal(t, "job-cancel", evaluate[string](b, "document.activeElement.id"))
	require.Equal(t, "built-in letters", evaluate[string](b, "getSelection().toString()"))
	require.Equal(t, 40, evaluate[int](b, "scrollY"))

	// The question's safe answer has the focus.
	b.press(kb.Enter)
	b.awaitFocus("#confirm-no")
	b.press(kb.Enter)
	b.awaitFocus("#job-cancel")
	b.awaitCurveMoves()

	b.click("#job-cancel")
	b.click("#confirm-yes")
	b.awaitText("#job-state", "cancelled")
	b.awaitFocus("#job-title")
	b.awaitText("#queue-summary", "3 jobs · 1 running · 1 pending")
	require.False(t, b.shows("#job-download"))
}

func reconnect(chromium context.Context, t *testing.T) {
	c := startCluster(t)
	c.join("1")
	c.submit("jobs", endlessJob)
	b := openTab(chromium, t, c.url())
	b.expectComplaint("net::ERR_")
	b.awaitCurveMoves()
	b.click("[value=path]")
	b.do(chromedp.SendKeys(chromedp.CSS("#field-data"), "half typed"))

	c.coordinator.Kill()
	b.awaitText("#connection", "Reconnecting")
	require.True(t, b.shows("#offline"))
	b.press(kb.Enter)
	b.awaitText("#train-error", "did not answer")

	c.restart()
	b.awaitText("#connection", "Live")
	require.False(t, b.shows("#offline"))
	require.Empty(t, b.text("#train-error"))
	b.awaitCurveMoves()
	require.Equal(t, "half typed", evaluate[string](b, "document.activeElement.value"))

	// A hidden tab gives up its stream, and catches up when it is shown.
	b.run(`EventSource.prototype.close = new Proxy(EventSource.prototype.close, {apply: (close, source) => close.call(window.closedStream = source)})`)
	b.run(fmt.Sprintf(setHidden, true))
	b.await("window.closedStream")
	c.submit("jobs", `{"rounds": 0}`)
	b.run(fmt.Sprintf(setHidden, false))
	b.awaitText("#queue-summary", "2 jobs")

	// However the rounds were fetched, the curve has one point for each.
	b.click("#job-cancel")
	b.click("#confirm-yes")
	b.awaitText("#job-state", "cancelled")
	b.await(fmt.Sprintf("%s === %d", curveRounds, evaluate[int](b, `fetch("api/jobs/1").then(r => r.json()).then(job => job.round)`)))
}

func longQueue(chromium context.Context, t *testing.T) {
	c := startCluster(t, "--max-jobs", "1")
	for range 130 {
		c.submit("jobs", "{}")
	}
	b := openTab(chromium, t, c.url()+"#job-125")
	b.awaitText("#queue-summary", "130 jobs")
	require.Equal(t, "#125", b.text("#job-id"))
	require.Equal(t, 100, b.count("#queue li"))
	require.Equal(t, "Show 30 more", b.text("#queue-more"))

	b.tabTo("#queue")
	b.press(kb.ArrowDown)
	b.awaitText("#job-id", "#124")
	b.press(kb.End)
	b.await(`location.hash === "#job-1"`)

	// A new job at the top does not move the rows that are in view.
	const lastRowTop = `Math.round(document.querySelector("#queued-1").getBoundingClientRect().top)`
	top := evaluate[int](b, lastRowTop)
	c.submit("jobs", "{}")
	b.awaitText("#queue-summary", "131 jobs")
	require.InDelta(t, top, evaluate[int](b, lastRowTop), 1)
	b.awaitFocus("#queue")

	b.do(chromedp.SendKeys(chromedp.CSS("#queue-search"), "#12"))
	require.Equal(t, 11, b.count("#queue li"), "12, and 120 to 129")
	b.do(chromedp.SendKeys(chromedp.CSS("#queue-state"), "r"))
	b.awaitText("#queue-empty", "No job matches")
}

func pythonNode(chromium context.Context, t *testing.T) {
	dir := t.TempDir()
	node := gaggletest.NewPythonPair(t, dir, false).Compute("0", "0")
	nodes := filepath.Join(dir, "nodes.txt")
	require.NoError(t, os.WriteFile(nodes, []byte("127.0.0.1,"+node.Port+"\n"), 0o644))
	c := startCluster(t, "--nodes", nodes)
	b := openTab(chromium, t, c.url())
	b.awaitText("#nodes .tag", "Python")
	b.awaitText("#nodes tbody th", node.Address())
}

func lostNode(chromium context.Context, t *testing.T) {
	c := startCluster(t)
	c.join("1", "--id", "mars")
	doomed := c.join("1", "--id", "<b>venus</b>")
	c.submit("jobs", endlessJob)
	b := openTab(chromium, t, c.url())
	b.awaitText("#lanes", "<b>venus</b>")
	b.awaitText("#nodes", "mars")

	doomed.Kill()
	b.awaitText("#job-notice-list", "lost the node <b>venus</b> ("+doomed.Address()+")")
	b.awaitText("#nodes-summary", "1 lost")
	require.Equal(t, "1 node up · 1 lost", strings.TrimSuffix(b.text("#health"), " · 1 refusing"))
	require.Regexp(t, `^1 node `, b.text("#nodes-summary"))
	require.Contains(t, b.text("#node-rows th"), "<b>venus</b> "+doomed.Address())
	require.Regexp(t, `^lost .*\d\d:\d\d`, b.text("#node-rows [data-label=State]"))
	b.snapshot("lost")

	c.join("1", "--id", "<b>venus</b>")
	b.awaitText("#nodes-summary", "2 nodes")
	require.Equal(t, 2, b.count("#node-rows tr"))
}

func delayedNode(chromium context.Context, t *testing.T) {
	c := startCluster(t)
	c.join("1", "--id", "delayed", "--load-delay", "500ms")
	b := openTab(chromium, t, c.url())
	b.awaitText("#nodes", "delayed")
	c.submit("jobs", endlessJob)
	b.await(`parseInt(` + find(`#nodes [data-label="Tasks done"]`) + `.innerText) >= 2`)
	c.join("0", "--id", "prompt")
	b.await(find("#node-rows tr:nth-child(2) .meter > span") + `?.style.width === "100%"`)
	require.Less(t, evaluate[float64](b, `parseFloat(`+find("#node-rows .meter > span")+`.style.width)`), 50.0)
}
