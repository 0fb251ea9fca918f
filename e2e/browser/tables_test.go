package browser

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

type house struct {
	Area  float64 `parquet:"area"`
	Price float64 `parquet:"price"`
	Rooms int64   `parquet:"rooms"`
}

func houses() (all []house) {
	for i := range 500 {
		area, rooms := 40+float64(i*37%160)+float64(i%4)/4, int64(1+i*7%5)
		all = append(all, house{area, 2000.5*area + 15000*float64(rooms) + float64(i*7919%20000), rooms})
	}
	return all
}

func housesCSV() string {
	var table strings.Builder
	table.WriteString("area,price,rooms\n")
	for _, h := range houses() {
		fmt.Fprintf(&table, "%v,%v,%d\n", h.Area, h.Price, h.Rooms)
	}
	return table.String()
}

func number(t *testing.T, shown string) float64 {
	t.Helper()
	value, err := strconv.ParseFloat(strings.ReplaceAll(shown, ",", ""), 64)
	require.NoError(t, err)
	return value
}

// openSettings asks for a small mlp, which trains at once.
func (b *tab) openSettings() {
	b.t.Helper()
	b.click("#settings summary")
	b.pick("#field-model", "mlp")
	b.do(chromedp.SendKeys(chromedp.CSS("#field-rounds"), "12"), chromedp.SendKeys(chromedp.CSS("#field-hidden"), "16"))
}

func regression(chromium context.Context, t *testing.T) {
	c := startCluster(t, "--local", "--threads", "1")
	c.submit("jobs", `{"rounds": 1, "epochs": 1}`)
	b := openTab(chromium, t, c.url()+"#job-1&keep=1")
	b.awaitText("#scores", "commonest class")
	require.Equal(t, []string{"Error", "Log loss"}, b.texts("#score-rows th"))
	require.Equal(t, "auto", b.value("#field-model"), "the form starts on it for a table")

	b.chooseFile("houses.csv", housesCSV())
	b.awaitText("#field-column", "price")
	b.pick("#field-column", "price")
	b.openSettings()
	b.train("2")
	b.await(curveRounds + " === 12")
	require.Equal(t, "Validation RMSE", b.text("#job-figures dt"))
	require.Equal(t, []string{"RMSE", "MAE", "R²"}, b.texts("#score-rows th"))
	rmse := b.texts("#score-rows tr:first-child td")
	require.Greater(t, number(t, rmse[0]), 1000.0)
	require.Less(t, number(t, rmse[0]), number(t, rmse[1])/2, "the model against the baseline")
	require.Equal(t, rmse[0], b.text("#job-figures dd"))
	require.Equal(t, "RMSE "+rmse[0], b.text("#queued-2 .number"))
	require.Contains(t, b.text("#scores-note"), "100 validation rows, after learning from 400 training rows")
	b.awaitText("#curve-note", "not RMSEs are left out: #1")
	require.Equal(t, []string{"Round", "Validation RMSE"}, b.texts("#curve .u-label"))
	require.NotRegexp(t, `(?i)\d%|error`, b.text("#job-figures")+b.text("#curves")+b.text("#score-rows"))
	b.snapshot("regression")
	b.requireFitsNarrowScreens()

	// The axis is drawn on a canvas, so its labels are caught on their way there.
	b.run(`window.ticks = []; CanvasRenderingContext2D.prototype.fillText = text => ticks.push(text)`)
	for range 2 {
		b.run("ticks.length = 0")
		b.click("#curve-log")
		b.await(`ticks.some(tick => /^\d+,000$/.test(tick))`)
		require.NotContains(t, evaluate[string](b, "ticks.join()"), "%")
	}

	b.do(chromedp.SendKeys(chromedp.CSS("#field-holdout"), "0"))
	b.train("3")
	require.Equal(t, "Training RMSE", b.text("#job-figures dt"))
	require.Contains(t, b.text("#scores-note"), "No rows were held out")

	require.NoError(t, os.WriteFile(filepath.Join(c.dir, "houses.csv"), []byte(housesCSV()), 0o644))
	for metric, title := range map[string]string{"": "RMSE", "r2": "R²"} {
		id := c.submit("sweeps", `{"parameters": {"data": "houses.csv", "label": "price", "hidden": 8}, "ranges": {"eta": "0.0001/0.003/0.1"},
			"grid": true, "max_rounds": 3, "metric": "`+metric+`"}`)
		b.click("#queued-" + id)
		b.awaitText("#job-figures dt", "Validation "+title)
		b.awaitExactText("#trials-summary", "3 trials")
		scores := b.texts(`#trial-rows [data-label="` + title + `"]`)
		require.Len(t, scores, 3)
		require.Equal(t, metric == "r2", number(t, scores[1]) > number(t, scores[2]), "the better trial comes first")
		require.NotRegexp(t, `(?i)%|error`, b.text("#trials"))
		require.Contains(t, b.text("#queued-"+id), title)
		require.Contains(t, b.text("#job-parameters"), "grid")
		b.snapshot("sweep-" + metric)
	}
}

