package browser

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/model"
)

// A savedFile is one that the user edits while the page is open.
type savedFile struct {
	b           *tab
	field, path string
	saved       time.Time
}

func (b *tab) newFile(field, name string) *savedFile {
	return &savedFile{b, field, filepath.Join(b.t.TempDir(), name), time.Now().Add(-time.Hour)}
}

// save lets a minute pass between two versions, since Chromium overlooks a change within a second.
func (f *savedFile) save(content string) {
	f.b.t.Helper()
	require.NoError(f.b.t, os.WriteFile(f.path, []byte(content), 0o644))
	f.saved = f.saved.Add(time.Minute)
	require.NoError(f.b.t, os.Chtimes(f.path, f.saved, f.saved))
}

func (f *savedFile) choose() {
	f.b.t.Helper()
	f.b.do(chromedp.SetUploadFiles(chromedp.CSS(f.field), []string{f.path}))
}

// pick chooses an option of a select by its value.
func (b *tab) pick(selector, value string) {
	b.t.Helper()
	b.run(`{ const s = ` + find(selector) + `; s.value = ` + quoted(value) + `; s.dispatchEvent(new Event("input", {bubbles: true})) }`)
	require.Equal(b.t, value, b.value(selector))
}

func (b *tab) value(selector string) string {
	b.t.Helper()
	return evaluate[string](b, find(selector)+".value")
}

// train presses Train, and waits until the job that it should make has finished.
func (b *tab) train(id string) {
	b.t.Helper()
	b.click("#submit")
	b.awaitText("#job-id", "#"+id)
	b.awaitText("#job-state", "finished")
}

func (b *tab) trainedLabels() []string {
	b.t.Helper()
	trained, err := model.Load(b.download("#job-download"))
	require.NoError(b.t, err)
	return trained.Labels()
}

func mendedFiles(chromium context.Context, t *testing.T) {
	c := startCluster(t, "--local", "--threads", "1")
	b := openTab(chromium, t, c.url())
	b.expectComplaint("status of 400|ERR_FILE_NOT_FOUND")
	b.awaitText("#connection", "Live")
	b.openSettings()
	named := func(left string) string { return strings.ReplaceAll(sides(), "left", left) }

	table := b.newFile("#file-data", "sides.csv")
	table.save("")
	table.choose()
	b.awaitText("#file-data-problem", "cannot be read as a table")
	table.save(sides())
	table.choose()
	b.awaitText("#file-data-hint", "3 columns")
	require.False(t, b.shows("#file-data-problem"))
	b.pick("#field-column", markupLabel)

	// An upload fails, and the file is mended, but not chosen again. The label is still the chosen one.
	table.save("")
	table.choose()
	b.awaitText("#file-data-problem", "cannot be read as a table")
	table.save(named("port"))
	b.train("1")
	require.Equal(t, []string{"port", "right"}, b.trainedLabels())

	// A good file changes, and keeps its size.
	table.save(named("west"))
	b.train("2")
	require.Equal(t, []string{"right", "west"}, b.trainedLabels())

	// The validation file has its sides the wrong way round, and is mended and spoilt again in both ways.
	swapped := strings.NewReplacer("west", "right", "right", "west").Replace(named("west"))
	validation := b.newFile("#file-validate", "check.csv")
	validation.save(swapped)
	validation.choose()
	b.awaitText("#file-validate-hint", "3 columns")
	validation.save(named("west"))
	b.train("3")
	require.Equal(t, "0.00%", b.text("#job-figures dd"))
	validation.save("")
	validation.choose()
	b.awaitText("#file-validate-problem", "cannot be read as a table")
	validation.save(swapped)
	validation.choose()
	b.awaitText("#file-validate-hint", "3 columns")
	b.train("4")
	require.Equal(t, "100.00%", b.text("#job-figures dd"))

	// A file without the chosen column does not fall back on another.
	table.save(strings.Replace(sides(), markupLabel, "hand", 1))
	b.click("#submit")
	b.awaitText("#field-column-problem", "has no column “"+markupLabel)
	b.awaitFocus("#field-column")

	require.NoError(t, os.Remove(table.path))
	b.click("#submit")
	b.awaitText("#file-data-problem", "choose it again")
	require.Equal(t, 4, b.count("#queue li"))
}

func doubleClick(chromium context.Context, t *testing.T) {
	c := startCluster(t)
	b := openTab(chromium, t, c.url())
	b.awaitText("#connection", "Live")
	b.click("[value=letters]")
	idle := "!" + find("#submit") + ".ariaDisabled"

	// The second click comes after the answer to the first, as a person's does.
	b.click("#submit")
	b.awaitText("#job-id", "#1")
	b.await(idle)
	x, y := b.centre("#submit")
	b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	b.awaitFocus("#submit")
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{
		Type: input.DispatchKeyEventTypeKeyDown, Key: "Enter", Text: "\r", AutoRepeat: new(true),
	})
	require.NoError(t, err)
	b.await(idle)
	require.Equal(t, "#1", b.text("#job-id"))

	b.press(kb.Enter)
	b.awaitText("#queue-summary", "2 jobs")
	require.Equal(t, "3", c.submit("jobs", "{}"), "a deliberate press makes one more job")
}
