package text

import (
	"bytes"
	"strconv"
	"strings"
	"time"
)

// A Stamp is a date, a time of day or both, as a cell spells it. In 3/4/2024 it is left open which
// number is the day. The zero value is no stamp.
type Stamp struct {
	millisecond int32 // of the day
	year        int16
	offset      int16 // of the time zone, in minutes
	// first is the month, unless the order is open.
	first, second uint8
	form          form
}

type form uint8

const (
	clockOnly form = iota + 1
	certainOrder
	openOrder
	dottedOrder // as open, but countries that write points put the day first
)

// IsZero reports whether the cell was no date and no time.
func (s Stamp) IsZero() bool { return s.form == 0 }

// IsDotted reports whether it was spelled as 3.4.2024 is.
func (s Stamp) IsDotted() bool { return s.form == dottedOrder }

// IsOpen reports whether it matters to it if the day comes first.
func (s Stamp) IsOpen() bool { return s.form >= openOrder && s.first != s.second }

// Fits reports whether it is a day of the calendar in this order.
func (s Stamp) Fits(dayFirst bool) bool {
	month, day := s.monthAndDay(dayFirst)
	return s.form != 0 && month >= 1 && month <= 12 && day >= 1 &&
		(day <= 28 || day <= time.Date(int(s.year), month+1, 0, 0, 0, 0, 0, time.UTC).Day())
}

func (s Stamp) monthAndDay(dayFirst bool) (time.Month, int) {
	if dayFirst && s.form >= openOrder {
		return time.Month(s.second), int(s.first)
	}
	return time.Month(s.first), int(s.second)
}

// Time is in UTC, which a cell without a zone is taken to be in. A time without a date lies on the first day of 1970.
func (s Stamp) Time(dayFirst bool) time.Time {
	month, day := s.monthAndDay(dayFirst)
	return time.Date(int(s.year), month, day, 0, -int(s.offset), 0, 0, time.UTC).Add(time.Duration(s.millisecond) * time.Millisecond)
}

// ParseStamp reads 2024-03-01, 2024-03, 1.3.24, 3/1/2024, 1 Mar 2024, March 1, 2024 and Mar 2024, perhaps
// after a weekday and before a time, or a time alone: 14:30, 2:30:05.5 PM, 14:30+01:00.
func ParseStamp(cell []byte) Stamp {
	const shortest, longest = len("1:30"), 64
	if len(cell) < shortest || len(cell) > longest || !isDigit(cell[0]) && !isDigit(cell[len(cell)-1]) && bytes.IndexByte(cell, ':') < 0 {
		return Stamp{}
	}
	c, s := cursor(cell), Stamp{year: 1970, first: 1, second: 1, form: clockOnly}
	if clock := c; clock.clock(&s) {
		return s
	}
	if !c.date(&s) || !s.Fits(false) && !s.Fits(true) {
		return Stamp{}
	}
	if s.millisecond, s.offset = 0, 0; len(c) > 0 && (!c.skip("T ,") || !c.clock(&s)) {
		return Stamp{}
	}
	return s
}

// ParseDigitStamp reads what is a date only if the user says so: 2024, 202403, 20240301 and so on
// to 20240301143000, a spreadsheet's count of days, and seconds or milliseconds since 1970.
func ParseDigitStamp(cell []byte) Stamp {
	// A column with gaps comes from pandas as 20240301.0.
	cell, decimals, _ := bytes.Cut(cell, []byte("."))
	count, end := digits(cell, 0, 0)
	fraction, err := strconv.ParseFloat("0."+string(decimals), 64)
	if err != nil || end < len(cell) || fraction >= 1 {
		return Stamp{}
	}
	partOf := func(unit time.Duration) time.Duration {
		return time.Duration(fraction * float64(unit)).Round(time.Millisecond)
	}
	const layout = "20060102150405"
	at, err := time.Parse(layout[:min(len(cell), len(layout))], string(cell))
	switch length := len(cell); {
	case length == 5:
		at = time.Date(1899, time.December, 30+int(count), 0, 0, 0, 0, time.UTC).Add(partOf(24 * time.Hour))
	case err == nil && fraction == 0 && length >= 4 && length%2 == 0 && (length <= 8 || at.Year() >= 1900 && at.Year() < 2100):
		// As counts since 1970, 2024030114 would lie in the 2030s and 202403011430 in 1976.
	case length == 9, length == 10:
		at = time.Unix(count, 0).Add(partOf(time.Second)).UTC()
	case length == 12, length == 13:
		at = time.UnixMilli(count).UTC()
	default:
		return Stamp{}
	}
	return ParseStamp(at.AppendFormat(nil, time.RFC3339Nano))
}

// A cursor is the rest of a cell. Package time would have to try a hundred layouts on every word of a table.
type cursor []byte

func isDigit(b byte) bool { return b-'0' <= 9 }

