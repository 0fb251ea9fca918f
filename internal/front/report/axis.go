package report

import (
	"math"
	"slices"
	"strconv"
	"time"
)

// An axis is one direction of a chart.
type axis struct {
	title     string
	low, high float64
	// exact keeps the ends where they are, and does not move them out to the next tick.
	exact bool
	// The ticks are shares, or whole numbers, or days since 1970.
	percent, whole, days bool
	// named, if set, are the ticks.
	named []tick
}

type tick struct {
	At    float64
	Label string
}

// axisOf spans some values.
func axisOf(title string, values ...float64) axis {
	return axis{title: title, low: slices.Min(values), high: slices.Max(values)}
}

func shares(title string) axis { return axis{title: title, high: 1, percent: true} }

// place is 0 at the low end and 1 at the high one. A value beyond them lies on the edge.
func (a axis) place(value float64) float64 { return min(max((value-a.low)/(a.high-a.low), 0), 1) }

// settle gives the axis a length, and returns about so many round ticks.
func (a *axis) settle(about int) (ticks []tick) {
	if size := max(math.Abs(a.low), math.Abs(a.high)); a.high-a.low <= 1e-12*size {
		if size == 0 {
			size = 10
		}
		a.high += size / 10
	}
	switch {
	case a.named != nil:
		return a.named
	case a.days:
		return a.dateTicks(about)
	}
	step := roundStep((a.high - a.low) / float64(about))
	if a.whole {
		step = max(step, 1)
	}
	const slack = 1e-9 // A division may fall just short of a whole number.
	if !a.exact {
		a.low, a.high = step*math.Floor(a.low/step+slack), step*math.Ceil(a.high/step-slack)
	}
	first := math.Ceil(a.low/step - slack)
	for i := range int(math.Floor(a.high/step+slack)-first) + 1 {
		at := (first + float64(i)) * step
		ticks = append(ticks, tick{at, a.label(at, step)})
	}
	return ticks
}

// roundStep is the nearest of 1, 2 and 5 times a power of ten.
func roundStep(step float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(step)))
	switch leading := step / power; {
	case leading < 1.5:
		return power
	case leading < 3.2:
		return 2 * power
	case leading < 7:
		return 5 * power
	}
	return 10 * power
}

// label has just the digits that tell one tick from the next.
func (a axis) label(at, step float64) string {
	unit, size := "", max(math.Abs(a.low), math.Abs(a.high))
	switch {
	case at == 0 && !a.percent:
		return "0"
	case a.percent:
		at, step, unit = 100*at, 100*step, "%"
	case size >= 1e12 || size < 1e-4:
		return withMinus(strconv.FormatFloat(at, 'g', 2+int(math.Log10(size/step)), 64))
	case size >= 1e6 && step >= 1e5:
		at, step, unit = at/1e6, step/1e6, "M"
	case size >= 1e4 && step >= 1e3:
		at, step, unit = at/1e3, step/1e3, "k"
	case size < 1e4 && step >= 1:
		return withMinus(strconv.FormatFloat(at, 'f', 0, 64)) // A year has no comma.
	}
	return fixed(at, max(0, -int(math.Floor(math.Log10(step)+1e-9)))) + unit
}

const secondsInDay = 24 * 60 * 60

func dayOf(days float64) time.Time { return time.Unix(int64(days*secondsInDay), 0).UTC() }

// dateTicks are evenly spaced, at the starts of days.
func (a axis) dateTicks(about int) (ticks []tick) {
	layout, step := "2 Jan 06", math.Ceil((a.high-a.low)/float64(about-1))
	if step > 62 {
		layout = "Jan 2006"
	}
	for i := range about {
		if at := math.Ceil(a.low+step/3) + float64(i)*step; at <= a.high {
			ticks = append(ticks, tick{at, dayOf(at).Format(layout)})
		}
	}
	return ticks
}
