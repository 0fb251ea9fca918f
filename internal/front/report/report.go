// Package report writes a model's findings as one page of HTML, which has no script and needs no network.
// The user's text enters it only through html/template.
package report

import (
	"embed"
	"html/template"
	"io"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/internal/learn/explain"
	"github.com/gaggle/gaggle/internal/learn/metric"
)

//go:embed *.html report.css
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"count": count, "number": number, "percent": percent, "name": name, "sentence": sentence,
	}).ParseFS(files, "*"))
})

// A page is what the template shows.
type page struct {
	*explain.Findings
	// Data names the rows that the model was measured on, and Label the column that it predicts.
	Data, Label string
	Summary     summary
	Ranking     ranking
	Moves       []effect
	// One of these two is nil.
	OfClasses *classes
	OfNumbers *numbers
	Learning  *chart
	Facts     []fact
}

// Write gives the same bytes for the same findings. data names the rows' source for the reader.
func Write(w io.Writer, f *explain.Findings, data string) error {
	schema := f.Model.Schema
	p := page{
		Findings: f, Data: console.Printable(data), Label: table.Title(&table.Column{Name: schema.Label, Position: schema.LabelPosition}),
		Summary: summarise(f), Ranking: rank(f), Moves: effects(f), Learning: learningCurve(f), Facts: facts(f),
	}
	if f.Model.IsRegression() {
		p.OfNumbers = describeNumbers(f)
	} else {
		p.OfClasses = describeClasses(f)
	}
	return templates().ExecuteTemplate(w, "page.html", p)
}

// learningCurve is nil for a model that does not keep one.
func learningCurve(f *explain.Findings) *chart {
	const mostPoints = 400
	training := f.Model.Training
	if training == nil || len(training.Errors) < 2 {
		return nil
	}
	var points []explain.Point
	last := len(training.Errors) - 1
	for round, score := range training.Errors {
		if round < mostPoints/4 || round%(1+last/mostPoints) == 0 || round == last {
			points = append(points, explain.Point{X: float64(round), Y: score})
		}
	}
	y := axisOf(metric.Main(f.Scores.Task).Title, append(ys(points), 0)...)
	y.percent = !f.Model.IsRegression()
	c := newChart(wide, axis{title: "round", high: float64(last), whole: true, exact: true}, y)
	if baseline := metric.Main(f.Scores.Task).Of(training.Scores.Baseline); baseline != nil && *baseline <= c.y.high {
		c.line("guide", explain.Point{Y: *baseline}, explain.Point{X: float64(last), Y: *baseline})
	}
	c.line("line s0", points...)
	return c
}

func count(n int) string { return humanize.Comma(int64(n)) }