func parquetAndWorkbooks(chromium context.Context, t *testing.T) {
	c := startCluster(t, "--local", "--threads", "1")
	b := openTab(chromium, t, c.url())
	b.expectComplaint("status of 400")
	b.awaitText("#connection", "Live")
	b.openSettings()

	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, houses()))
	b.chooseFile("houses.parquet", file.String())
	b.awaitText("#field-column", "price")
	require.False(t, b.shows("#field-sheet"))
	b.pick("#field-column", "price")
	b.train("1")
	rmse := b.text("#job-figures dd")

	book := excelize.NewFile()
	_, err := book.NewSheet("Houses")
	require.NoError(t, err)
	require.NoError(t, book.SetSheetRow("Sheet1", "A1", &[]string{"author", "year"}))
	require.NoError(t, book.SetSheetRow("Sheet1", "A2", &[]int{1, 2026}))
	require.NoError(t, book.SetSheetRow("Houses", "A1", &[]string{"area", "price", "rooms"}))
	for i, h := range houses() {
		require.NoError(t, book.SetSheetRow("Houses", fmt.Sprint("A", i+2), &[]float64{h.Area, h.Price, float64(h.Rooms)}))
	}
	file.Reset()
	require.NoError(t, book.Write(&file))
	b.chooseFile("houses.xlsx", file.String())
	b.awaitText("#field-column", "author")
	b.do(chromedp.SendKeys(chromedp.CSS("#field-sheet"), "Housez"+kb.Tab))
	b.awaitText("#field-sheet-problem", "Housez")
	b.snapshot("workbook")
	b.do(chromedp.Focus(chromedp.CSS("#field-sheet")))
	b.press(kb.End + kb.Backspace + "s" + kb.Tab)
	b.awaitText("#field-column", "rooms")
	require.Equal(t, []string{"Let gaggle find it", "area", "price", "rooms"}, b.texts("#field-column option"))
	b.train("2")
	require.Equal(t, rmse, b.text("#job-figures dd"), "one table gives one model")
}

func columnSettings(chromium context.Context, t *testing.T) {
	c := startCluster(t, "--local", "--threads", "1")
	b := openTab(chromium, t, c.url())
	b.awaitText("#connection", "Live")
	b.openSettings()

	// In Windows-1250, the byte E8 is č.
	b.chooseFile("houses.csv", strings.Replace(housesCSV(), "price", "\xe8ena", 1))
	b.awaitText("#field-column", "èena")
	settings := map[string]string{"encoding": "windows-1250", "ignore": "area", "type": "rooms=category", "missing": "5,unknown"}
	for name, value := range settings {
		b.do(chromedp.SendKeys(chromedp.CSS("#field-"+name), value+kb.Tab))
	}
	b.awaitText("#field-column", "čena")
	b.pick("#field-column", "čena")
	b.pick("#field-task", "regression")
	b.train("1")
	for name, value := range settings {
		require.Contains(t, b.texts("#job-parameters div"), name+"\n"+value)
	}
	require.Less(t, number(t, b.text("#score-rows tr:last-child td")), 0.5, "without the area, R² is low")
}
