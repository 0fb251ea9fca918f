package report

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/explain"
	"github.com/gaggle/gaggle/internal/learn/metric"
)

// A ranking shows the first columns by importance.
type ranking struct {
	Metric string
	Bars   []bar
	// Leaders are the first few columns that surely matter.
	Leaders []string
	// Rest counts the columns that are left off, and Unsure says that some bar is pale.
	Rest   int
	Unsure bool
}

// A bar is a row of a table, with a drawing whose lengths are percentages of its width.
type bar struct {
	Label, Value string
	Marks        []mark
}

type mark struct {
	Colour string
	Length float64
}

func rank(f *explain.Findings) ranking {
	const mostBars, mostLeaders = 20, 3
	shown := f.Importance[:min(mostBars, len(f.Importance))]
	r := ranking{Metric: explain.LossMetric(f.Model).Title, Rest: len(f.Importance) - len(shown)}
	greatest := shown[0].Loss
	for _, column := range shown {
		drawn := mark{Colour: colour(0)}
		if column.Loss > 0 {
			drawn.Length = tenths(100 * column.Loss / greatest)
		}
		if column.Loss <= column.Margin {
			drawn.Colour, r.Unsure = "pale", r.Unsure || drawn.Length > 0
		} else if len(r.Leaders) < mostLeaders && column.Loss >= greatest/10 {
			r.Leaders = append(r.Leaders, column.Column)
		}
		r.Bars = append(r.Bars, bar{column.Column, beside(column.Loss, greatest), []mark{drawn}})
	}
	return r
}

// beside gives a number the decimals of the greatest in its column.
func beside(value, greatest float64) string {
	if greatest < 1e-4 || greatest >= 1e15 {
		return number(value)
	}
	decimals := max(0, 2-int(math.Floor(math.Log10(greatest))))
	if math.Abs(value) < math.Pow10(-decimals)/2 {
		value = 0
	}
	return fixed(value, decimals)
}

// An effect is drawn as a Chart or, for a few values, as Bars.
type effect struct {
	Column, Part string
	Chart        *chart
	Bars         []bar
	// Keys name the classes if there are more than two.
	Keys []key
	// Note says what the drawing cannot show.
	Note string
}

var partTitles = map[string]string{"time": "over time", "season": "by time of year", "weekday": "by day of the week", "hour": "by hour (UTC)"}

func effects(f *explain.Findings) (all []effect) {
	// With one output to show, all charts share a scale, so that they can be compared.
	single := f.Model.Schema.Outputs() <= 2
	var every []float64
	for _, e := range f.Effects {
		every = append(every, heights(e, shownOutputs(f, e))...)
	}
	for _, e := range f.Effects {
		outputs := shownOutputs(f, e)
		y := axisOf("", every...)
		if !single {
			y = axisOf("", heights(e, outputs)...)
		}
		format := number
		if !f.Model.IsRegression() {
			y.low, y.percent, format = 0, true, percent
		}
		drawn := effect{Column: table.Title(e.Column), Part: partTitles[e.Part]}
		const fewValues = 3
		if table.TypeOf(e.Column) == table.Category || e.Part == "weekday" || e.Part == "" && len(e.Levels) <= fewValues {
			y.settle(4)
			if drawn.Bars = effectBars(e, outputs, y, format); !single {
				drawn.Note = "Each line runs from 0 to " + wholePercent(y.high) + "."
			}
		} else {
			drawn.Chart, drawn.Note = effectChart(e, outputs, y)
			if last := e.Levels[len(e.Levels)-1]; math.IsNaN(last.Value) && single {
				drawn.Note += " With an empty cell: " + format(last.Outputs[outputs[0]]) + "."
			}
		}
		for series, class := range outputs {
			if !single {
				drawn.Keys = append(drawn.Keys, key{colour(series), f.Model.Schema.Labels[class]})
			}
		}
		all = append(all, drawn)
	}
	return all
}

// shownOutputs is the number, or the positive class, or the classes that the column moves most.
func shownOutputs(f *explain.Findings, e explain.Effect) []int {
	switch f.Model.Schema.Outputs() {
	case 1:
		return []int{0}
	case 2:
		return []int{f.Positive}
	}
	classes := make([]int, f.Model.Schema.Outputs())
	for class := range classes {
		classes[class] = class
	}
	if len(classes) <= colours {
		return classes // Each then has the same colour all through the page.
	}
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(e.Swing(b), e.Swing(a)) })
	return slices.Sorted(slices.Values(classes[:colours-1]))
}

func heights(e explain.Effect, outputs []int) (values []float64) {
	for _, level := range e.Levels {
		for _, output := range outputs {
			values = append(values, level.Outputs[output])
		}
	}
	return values
}

func effectBars(e explain.Effect, outputs []int, scale axis, format func(float64) string) (bars []bar) {
	levels := slices.Clone(e.Levels)
	if table.TypeOf(e.Column) == table.Category {
		slices.SortStableFunc(levels, func(a, b explain.Level) int { return cmp.Compare(b.Outputs[outputs[0]], a.Outputs[outputs[0]]) })
	}
	for _, level := range levels {
		b := bar{Label: levelName(e, level.Value)}
		for series, output := range outputs {
			b.Marks = append(b.Marks, mark{colour(series), tenths(100 * scale.place(level.Outputs[output]))})
		}
		if len(outputs) == 1 {
			b.Value = format(level.Outputs[outputs[0]])
		}
		bars = append(bars, b)
	}
	return bars
}

func levelName(e explain.Effect, value float64) string {
	switch isCategory := table.TypeOf(e.Column) == table.Category; {
	case math.IsNaN(value) && isCategory:
		return "(empty or new)"
	case math.IsNaN(value):
		return "(empty)"
	case isCategory:
		return e.Column.Values[int(value)]
	case e.Part == "weekday":
		return time.Weekday((int(value) + 1) % 7).String()
	case math.Abs(value) < 1e-6*e.Column.Scale:
		return "0" // Scaling it there and back has left a trace.
	}
	return withMinus(metric.Format(value))
}

func effectChart(e explain.Effect, outputs []int, y axis) (c *chart, note string) {
	var places []float64
	for _, level := range e.Levels {
		if !math.IsNaN(level.Value) {
			places = append(places, level.Value)
		}
	}
	x := axisOf("", places...)
	x.exact, x.days = true, e.Part == "time"
	switch {
	case e.Part == "season":
		x.low, x.high, x.named = 0, 366, []tick{{0, "Jan"}, {90, "Apr"}, {181, "Jul"}, {273, "Oct"}}
	case e.Part == "hour":
		x.low, x.high, x.named = 0, 24, []tick{{0, "0"}, {6, "6"}, {12, "12"}, {18, "18"}, {24, "24"}}
	case e.Part == "" && x.place(places[len(places)*3/4])-x.place(places[len(places)/4]) < 0.12:
		// A long tail would squeeze most of the line into a corner.
		x.low, x.high, note = 0, float64(len(places)-1), "The values are spaced by rank."
		for rank, value := range places {
			if places[rank] = float64(rank); rank%max(1, len(places)/5) == 0 {
				x.named = append(x.named, tick{float64(rank), levelName(e, value)})
			}
		}
	}
	c = newChart(third, x, y)
	for series, output := range outputs {
		var points []explain.Point
		for i, place := range places {
			points = append(points, explain.Point{X: place, Y: e.Levels[i].Outputs[output]})
		}
		c.line("line "+colour(series), points...)
		c.dots("knots "+colour(series), points...)
	}
	return c, note
}
