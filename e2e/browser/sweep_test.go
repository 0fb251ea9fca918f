package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func sweep(chromium context.Context, t *testing.T) {
	c := startCluster(t, "--local", "--threads", "1")
	c.submit("sweeps", `{"parameters": {"epochs": 1}, "ranges": {"eta": "1e-4..1e-1", "hidden": "8/16"}, "min_rounds": 1, "max_rounds": 9, "factor": 3}`)
	b := openTab(chromium, t, c.url())
	b.awaitText("#job-state", "finished")

	// Hyperband from 1 to 9 rounds starts 9, 5 and 3 trials.
	b.awaitExactText("#trials-summary", "17 trials")
	b.awaitText("#trial-rows tr", "(best)")
	require.Equal(t, []string{"Trial", "Eta", "Hidden", "Error", "At round", "Rounds", "Bracket", "State"}, b.texts("#trial-columns th"))
	b.click("#trials-more")
	require.Equal(t, 17, b.count("#trial-rows tr"))
	require.Equal(t, 2, b.count(".scatter .best"))

	// A classic trial counts at its best round, which need not be its last.
	const measured = `fetch("api/jobs/1").then(r => r.json()).then(job => job.detail.trials.filter(t => t.error && t.best_round < t.rounds)
		.map(t => [t.id, (100 * t.error).toFixed(2), t.best_round, t.rounds].map(String)))`
	early := evaluate[[][]string](b, measured)
	require.NotEmpty(t, early)
	for _, trial := range early {
		require.Regexp(t, fmt.Sprintf(`Trial %s\D.*\t%s%%\t%s\t%s\t`, trial[0], trial[1], trial[2], trial[3]), b.text("#trial-rows"))
		require.NotZero(t, b.count(fmt.Sprintf(`.dot[title^="Trial %s:"][title$="at round %s of %s"]`, trial[0], trial[2], trial[3])))
	}

	trials, err := os.ReadFile(b.download("#trials-download"))
	require.NoError(t, err)
	require.Equal(t, 1+17, strings.Count(string(trials), "\n"))
	b.requireFitsNarrowScreens()
}

func cancelledSweep(chromium context.Context, t *testing.T) {
	c := startCluster(t)
	c.join("1")
	c.submit("sweeps", `{"parameters": {"epochs": 1}, "min_rounds": 9000, "max_rounds": 27000, "ranges": {"eta": "1e-5..1e-3"}}`)
	b := openTab(chromium, t, c.url())
	b.awaitText("#trials-summary", "running")
	b.click("#job-cancel")
	b.click("#confirm-yes")
	b.awaitText("#job-state", "cancelled")
	b.await(`!/running|pending/.test(` + find("#trials") + `.innerText)`)
}

// overprinted lists the texts of the trials that lie over another, or that break in mid-word.
const overprinted = `(() => {
	const walker = document.createTreeWalker(document.querySelector("#trials"), NodeFilter.SHOW_TEXT), words = [], faults = [];
	while (walker.nextNode()) {
		const node = walker.currentNode;
		if (!node.parentElement.checkVisibility({visibilityProperty: true})) continue;
		for (const word of node.data.matchAll(/\S+/g)) {
			const range = new Range();
			range.setStart(node, word.index);
			range.setEnd(node, word.index + word[0].length);
			if (range.getClientRects().length > 1) faults.push(word[0] + " is broken");
			const box = range.getBoundingClientRect();
			for (const [other, b] of words) {
				if (box.left < b.right - 1 && b.left < box.right - 1 && box.top < b.bottom - 1 && b.top < box.bottom - 1) faults.push(word[0] + " is over " + other);
			}
			words.push([word[0], box]);
		}
	}
	return faults;
})()`

func wideSweep(chromium context.Context, t *testing.T) {
	c := startCluster(t, "--local", "--threads", "1")
	require.NoError(t, os.WriteFile(filepath.Join(c.dir, "sides.csv"), []byte(sides()), 0o644))
	c.submit("sweeps", `{"parameters": {"data": "sides.csv", "label": "2"}, "min_rounds": 1, "max_rounds": 9, "ranges": {
		"eta": "0.001..1", "hidden": "16,16,16/24,16,16/32,16,16/32,24,16/32,32,16/32,32,32", "weight_decay": "1e-5..1e-3",
		"momentum": "0.5..0.95", "smoothing": "0.00001/0.0001/0.001/0.01/0.1/0.2", "noise": "0..0.3", "batch": "16/32"}}`)
	b := openTab(chromium, t, c.url())
	b.awaitText("#job-state", "finished")
	b.awaitExactText("#trials-summary", "17 trials")
	b.snapshot("sweep")
	for _, width := range []int64{1280, 1024, 375} {
		b.resize(width, 800)
		require.Empty(t, evaluate[[]string](b, overprinted), "at %d px", width)
	}
	b.requireFitsNarrowScreens()
}