// skip passes any of these bytes, and reports whether there were some.
func (c *cursor) skip(set string) bool {
	before := len(*c)
	for len(*c) > 0 && strings.IndexByte(set, (*c)[0]) >= 0 {
		*c = (*c)[1:]
	}
	return len(*c) < before
}

func (c *cursor) take(b byte) bool {
	if len(*c) == 0 || (*c)[0] != b {
		return false
	}
	*c = (*c)[1:]
	return true
}

func (c *cursor) number() (value, length int) {
	long, length := digits(*c, 0, 0)
	*c = (*c)[length:]
	return int(long), length
}

// name passes a word that is one of names or its first three letters or more, and returns its place from 1, or 0.
func (c *cursor) name(names []string) int {
	n := 0
	for n < len(*c) && (*c)[n]|0x20-'a' < 26 {
		n++
	}
	for i, name := range names {
		if n >= min(3, len(name)) && n <= len(name) && (*c)[0]|0x20 == name[0] && strings.EqualFold(string((*c)[:n]), name[:n]) {
			*c = (*c)[n:]
			return i + 1
		}
	}
	return 0
}

var (
	monthNames   = strings.Fields("january february march april may june july august september october november december")
	weekdayNames = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
	ordinals     = []string{"st", "nd", "rd", "th"}
	halvesOfDay  = []string{"am", "pm"}
	namesOfUTC   = []string{"z", "utc", "gmt"}
)

func (c *cursor) date(s *Stamp) bool {
	const gaps = " ,.-/"
	if c.name(weekdayNames) > 0 {
		c.skip(gaps)
	}
	s.form = certainOrder
	if month := c.name(monthNames); month > 0 {
		c.skip(gaps)
		day, length := c.number()
		if length == 4 {
			return s.set(day, month, 1)
		}
		c.name(ordinals)
		return length <= 2 && c.skip(gaps) && s.set(c.year(), month, day)
	}

	first, length := c.number()
	if c.name(ordinals); length == 0 || length == 3 || length > 4 || len(*c) == 0 {
		return false
	}
	mark, rest := (*c)[0], (*c)[1:]
	c.skip(gaps)
	if month := c.name(monthNames); month > 0 {
		if c.skip(gaps); length == 4 {
			day, _ := c.number()
			return s.set(first, month, day)
		}
		return s.set(c.year(), month, first)
	}

	*c = rest
	second, secondLength := c.number()
	switch {
	case mark != '-' && mark != '/' && mark != '.', secondLength == 0, secondLength > 2:
		return false
	case length == 4 && len(*c) == 0:
		return mark == '-' && secondLength == 2 && s.set(first, second, 1)
	case !c.take(mark):
		return false
	case length == 4:
		day, dayLength := c.number()
		return dayLength <= 2 && s.set(first, second, day)
	}
	if s.form = openOrder; mark == '.' {
		s.form = dottedOrder
	}
	return s.set(c.year(), first, second)
}

// year takes two digits for 1969 to 2068, as POSIX does, and returns 0 for what is no year.
func (c *cursor) year() int {
	switch year, length := c.number(); length {
	case 2:
		return 1969 + (year+31)%100
	case 4:
		return year
	}
	return 0
}

func (s *Stamp) set(year, first, second int) bool {
	s.year, s.first, s.second = int16(year), uint8(first), uint8(second)
	return year > 0 && uint(first) <= 31 && uint(second) <= 31
}

// clock reads a time that ends the cell.
func (c *cursor) clock(s *Stamp) bool {
	hour, length := c.number()
	if length == 0 || length > 2 || !c.take(':') {
		return false
	}
	minute, length := c.number()
	second, millisecond := 0, 0
	if length == 2 && c.take(':') {
		if second, length = c.number(); c.take('.') || c.take(',') {
			for worth := 100; len(*c) > 0 && isDigit((*c)[0]); worth, *c = worth/10, (*c)[1:] {
				millisecond += worth * int((*c)[0]-'0')
			}
		}
	}
	c.skip(" \u202f")
	if half := c.name(halvesOfDay); half > 0 && hour <= 12 {
		hour = hour%12 + 12*(half-1)
	}
	s.millisecond = int32(((hour*60+minute)*60+second)*1000 + millisecond)
	return length == 2 && hour < 24 && minute < 60 && second <= 60 && c.zone(s)
}

func (c *cursor) zone(s *Stamp) bool {
	c.skip(" ")
	c.name(namesOfUTC)
	if west := c.take('-'); west || c.take('+') {
		hours, length := c.number()
		minutes := 0
		if length == 4 {
			hours, minutes = hours/100, hours%100
		} else if c.take(':') {
			minutes, _ = c.number()
		}
		if length == 0 || uint(hours) > 23 || uint(minutes) > 59 {
			return false
		}
		if s.offset = int16(60*hours + minutes); west {
			s.offset = -s.offset
		}
		c.skip(" ")
		c.name(namesOfUTC)
	}
	return len(*c) == 0
}
