package report

import (
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/learn/explain"
)

// numbers is the part of a page that only a regression has.
type numbers struct {
	Scatter, Residuals, Histogram *chart
	// Drawn is the number of dots.
	Drawn int
	// Half and Most bound the misses of half the rows and of nine in ten. Bias is the mean residual.
	Half, Most, Bias float64
}

func describeNumbers(f *explain.Findings) *numbers {
	const mostDots = 2000
	n := &numbers{Drawn: min(mostDots, len(f.Predictions))}
	var residuals []explain.Point
	var misses []float64
	for _, p := range f.Predictions {
		residuals, misses = append(residuals, explain.Point{X: p.Y, Y: p.X - p.Y}), append(misses, math.Abs(p.X-p.Y))
		n.Bias += (p.X - p.Y) / float64(len(f.Predictions))
	}
	slices.Sort(misses)
	quantile := func(share float64) float64 { return misses[int(math.Ceil(share*float64(len(misses))))-1] }
	// Two numbers in one bin need not be equal.
	n.Half, n.Most = max(quantile(0.5), f.BinWidth), max(quantile(0.9), f.BinWidth)

	dots := f.Predictions[:n.Drawn]
	x := axisOf("actual", slices.Concat(xs(dots), ys(dots))...)
	x.exact = true
	y := x
	y.title = "predicted"
	n.Scatter = newChart(half, x, y)
	n.Scatter.dots("cloud", dots...)
	n.Scatter.diagonal()

	dots = residuals[:n.Drawn]
	x = axisOf("predicted", xs(dots)...)
	x.exact = true
	n.Residuals = newChart(half, x, axisOf("actual − predicted", append(ys(dots), 0)...))
	n.Residuals.dots("cloud", dots...)
	n.Residuals.line("guide", explain.Point{X: n.Residuals.x.low}, explain.Point{X: n.Residuals.x.high})

	if reach := quantile(0.99); reach > 0 {
		n.Histogram = histogram(ys(residuals), reach, f.BinWidth)
	}
	return n
}

// histogram is centred on 0. Its outer bars take in the values beyond reach. If the values come in steps,
// its bars are a whole number of steps wide, or else they would be high and low by turns.
func histogram(values []float64, reach, step float64) *chart {
	bars := 1 + 2*min(25, int(math.Sqrt(float64(len(values)))))
	if step > 0 {
		width := step * (1 + 2*math.Ceil(reach/float64(bars)/step))
		bars = 1 + 2*int(math.Ceil(reach/width-0.5))
		reach = width * float64(bars) / 2
	}
	x := axis{title: "actual − predicted", low: -reach, high: reach, exact: true}
	heights := make([]float64, bars)
	for _, value := range values {
		heights[min(int(x.place(value)*float64(len(heights))), len(heights)-1)] += 1 / float64(len(values))
	}
	c := newChart(size{wide.Width, 170}, x, axis{title: "share of rows", high: slices.Max(heights), percent: true})
	width := 2 * reach / float64(len(heights))
	for i, height := range heights {
		c.column(-reach+float64(i)*width, -reach+float64(i+1)*width, height)
	}
	return c
}
