package report

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/gaggle/gaggle/internal/learn/explain"
)

// A size is about the pixels that a chart takes on the page, so that all have the same size of text.
type size struct{ Width, Height float64 }

var (
	third  = size{270, 185}
	square = size{270, 255}
	half   = size{410, 330}
	wide   = size{840, 220}
)

// A chart is a drawing in the coordinates of its SVG.
type chart struct {
	size
	Left, Right, Top, Bottom float64
	XTitle, YTitle           string
	XTicks, YTicks           []tick
	Paths                    []path

	x, y axis
}

// A path has the classes of report.css.
type path struct{ Class, D string }

func newChart(s size, x, y axis) *chart {
	const letter, titleRoom = 6.2, 17
	c := &chart{size: s, XTitle: x.title, YTitle: y.title, Top: 8, Right: s.Width - 16, Bottom: s.Height - 20}
	c.YTicks = y.settle(int(s.Height / 50))
	for _, t := range c.YTicks {
		c.Left = max(c.Left, math.Ceil(13+letter*float64(utf8.RuneCountInString(t.Label))))
	}
	if y.title != "" {
		c.Left += titleRoom
	}
	if x.title != "" {
		c.Bottom -= titleRoom
	}
	c.XTicks = x.settle(min(8, int(s.Width/65)))
	c.x, c.y = x, y

	// Long labels get fewer ticks.
	var roomy []tick
	free := 0.0
	for _, t := range c.XTicks {
		at, reach := c.across(t.At), letter/2*float64(utf8.RuneCountInString(t.Label))
		if at-reach >= free && at+reach <= s.Width {
			roomy, free = append(roomy, tick{at, t.Label}), at+reach+4
		}
	}
	c.XTicks = roomy
	for i, t := range c.YTicks {
		c.YTicks[i].At = c.up(t.At)
	}
	return c
}

func (c *chart) across(x float64) float64 { return tenths(c.Left + (c.Right-c.Left)*c.x.place(x)) }

func (c *chart) up(y float64) float64 { return tenths(c.Bottom - (c.Bottom-c.Top)*c.y.place(y)) }

func tenths(value float64) float64 { return math.Round(10*value) / 10 }

// Centre and Middle place the titles of the axes.
func (c *chart) Centre() float64 { return (c.Left + c.Right) / 2 }
func (c *chart) Middle() float64 { return (c.Top + c.Bottom) / 2 }

func (c *chart) line(class string, points ...explain.Point) {
	c.draw(class, "M", "%v %v ", points)
}

// dots are strokes of no length with round ends, which keeps thousands of them short.
func (c *chart) dots(class string, points ...explain.Point) { c.draw(class, "", "M%v %vh0", points) }

func (c *chart) draw(class, start, format string, points []explain.Point) {
	var d strings.Builder
	for _, p := range points {
		fmt.Fprintf(&d, format, c.across(p.X), c.up(p.Y))
	}
	if len(points) > 0 {
		c.Paths = append(c.Paths, path{class, start + d.String()})
	}
}

// column is a bar that stands on the horizontal axis.
func (c *chart) column(from, to, height float64) {
	c.Paths = append(c.Paths, path{"column", fmt.Sprintf("M%v %vV%vH%vV%vz", c.across(from), c.Bottom, c.up(height), c.across(to), c.Bottom)})
}

func (c *chart) diagonal() {
	c.line("guide", explain.Point{X: c.x.low, Y: c.x.low}, explain.Point{X: c.x.high, Y: c.x.high})
}

func xs(points []explain.Point) (values []float64) {
	for _, p := range points {
		values = append(values, p.X)
	}
	return values
}

func ys(points []explain.Point) (values []float64) {
	for _, p := range points {
		values = append(values, p.Y)
	}
	return values
}

// A key ties a colour to a class.
type key struct{ Colour, Label string }

// colours is the number that report.css has for series.
const colours = 4

func colour(series int) string { return fmt.Sprintf("s%d", series) }
