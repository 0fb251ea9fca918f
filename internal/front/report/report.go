// Package report writes a model's findings as one page of HTML, which has no script and needs no network.
// The user's text enters it only through html/template.
package report

import (
	"embed"
	"html/template"
	"io"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/gaggle/gaggle/internal/data/table"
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
	Sites       *sites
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
	p := page{
		Findings: f, Data: inert(data), Label: table.LabelTitle(f.Model.Schema),
		Summary: summarise(f), Sites: describeSites(f), Ranking: rank(f), Moves: effects(f), Learning: learningCurve(f), Facts: facts(f),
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
	main := metric.Main(f.Scores.Task)
	var guide []explain.Point
	if baseline := main.Of(training.Scores.Baseline); baseline != nil {
		guide = []explain.Point{{Y: *baseline}, {X: float64(last), Y: *baseline}}
		// An untrained model can be far worse than the baseline, and would flatten the rest.
		if last > 1 && points[0].Y > 1.2*max(*baseline, points[1].Y) {
			points = points[1:]
		}
	}
	y := axisOf(main.Title, slices.Concat(ys(points), ys(guide), []float64{0})...)
	y.percent = !f.Model.IsRegression()
	c := newChart(wide, axis{title: "round", high: float64(last), whole: true, exact: true}, y)
	c.line("guide", guide...)
	c.line("line s0", points...)
	return c
}

func count(n int) string { return humanize.Comma(int64(n)) }
