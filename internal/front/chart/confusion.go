package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gaggle/gaggle/internal/learn/metric"
)

const (
	// mostClasses is as many as stay legible.
	mostClasses  = 60
	longestLabel = 20
)

// ConfusionMatrix draws how often each class was taken for each other one. Of very
// many classes it shows those with the most errors.
func ConfusionMatrix(path string, report *metric.Report) error {
	title := fmt.Sprintf("Error: %.2f%% of %d rows", 100*report.Error, report.Rows)
	classes := report.Classes
	if len(classes) > mostClasses {
		title += fmt.Sprintf(" (the %d of %d classes with most errors)", mostClasses, len(classes))
		classes = slices.SortedStableFunc(slices.Values(classes), func(a, b metric.Class) int {
			return cmp.Compare(b.Rows-b.Correct, a.Rows-a.Correct)
		})[:mostClasses]
	}

	p := newPlot(title, "predicted", "actual")
	p.Add(cells{classes, report})
	var across, down plot.ConstantTicks
	for i, class := range classes {
		label := tickLabel(p.X.Tick.Label.Font, class.Label, i)
		if len(label) > 3 {
			p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign, p.X.Tick.Label.YAlign = math.Pi/2, draw.XRight, draw.YCenter
		}
		across = append(across, plot.Tick{Value: float64(i), Label: label})
		down = append(down, plot.Tick{Value: float64(len(classes) - 1 - i), Label: label})
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = across, down
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Min, axis.Max, axis.Padding = -0.5, float64(len(classes))-0.5, 0
	}
	side := max(5*vg.Inch, vg.Length(len(classes))*22+2*vg.Inch)
	return save(path, p, side, side)
}

// tickLabel numbers a class whose script the font lacks, by its place in the list.
func tickLabel(in font.Font, label string, place int) string {
	face := font.DefaultCache.Lookup(in, in.Size)
	missing := strings.ContainsFunc(label, func(r rune) bool {
		glyph, err := face.Face.GlyphIndex(nil, r)
		return glyph == 0 || err != nil
	})
	if missing || label == "" {
		return fmt.Sprintf("class %d", place+1)
	}
	if runes := []rune(label); len(runes) > longestLabel {
		return string(runes[:longestLabel-1]) + "…"
	}
	return label
}

type cells struct {
	classes []metric.Class
	report  *metric.Report
}

// Plot shades a cell by the square root of its share of the row, so that rare confusions still show.
func (m cells) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	style := p.X.Label.TextStyle
	style.XAlign, style.YAlign = draw.XCenter, draw.YCenter
	for row, actual := range m.classes {
		for column, predicted := range m.classes {
			count := m.report.Count(actual.Label, predicted.Label)
			if count == 0 {
				continue
			}
			x, y := float64(column), float64(len(m.classes)-1-row)
			box := vg.Rectangle{Min: vg.Point{X: toX(x - 0.5), Y: toY(y - 0.5)}, Max: vg.Point{X: toX(x + 0.5), Y: toY(y + 0.5)}}
			depth := math.Sqrt(float64(count) / float64(actual.Rows))
			shade := func(full uint8) uint8 { return uint8(255 - depth*float64(255-full)) }
			c.SetColor(color.RGBA{R: shade(ink().R), G: shade(ink().G), B: shade(ink().B), A: 0xff})
			c.Fill(box.Path())

			text := strconv.Itoa(count)
			style.Color = color.Black
			if depth > 0.65 {
				style.Color = color.White
			}
			style.Font.Size = min(14, 1.4*box.Size().X/vg.Length(max(len(text), 3)))
			c.FillText(style, vg.Point{X: toX(x), Y: toY(y)}, text)
		}
	}
}
