package table

import (
	"math"
	"strings"
	"time"

	"github.com/gaggle/gaggle/internal/base/onnx"
)

const (
	millisecondsInHour = 60 * 60 * 1000
	millisecondsInDay  = 1000 * secondsInDay
)

func (e *exporter) addDate(c *Column, seconds onnx.Value, markers markers) {
	var marked []float64
	for _, word := range markers.words {
		if at, open := c.readDate([]byte(word)); !open && !math.IsNaN(at) {
			marked = append(marked, at)
		}
	}
	g, missing := e.graph, e.isMissing(seconds, marked)
	at := millisecondsOf(missing.Where(g.Scalar(0), seconds))
	var parts []onnx.Value
	for _, part := range c.Parts {
		parts = append(parts, part.export(at))
	}
	e.features = append(e.features, missing.Where(g.Doubles(c.appendMissing(nil)), onnx.Concat(parts...)))

	// No cell spells a year outside of 1 to 9999, give or take its time zone. Such a number is most likely in another unit.
	earliest, latest := time.Date(1, 1, 0, 0, 0, 0, 0, time.UTC), time.Date(10000, 1, 2, 0, 0, 0, 0, time.UTC)
	e.refused = append(e.refused, at.Less(g.Scalar(float64(earliest.UnixMilli()))), at.Greater(g.Scalar(float64(latest.UnixMilli()))))
}

// millisecondsOf drops what is finer, as reading a cell does. Just rounding down would lose a
// whole millisecond wherever the double falls a little short of it.
func millisecondsOf(seconds onnx.Value) onnx.Value {
	const halfMicrosecond = 5e-7
	g := seconds.Graph()
	nearest := seconds.Mul(g.Scalar(1000)).Round()
	tooLate := nearest.Div(g.Scalar(1000)).Sub(seconds).Greater(g.Scalar(halfMicrosecond))
	return nearest.Sub(tooLate.Cast(onnx.Double))
}

// export is [DatePart.feature], for milliseconds since 1970. Where trees may compare a part with a
// threshold, it takes the same steps, and so rounds alike.
func (p DatePart) export(at onnx.Value) onnx.Value {
	g := at.Graph()
	name, form, _ := strings.Cut(p.Name, "_")
	var x onnx.Value
	switch name {
	case "time":
		x = at.Div(g.Scalar(millisecondsInDay))
	case "season":
		x = dayOfYear(at.Quotient(millisecondsInDay))
	case "weekday":
		const thursday = 3 // 1970 began on one.
		x = at.Quotient(millisecondsInDay).Add(g.Scalar(thursday)).Remainder(7)
	case "hour":
		x = at.Remainder(millisecondsInDay).Quotient(millisecondsInHour).Add(at.Remainder(millisecondsInHour).Div(g.Scalar(millisecondsInHour)))
	}
	for _, cycle := range cycles {
		switch p.Name {
		case cycle.name + "_sin":
			x = x.Mul(g.Scalar(2 * math.Pi / cycle.length)).Sin()
		case cycle.name + "_cos":
			x = x.Mul(g.Scalar(2 * math.Pi / cycle.length)).Cos()
		}
	}
	if x = x.Standardise([]float64{p.Mean}, []float64{p.Scale}); form == "asinh" {
		return x.Asinh()
	}
	return x
}

// dayOfYear counts from 0, given the days since 1970. Counted from the year 1, the Gregorian calendar
// has cycles of four centuries and of four years, and in each the fourth part has the extra day.
func dayOfYear(days onnx.Value) onnx.Value {
	const (
		daysBefore1970 = 719162
		year           = 365
		century        = 25*(4*year+1) - 1
	)
	g := days.Graph()
	days = days.Add(g.Scalar(daysBefore1970))
	for _, part := range []float64{century, year} {
		days = days.Remainder(4*part + 1)
		days = days.Sub(days.Quotient(part).Min(g.Scalar(3)).Mul(g.Scalar(part)))
	}
	return days
}
