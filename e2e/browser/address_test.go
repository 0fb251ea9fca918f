package browser

import (
	"context"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

func linksAndBack(chromium context.Context, t *testing.T) {
	c := startCluster(t, "--local", "--threads", "1")
	for _, settings := range []string{`"eta": 0.0002`, `"eta": 0.0003`, `"eta": 0.0003, "hidden": 8`} {
		c.submit("jobs", `{"rounds": 3, "epochs": 1, `+settings+`}`)
	}
	b := openTab(chromium, t, c.url()+"#job-7")
	b.awaitText("#job-gone", "There is no job 7")
	require.False(t, b.shows("#job") || b.shows("#welcome"))
	require.Equal(t, "#job-7", evaluate[string](b, "location.hash"))
	b.await(`document.querySelectorAll("#queue [data-state=finished]").length === 3`)

	for _, id := range []string{"1", "2"} {
		b.click("#queued-" + id)
		b.click("#curve-keep")
	}
	b.click("#queued-3")
	require.Equal(t, "#job-3&keep=1,2", evaluate[string](b, "location.hash"))

	b.reloadedBy(func() { b.run("location.reload()") })
	b.await(`[...document.querySelectorAll("#curve .u-value")].filter(e => e.innerText.endsWith("%")).length === 3`)
	require.Equal(t, []string{"Round", "#1 eta 0.0002 · hidden 20", "#2 eta 0.0003 · hidden 20", "#3 eta 0.0003 · hidden 8"}, b.texts("#curve .u-label"))
	b.snapshot("kept")

	for _, step := range [][2]string{{"back", "#2"}, {"back", "#1"}, {"forward", "#2"}} {
		b.run("history." + step[0] + "()")
		b.awaitText("#job-id", step[1])
	}

	// Somebody else deletes the job on show. No other takes its place, then or by a link.
	b.expectComplaint(deletedCurve)
	evaluate[bool](b, `fetch("api/jobs/2", {method: "DELETE"}).then(r => r.ok)`)
	b.awaitText("#job-gone", "There is no job 2")
	require.Equal(t, "#job-2&keep=1", evaluate[string](b, "location.hash"))
	b.run(`location.hash = "#job-3"`)
	b.awaitText("#job-id", "#3")
	b.run(`location.hash = "#job-2"`)
	b.awaitText("#job-gone", "There is no job 2")
}

func onAPhone(chromium context.Context, t *testing.T) {
	c := startCluster(t, "--max-jobs", "1")
	c.join("1")
	for range 6 {
		c.submit("jobs", endlessJob)
	}
	b := openTab(chromium, t, "about:blank")
	b.do(chromedp.EmulateViewport(375, 600, chromedp.EmulateMobile, chromedp.EmulateTouch), chromedp.Navigate(c.url()+"#job-1"))
	b.awaitText("#job-id", "#1")
	require.True(t, evaluate[bool](b, `(box => box.top > 0 && box.bottom < innerHeight)(`+find("#job-figures")+`.getBoundingClientRect())`))

	// The bars are held while the finger is aimed at one.
	b.await(find(".task"))
	b.run(find("#timeline-pause") + ".checked = true")
	x, y := b.centre(".task")
	scrolled := evaluate[string](b, "String(scrollY)")
	for _, touch := range []input.DispatchTouchEventParams{
		{Type: input.DispatchTouchEventTypeTouchStart, TouchPoints: []*input.TouchPoint{{X: x, Y: y}}},
		{Type: input.DispatchTouchEventTypeTouchMove, TouchPoints: []*input.TouchPoint{{X: x, Y: y + 50}}},
		{Type: input.DispatchTouchEventTypeTouchMove, TouchPoints: []*input.TouchPoint{{X: x, Y: y + 100}}},
		{Type: input.DispatchTouchEventTypeTouchEnd, TouchPoints: []*input.TouchPoint{}},
	} {
		_, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, touch)
		require.NoError(t, err)
	}
	b.await("scrollY !== " + scrolled)
	require.Zero(t, b.count(".inspected"))
	b.run("window.swiped = " + find(".task") + "; " + find("#timeline-pause") + ".checked = false")
	b.await("!swiped.isConnected")
}
