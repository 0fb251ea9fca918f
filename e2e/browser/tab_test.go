package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// startChromium returns the context from which tabs are opened.
func startChromium(t *testing.T) context.Context {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		gaggletest.Lacking(t, "chromium on the PATH")
	}
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1300, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopAllocator)
	chromium, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	require.NoError(t, chromedp.Do(chromium))
	return chromium
}

// A tab has the dashboard open. Whatever the page writes to the console as a warning or
// an error fails the test: exceptions, failed requests, and breaches of the content policy.
type tab struct {
	t   *testing.T
	ctx context.Context
	// expected matches the complaints that the test provokes.
	expected []string
}

func openTab(chromium context.Context, t *testing.T, url string) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(chromium)
	t.Cleanup(closeTab)
	ctx, cancel := context.WithTimeout(ctx, gaggletest.Patience)
	t.Cleanup(cancel)
	b := &tab{t: t, ctx: ctx}

	messages := chromedp.Console(ctx)
	t.Cleanup(func() {
		const end = "the test is over"
		b.run(fmt.Sprintf("console.log(%q)", end))
		for message, err := range messages {
			require.NoError(t, err)
			if message.Text == end {
				break
			}
			complaint := message.Text + " " + message.URL
			expected := slices.ContainsFunc(b.expected, func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(complaint) })
			if message.Type != "debug" && !expected {
				assert.Fail(t, "the page wrote to the console", "%v (%s)", message, message.URL)
			}
		}
		if t.Failed() {
			t.Logf("the page says:\n%s", b.text("body"))
		}
	})
	b.do(chromedp.Navigate(url))
	return b
}

// deletedCurve comes of a job that is deleted while the page is asking for its curve.
const deletedCurve = `status of 404 .*/api/jobs/\d+\?errors_from=`

func (b *tab) expectComplaint(pattern string) { b.expected = append(b.expected, pattern) }

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b *tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	require.NoError(b.t, err, expression)
	return value
}

func (b *tab) run(statements string) {
	b.t.Helper()
	evaluate[bool](b, statements+"; true")
}

// await waits until a JavaScript expression is true. It gives up before the tab's own
// time is over, so that a failure can still show the page.
func (b *tab) await(condition string) {
	b.t.Helper()
	_, err := chromedp.Run(b.ctx, chromedp.Poll[bool]("Boolean("+condition+")",
		chromedp.WithPollingInterval(25*time.Millisecond), chromedp.WithPollingTimeout(gaggletest.Patience/2)))
	require.NoError(b.t, err, condition)
}

// quoted spells text as a JavaScript string.
func quoted(text string) string {
	encoded, _ := json.Marshal(text) // A string always encodes.
	return string(encoded)
}

// find is the JavaScript for the first element that a CSS selector matches.
func find(selector string) string { return "document.querySelector(" + quoted(selector) + ")" }

// awaitText waits until the element is on show and its text includes the given one.
func (b *tab) awaitText(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("%s?.checkVisibility() && %[1]s.innerText.includes(%s)", find(selector), quoted(text)))
}

// awaitExactText waits for the element to be on show too, since a hidden one keeps its last text.
func (b *tab) awaitExactText(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("%s?.checkVisibility() && %[1]s.innerText === %s", find(selector), quoted(text)))
}

func (b *tab) awaitFocus(selector string) {
	b.t.Helper()
	b.await("document.activeElement === " + find(selector))
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, find(selector)+".innerText")
}

func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, "[...document.querySelectorAll("+quoted(selector)+")].map(e => e.innerText)")
}

// centre scrolls to an element, and gives its middle in the window.
func (b *tab) centre(selector string) (x, y float64) {
	b.t.Helper()
	b.run(find(selector) + `.scrollIntoView({block: "center"})`)
	point := evaluate[[]float64](b, "(box => [box.x + box.width / 2, box.y + box.height / 2])("+find(selector)+".getBoundingClientRect())")
	return point[0], point[1]
}

func (b *tab) shows(selector string) bool {
	b.t.Helper()
	return evaluate[bool](b, find(selector)+".checkVisibility()")
}

func (b *tab) count(selector string) int {
	b.t.Helper()
	return evaluate[int](b, "document.querySelectorAll("+quoted(selector)+").length")
}

// click does its own waiting, since chromedp's would use up the tab's time and hide what the page says.
func (b *tab) click(selector string) {
	b.t.Helper()
	b.await(find(selector) + "?.checkVisibility()")
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// tabTo presses Tab until the element has the focus, and checks that this can be seen.
func (b *tab) tabTo(selector string) {
	b.t.Helper()
	for presses := 0; !evaluate[bool](b, "document.activeElement.matches("+quoted(selector)+")"); presses++ {
		require.Less(b.t, presses, 60, "Tab does not reach %s", selector)
		b.press(kb.Tab)
	}
	const outlined = `[document.activeElement, document.activeElement.parentElement].some(e => getComputedStyle(e).outlineStyle !== "none")`
	require.True(b.t, evaluate[bool](b, outlined), "the focus on %s does not show", selector)
}

// download clicks a link and returns the path of the file that it saved.
func (b *tab) download(selector string) string {
	b.t.Helper()
	dir := b.t.TempDir()
	progress := chromedp.Events(b.ctx, cdpbrowser.DownloadProgress)
	_, err := chromedp.Call(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllowAndName, DownloadPath: dir, EventsEnabled: new(true),
	})
	require.NoError(b.t, err)
	b.click(selector)
	for event, err := range progress {
		require.NoError(b.t, err)
		if event.State != cdpbrowser.DownloadProgressStateInProgress {
			require.Equal(b.t, cdpbrowser.DownloadProgressStateCompleted, event.State)
			return filepath.Join(dir, event.GUID)
		}
	}
	require.FailNow(b.t, "the download did not end")
	return ""
}

// resize returns when the page has adapted.
func (b *tab) resize(width, height int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, height))
	b.await(fmt.Sprintf("innerWidth === %d", width))
	evaluate[float64](b, "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
	b.await(fmt.Sprintf("!%[1]s?.checkVisibility() || %[1]s.clientWidth === %s.clientWidth", find("#curve canvas"), find("#curve")))
}

// snapshot saves pictures for a person to judge, if GAGGLE_SCREENSHOTS names a folder.
func (b *tab) snapshot(name string) {
	b.t.Helper()
	dir := os.Getenv("GAGGLE_SCREENSHOTS")
	if dir == "" {
		return
	}
	for _, width := range []int64{375, 1280} {
		b.resize(width, 900)
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		require.NoError(b.t, err)
		require.NoError(b.t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d.png", name, width)), picture, 0o644))
	}
}

// requireFitsNarrowScreens checks that nothing makes the page scroll sideways.
func (b *tab) requireFitsNarrowScreens() {
	b.t.Helper()
	for _, width := range []int64{375, 320} {
		b.resize(width, 700)
		require.Zero(b.t, evaluate[int](b, "document.documentElement.scrollWidth - document.documentElement.clientWidth"), "at %d px", width)
	}
	b.do(chromedp.EmulateViewport(1300, 900))
}
