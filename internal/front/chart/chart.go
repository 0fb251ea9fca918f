// Package chart draws a job's learning curve and a model's hits and misses as PNG files.
package chart

import (
	"fmt"
	"image/color"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/gaggle/gaggle/internal/base/atomicfile"
	"github.com/gaggle/gaggle/internal/learn/metric"
)

func ink() color.RGBA { return color.RGBA{R: 0x1d, G: 0x5f, B: 0xa8, A: 0xff} }

func newPlot(title, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	p.Title.Padding, p.X.Label.Padding, p.Y.Label.Padding = 8, 4, 4
	for _, face := range []*font.Font{
		&p.Title.TextStyle.Font, &p.X.Label.TextStyle.Font, &p.Y.Label.TextStyle.Font, &p.X.Tick.Label.Font, &p.Y.Tick.Label.Font,
	} {
		face.Variant = "Sans"
	}
	return p
}

func save(path string, p *plot.Plot, width, height vg.Length) error {
	const margin = 10
	canvas := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(144))
	p.Draw(draw.Crop(draw.New(canvas), margin, -margin, margin, -margin))
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
		return err
	})
}

// LearningCurve draws the error, or the RMSE, before the first round and after each one. scores say which it is.
func LearningCurve(path string, errors []float64, scores metric.Scores) error {
	rows, factor := "Validation", 100.0
	if scores.OnTrainingRows {
		rows = "Training"
	}
	if scores.Task == metric.Regression {
		factor = 1
	}
	points := make(plotter.XYs, len(errors))
	for round, rate := range errors {
		points[round] = plotter.XY{X: float64(round), Y: factor * rate}
	}
	line, err := plotter.NewLine(points)
	if err != nil {
		return err
	}
	line.Color, line.Width = ink(), 1.5

	last := points[len(points)-1]
	p := newPlot(fmt.Sprintf("%s error: %.2f%% after round %.0f", rows, last.Y, last.X), "round", strings.ToLower(rows)+" error (%)")
	p.Add(newGrid(), line)
	p.Y.Min, p.X.Max, p.X.Tick.Marker = 0, max(last.X, 1), plot.TickerFunc(wholeTicks)
	if scores.Task == metric.Regression {
		p.Title.Text = fmt.Sprintf("%s RMSE: %s after round %.0f", rows, metric.Format(last.Y), last.X)
		p.Y.Label.Text = strings.ToLower(rows) + " RMSE"
	} else {
		p.Y.Max, p.Y.Tick.Marker = max(p.Y.Max, 1), plot.TickerFunc(wholeTicks)
	}
	return save(path, p, 7*vg.Inch, 4*vg.Inch)
}

func newGrid() *plotter.Grid {
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = color.Gray{Y: 0xe0}, color.Gray{Y: 0xe0}
	return grid
}

// wholeTicks steps by 1, 2, 5, 10 and so on.
func wholeTicks(_, highest float64) []plot.Tick {
	step := 1
	for factors := []int{2, 5, 10}; highest/float64(step) > 10; {
		i := slices.IndexFunc(factors, func(f int) bool { return f == 10 || highest/float64(step*f) <= 10 })
		step *= factors[i]
	}
	var ticks []plot.Tick
	for value := 0; float64(value) <= highest; value += step {
		ticks = append(ticks, plot.Tick{Value: float64(value), Label: fmt.Sprint(value)})
	}
	return ticks
}
