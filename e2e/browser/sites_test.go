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

// startSite offers 200 patients, of whom one in every so many is ill. Their weights are in kilograms times unit.
func (c *cluster) startSite(id string, every int, unit float64) *gaggletest.Process {
	c.t.Helper()
	var rows strings.Builder
	fmt.Fprintf(&rows, "name,age,%s,weight\n", markupLabel)
	for i := range 200 {
		age, state := 20+i*7%45, "well"
		if i%every == 0 {
			age, state = age+35, "ill"
		}
		fmt.Fprintf(&rows, "%s%d,%d,%s,%.1f\n", id, i, age, state, unit*(60+float64(i*13%200)/10))
	}
	require.NoError(c.t, os.WriteFile(filepath.Join(c.dir, id+".csv"), []byte(rows.String()), 0o644))
	return gaggletest.Start(c.t, c.dir, gaggletest.Binary(c.t), "site", "patients="+id+".csv", "visits="+id+".csv",
		"--join", c.coordinator.Address(), "--id", id, "--withhold", "name", "--threads", "1")
}

func (b *tab) retype(selector, text string) {
	b.t.Helper()
	b.run(find(selector) + ".select()")
	b.do(chromedp.SendKeys(chromedp.CSS(selector), kb.Backspace+text+kb.Tab))
}

// The coordinator has no node and no --local, since a job on sites needs neither.
func sites(chromium context.Context, t *testing.T) {
	c := startCluster(t)
	b := openTab(chromium, t, c.url())
	b.awaitText("#connection", "Live")
	b.click("#settings summary")
	for _, absent := range []string{"#sites-card", "#source-sites", "#field-sites"} {
		require.False(t, b.shows(absent), absent)
	}

	north := c.startSite("north", 4, 1)
	south := c.startSite("south", 1, 2.2)
	b.awaitExactText("#health", "2 sites connected")
	require.Equal(t, []string{"north", "south"}, b.texts("#site-rows th bdi"))
	require.Regexp(t, `^north 127\.0\.0\.1:\d+\s+connected since \d\d:\d\d:\d\d\s+no\s`, b.text("#site-rows tr"))
	b.click("#site-rows summary")
	b.awaitText(".site-columns", "weight")
	require.Equal(t, []string{"age", markupLabel, "weight"}, b.texts(".site-columns li"))

	b.click("#source-sites")
	require.Equal(t, []string{"site:patients", "site:visits"}, b.texts("#field-site-table option"))
	require.Equal(t, "north,south", b.value("#field-sites"))
	for _, absent := range []string{"#field-shards", "#field-sheet", "#field-data", "#file-data", "#field-label"} {
		require.False(t, b.shows(absent), absent)
	}
	b.pick("#field-site-column", markupLabel)
	b.awaitText("#site-shares", "north: 200 rows · “ill” 25%, “well” 75%")
	b.awaitText("#site-differences", "other units")
	require.Contains(t, b.text("#site-differences"), "At site south, the class “ill” has 100% of the rows")
	require.Equal(t, []string{"age", markupLabel, "weight"}, b.texts("#column-list .name"))

	b.click(`#site-boxes [value="south"]`)
	b.awaitText("#columns-summary", "200 rows")
	require.Equal(t, "north", b.value("#field-sites"))
	b.click(`#site-boxes [value="north"]`)
	b.click("#submit")
	b.awaitText("#field-sites-problem", "Choose the sites")
	b.retype("#field-sites", "2")
	b.awaitText("#columns-summary", "400 rows")

	south.Kill()
	b.awaitText("#site-rows tr", "away")
	require.Equal(t, "1 site connected · 1 away", b.text("#health"))
	b.awaitExactText("#columns-problem", "A job would wait for 1 more site with the table patients, beside site north")
	b.pick("#field-model", "trees")
	b.retype("#field-rounds", "5")
	b.retype("#field-ensemble", "1")
	b.click("#submit")
	b.awaitExactText("#job-status", "Waiting for 1 more site with the table patients, beside site north")
	b.awaitText("#queued-1", "waiting for sites")
	b.snapshot("sites-waiting")

	south = c.startSite("south", 1, 2.2)
	b.awaitText("#job-state", "finished")
	b.awaitText("#site-differences", "other units")
	require.Equal(t, []string{"north", "south"}, b.texts("#site-score-rows th"))
	trained, measured := b.texts(`#site-score-rows [data-label="Training rows"]`), b.texts(`#site-score-rows [data-label="Validation rows"]`)
	for site := range 2 {
		require.Equal(t, 200.0, number(t, trained[site])+number(t, measured[site]))
	}
	require.Equal(t, "–", b.texts(`#site-score-rows [data-label="AUC"]`)[1], "south has one class")
	require.Regexp(t, `^[1-9][\d.]* KiB$`, b.text(`#site-score-rows [data-label="Sent"]`))
	require.Contains(t, b.texts("#job-parameters div"), "sites\nnorth,south")
	b.awaitText("#importance", "within each site")
	b.awaitText("#timeline-empty", "Job 1 is on sites")
	b.await(curveRounds + " > 0")
	require.ElementsMatch(t, []string{"ill", "well"}, b.trainedLabels())
	b.click("#settings summary")
	b.snapshot("sites")
	b.requireFitsNarrowScreens()

	c.submit("sweeps", `{"parameters": {"data": "site:patients", "sites": "north,south", "label": 2, "model": "trees", "ensemble": 1},
		"ranges": {"depth": "1/2"}, "grid": true, "max_rounds": 2}`)
	b.click("#queued-2")
	b.awaitText("#job-id", "#2")
	b.awaitText("#job-state", "finished")
	b.awaitExactText("#trials-summary", "2 trials")
	require.Equal(t, []string{"north", "south"}, b.texts("#site-score-rows th"))
	b.snapshot("sites-sweep")

	// A restarted coordinator knows no site, and the form keeps what was chosen.
	b.expectComplaint("net::ERR_")
	north.Kill()
	south.Kill()
	c.coordinator.Kill()
	c.restart()
	b.await("!" + find("#sites-card") + ".checkVisibility()")
	b.awaitText("#columns-problem", "A job would wait for 2 sites")
	require.Equal(t, []string{"site:patients", "2", markupLabel}, []string{b.value("#field-site-table"), b.value("#field-sites"), b.value("#field-site-column")})

	b.do(chromedp.Navigate(c.url() + "api/jobs/1/report"))
	b.awaitText(".sites", "south")
	require.Contains(t, b.text("body"), "binned sums")
	b.snapshot("sites-report")
}
