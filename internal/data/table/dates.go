package table

import (
	"fmt"
	"math"
	"time"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/text"
)

// holdsDates allows for a few cells such as 0000-00-00.
func (c *ColumnSummary) holdsDates() bool {
	dates := max(c.Dates.DayFirst, c.Dates.MonthFirst)
	return dates > 0 && 10*dates >= 9*(c.NumberCells+c.WordCells-c.wordCellsWith(blankWord))
}

// useOfDates tells day and month apart by the order that more of the column's cells fit.
func (s *Summary) useOfDates(column int) use {
	dates := s.Columns[column].Dates
	u := use{kind: dateColumn, dayFirst: dates.DayFirst > dates.MonthFirst}
	switch given := s.types[column]; {
	case given == DayFirst || given == MonthFirst:
		u.dayFirst = given == DayFirst
	case dates.Open > 0 && dates.DayFirst == dates.MonthFirst:
		first, other := "month", DayFirst
		if u.dayFirst = dates.Dotted > 0; u.dayFirst {
			first, other = "day", MonthFirst
		}
		u.note = fmt.Sprintf("the dates in %s fit both orders of day and month, and are read with the %s first; %s reads them the other way", s.Column(column), first, s.typeFlag(column, other))
	}
	return u
}

// orderOf is [Column.DateOrder].
func (s *Summary) orderOf(column int, u use) Type {
	switch {
	case s.Columns[column].Dates.Open == 0 && s.types[column] != DayFirst && s.types[column] != MonthFirst:
		return ""
	case u.dayFirst:
		return DayFirst
	}
	return MonthFirst
}

// secondsOf is how the grid holds a date: as the seconds since 1970, or as missing if it is none.
func secondsOf(stamp text.Stamp, dayFirst bool) float64 {
	if !stamp.Fits(dayFirst) {
		return grid.Missing()
	}
	return float64(stamp.Time(dayFirst).UnixMilli()) / 1000
}

func timeOf(seconds float64) time.Time {
	return time.UnixMilli(int64(math.Round(1000 * seconds))).UTC()
}

// A DatePart is one feature of a column of dates: (x − Mean) / Scale, where x is what Name says.
type DatePart struct {
	// Name is time (days since 1970), season (day of the year from 0), weekday (from 0 for Monday) or
	// hour, all in UTC. With _sin or _cos, the last three go round a circle. time_asinh is time,
	// with the feature's inverse hyperbolic sine taken last.
	Name  string  `json:"name"`
	Mean  float64 `json:"mean"`
	Scale float64 `json:"scale"`
}

const secondsInDay = 24 * 60 * 60

// cycles are the parts of a date that come round again.
var cycles = []struct {
	name   string
	length float64
	of     func(time.Time) float64
}{
	{"season", 366, func(at time.Time) float64 { return float64(at.YearDay() - 1) }},
	{"weekday", 7, func(at time.Time) float64 { return float64((at.Weekday() + 6) % 7) }},
	{"hour", 24, func(at time.Time) float64 { return at.Sub(at.Truncate(24 * time.Hour)).Hours() }},
}

// dateParts has x for each name of a [DatePart].
var dateParts = func() map[string]func(time.Time) float64 {
	days := func(at time.Time) float64 { return float64(at.UnixMilli()) / (1000 * secondsInDay) }
	parts := map[string]func(time.Time) float64{"time": days, "time_asinh": days}
	for _, cycle := range cycles {
		parts[cycle.name] = cycle.of
		parts[cycle.name+"_sin"] = func(at time.Time) float64 { return math.Sin(2 * math.Pi * cycle.of(at) / cycle.length) }
		parts[cycle.name+"_cos"] = func(at time.Time) float64 { return math.Cos(2 * math.Pi * cycle.of(at) / cycle.length) }
	}
	return parts
}()

func (p DatePart) isWhole() bool { return dateParts[p.Name] != nil && p.Scale > 0 }

func (p DatePart) feature(at time.Time) float64 {
	feature := (dateParts[p.Name](at) - p.Mean) / p.Scale
	if p.Name == "time_asinh" {
		return math.Asinh(feature)
	}
	return feature
}

// A Calendar has the least and the greatest of some dates' days, days of the month and [cycles].
type Calendar struct {
	Dated           bool
	Least, Greatest [5]float64
}

const calendarDay, calendarDayOfMonth, calendarCycles = 0, 1, 2

func (c *Calendar) add(other Calendar) {
	if !c.Dated {
		*c = other
	}
	for i := range c.Least {
		if other.Dated {
			c.Least[i], c.Greatest[i] = min(c.Least[i], other.Least[i]), max(c.Greatest[i], other.Greatest[i])
		}
	}
}

func (c *Calendar) varies(part int) bool { return c.Least[part] < c.Greatest[part] }

// calendarOf stops as soon as all parts vary, since nothing else is asked of a calendar.
func (t *Table) calendarOf(column int, training []bool) (c Calendar) {
	for row, cell := range t.cells.Column(column) {
		if !training[row] || !grid.IsNumber(cell) {
			continue
		}
		at := timeOf(cell)
		parts := [...]float64{calendarDay: math.Floor(cell / secondsInDay), calendarDayOfMonth: float64(at.Day()), len(c.Least) - 1: 0}
		for i, cycle := range cycles {
			parts[calendarCycles+i] = cycle.of(at)
		}
		if c.add(Calendar{true, parts, parts}); all([]int{0, 1, 2, 3, 4}, c.varies) {
			break
		}
	}
	return c
}

// fitDates chooses the parts that vary among the training rows.
func (c *ColumnSummary) fitDates(training Calendar, coded bool) (parts []DatePart) {
	switch days := training.varies(calendarDay); {
	case days && coded:
		// Counting from the middle keeps the minutes in 32 bits.
		parts = append(parts, DatePart{"time", math.Round((c.Lowest + c.Highest) / 2 / secondsInDay), 1})
	case days:
		bulk := c.bulk()
		parts = append(parts, DatePart{"time_asinh", bulk.median / secondsInDay, bulk.spread() / 2 / secondsInDay})
	}
	for i, cycle := range cycles {
		switch {
		case !training.varies(calendarCycles + i), cycle.name == "weekday" && !training.varies(calendarDayOfMonth): // The weekday of the 1st of each month tells nothing.
		case coded:
			parts = append(parts, DatePart{cycle.name, 0, 1})
		default:
			parts = append(parts, DatePart{cycle.name + "_sin", 0, 1}, DatePart{cycle.name + "_cos", 0, 1})
		}
	}
	return parts
}

// readDate returns a later file's cell as the grid would hold it. open says that it has two
// readings, and that training has not shown which is meant.
func (c *Column) readDate(cell []byte) (seconds float64, open bool) {
	stamp := text.ParseStamp(cell)
	if stamp.IsZero() && c.DigitDates {
		stamp = text.ParseDigitStamp(cell)
	}
	return secondsOf(stamp, c.DateOrder == DayFirst), c.DateOrder == "" && stamp.IsOpen()
}

const openDate = "has a form that may put the day or the month first, and the training data did not show which; write it as 2024-12-31"
