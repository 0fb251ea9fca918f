package chart

import (
	"fmt"
	"image/color"
	"math/rand/v2"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gaggle/gaggle/internal/learn/metric"
)

// maxPoints is about as many as a picture can show.
const maxPoints = 4000

// A Scatter sets a regression's predictions against the actual numbers. It keeps a fair sample of its rows.
type Scatter struct {
	points plotter.XYs
	rows   int
	random rand.PCG
}

// Add takes one row.
func (s *Scatter) Add(actual, predicted float64) {
	point := plotter.XY{X: actual, Y: predicted}
	if s.rows++; s.rows <= maxPoints {
		s.points = append(s.points, point)
	} else if at := rand.New(&s.random).IntN(s.rows); at < maxPoints {
		s.points[at] = point
	}
}

// Save draws the rows, and the line on which right predictions lie.
func (s *Scatter) Save(path string, scores metric.Scores) error {
	dots, err := plotter.NewScatter(s.points)
	if err != nil {
		return err
	}
	dots.GlyphStyle = draw.GlyphStyle{Color: color.NRGBA{R: ink().R, G: ink().G, B: ink().B, A: 0x70}, Radius: 1.5, Shape: draw.CircleGlyph{}}
	right := plotter.NewFunction(func(x float64) float64 { return x })
	right.Color = color.Gray{Y: 0x60}

	p := newPlot(fmt.Sprintf("RMSE %s on %d rows", metric.Format(*scores.Metrics.RMSE), s.rows), "actual", "predicted")
	p.Add(newGrid(), dots, right)
	lowest, highest := min(p.X.Min, p.Y.Min), max(p.X.Max, p.Y.Max)
	p.X.Min, p.Y.Min, p.X.Max, p.Y.Max = lowest, lowest, highest, highest
	return save(path, p, 6*vg.Inch, 6*vg.Inch)
}
