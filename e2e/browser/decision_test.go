package browser

import (
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/model"
)

// Text that a careless page would run, a careless list would cut, or a spreadsheet would evaluate.
const (
	usefulColumn = `<img src=x onerror=alert(1)>"age", --label`
	leakedColumn = `</li><script>alert(2)</script>, "leak"=1`
	markupClass  = `=1+1<svg onload=alert(3)>`
	markupValue  = `</style><b>plus</b>`
)

// churn is decided by one column, and given away by another.
func churn(t *testing.T, rows int) string {
	var table strings.Builder
	records := [][]string{{"id", usefulColumn, "zip", "plan", leakedColumn, markupLabel}}
	for i := range rows {
		age, class := 18+i*37%60, "stayed"
		if age+i%7 > 55 {
			class = markupClass
		}
		records = append(records, []string{
			fmt.Sprint("c", i), fmt.Sprint(age), fmt.Sprint(10000 + i*7%5), []string{"basic", markupValue, ""}[i*11%13%3], fmt.Sprint(len(class)), class,
		})
	}
	require.NoError(t, csv.NewWriter(&table).WriteAll(records))
	return table.String()
}

func (b *tab) awaitColumns(summary string) {
	b.t.Helper()
	b.awaitText("#columns:not([aria-busy]) #columns-summary", summary)
}

// requireNoFlags looks at what the page says in its own words, which a user's text may contradict.
func (b *tab) requireNoFlags(selector string) {
	b.t.Helper()
	require.NotRegexp(b.t, `--[a-z]`, strings.ReplaceAll(b.text(selector), usefulColumn, ""))
}

func fromATableToADecision(chromium context.Context, t *testing.T) {
	c := startCluster(t, "--local", "--threads", "1")
	b := openTab(chromium, t, c.url())
	b.awaitText("#health", "Training locally")
	b.chooseFile(markupFile, churn(t, 400))
	b.awaitColumns("4 of 6 used · 400 rows")
	column := func(position int) string { return fmt.Sprintf("#column-list li:nth-child(%d) ", position) }
	require.Equal(t, []string{"id", usefulColumn, "zip", "plan", leakedColumn, markupLabel}, b.texts("#column-list .name"))
	require.Contains(t, b.text(column(1)+".use"), "Left out: ")
	require.Equal(t, "18 to 77", b.text(column(2)+".hint"))
	require.Equal(t, "2 values: basic 39%, "+markupValue+" 31% · 31% missing", b.text(column(4)+".hint"))
	require.Equal(t, "To be predicted, as a class", b.text(column(6)+".use"))
	require.Contains(t, b.text("#column-notes"), "“Column to predict” chooses another")

	// A type that cannot be is explained, and can be undone.
	b.pick(column(4)+"select", "number")
	b.awaitText("#columns-problem", "Training would stop")
	b.requireNoFlags("#train")
	b.pick(column(4)+"select", "")
	b.pick(column(3)+"select", "category")
	b.awaitText(column(3)+".hint", "5 values")
	b.click(column(5) + "input")
	b.awaitColumns("3 of 6 used")
	require.Empty(t, b.text("#columns-problem"))
	require.Equal(t, "auto", b.value("#field-model"))

	b.train("1")
	b.awaitText("#job-subject", "Predicts "+markupLabel+", a class · ")
	require.Regexp(t, `3\d\d training rows · \d\d validation rows$`, b.text("#job-subject"))
	require.ElementsMatch(t, []string{usefulColumn, "zip", "plan"}, b.texts("#importance-list bdi"))
	require.Equal(t, usefulColumn, b.text("#importance-list bdi"))
	trained, err := model.Load(b.download("#job-download"))
	require.NoError(t, err)
	require.NotContains(t, trained.Columns(), leakedColumn)

	report := openTab(chromium, t, evaluate[string](b, find("#job-report")+".href"))
	for _, text := range []string{markupFile, usefulColumn, markupLabel, markupClass} {
		require.Contains(t, report.text("body"), text)
	}
	require.Zero(t, report.count("script, img, [onload], [onerror]"))
	require.Equal(t, 1, evaluate[int](report, "document.styleSheets.length"), "the policy lets the report have its style")
	report.snapshot("report")
	_, err = chromedp.Call(b.ctx, page.BringToFront, cdp.Empty{})
	require.NoError(t, err)

	// A bad row is named. The file is mended under its name, and has a value that training never saw.
	b.expectComplaint("status of 400")
	rows := b.newFile("#predict-file", "new.csv")
	rows.save(strings.Replace(churn(t, 3), "c1,55", "c1,old", 1))
	rows.choose()
	b.click("#predict-submit")
	b.awaitText("#predict-error", "new.csv, line 3, column 2")
	rows.save(strings.Replace(churn(t, 3), "c1,55,10002,", "@c1,75,10002,<b>gold</b>", 1))
	b.click("#predict-options summary")
	b.click("#predict-probabilities")
	b.do(chromedp.SendKeys(chromedp.CSS("#predict-keep"), "id"+kb.Enter))
	b.awaitText("#predict-summary", "3 rows of new.csv")
	b.awaitText("#predict-notes", "“<b>gold</b>”")
	content, err := os.ReadFile(b.download("#predict-download"))
	require.NoError(t, err)
	require.Regexp(t, `^id,prediction,confidence,'=1\+1<svg.*,stayed\nc0,stayed,.*\n'@c1,'=1\+1<svg.*\nc2,stayed,.*\n$`, string(content))

	b.requireNoFlags("#job")
	require.Zero(t, b.count("main :is(script, img, svg, b, style)"))
	b.snapshot("decision")
	b.requireFitsNarrowScreens()

	// Another file keeps the choices for the columns that it has.
	b.chooseFile("next.csv", strings.ReplaceAll(churn(t, 300), "zip", "area"))
	b.awaitColumns("3 of 6 used · 300 rows")
	require.Empty(t, b.value("#field-type"))

	for message, want := range map[string]string{
		"--label chooses another column":                                       "“Column to predict” chooses another column",
		"if it is, give --label price":                                         "if it is, set “Column to predict” to price",
		"give --task regression --label 3":                                     "set “Task” to regression and set “Column to predict” to column 3",
		"--task classification takes its values as classes":                    "“Task” = classification takes its values as classes",
		"leave it out with --ignore id; --type 4=number keeps it":              "leave it out with “Ignore”; the “Type” number keeps it",
		"name it with --missing or give --type 3=category":                     "name it with “Missing” or set the “Type” of column 3 to category",
		"--eta 1e-05 is likely too low; check --label, or try another --model": "“Eta” = 1e-05 is likely too low; check “Column to predict”, or try another “Model”",
		`“a --label” in my--label.csv has no "x --eta"; raise --max-weights`:   `“a --label” in my--label.csv has no "x --eta"; raise --max-weights`,
	} {
		require.Equal(t, want, evaluate[string](b, `import("./js/wording.js").then(wording => wording.reworded(`+quoted(message)+`))`))
	}
}
