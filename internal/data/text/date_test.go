package text

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func instant(s Stamp, dayFirst bool) string {
	return s.Time(dayFirst).Format("2006-01-02 15:04:05.999")
}

var stamps = map[string][]string{
	"2024-03-01 00:00:00": {
		"2024-03-01", "2024/3/1", "2024.03.01", "2024-03", "1.3.24", "01/03/2024", "1-3-2024", "1 Mar 2024", "01-MAR-24", "01MAR2024",
		"1st March 2024", "March 1, 2024", "Friday, March 1st, 2024", "Mar 2024", "2024-Mar-01", "1/3/24 12:00 AM",
	},
	"2024-03-01 14:30:05": {
		"2024-03-01T14:30:05Z", "2024-03-01 14:30:05", "2024-03-01 15:30:05+01:00", "2024-03-01T09:00:05-0530", "1/3/2024, 2:30:05 pm",
		"Fri, 01 Mar 2024 14:30:05 GMT", "2024-03-01 14:30:05 +0000 UTC", "2024-03-01 16:30:05+02",
	},
	"1970-01-01 12:30:05.25": {"12:30:05.25", "12:30:05,250000 PM"},
	"1999-12-31 00:00:00":    {"31/12/99"},
}

func TestStampsInEverySpelling(t *testing.T) {
	for want, cells := range stamps {
		for _, cell := range cells {
			s := ParseStamp([]byte(cell))
			assert.True(t, s.Fits(true), cell)
			assert.Equal(t, want, instant(s, true), cell)
		}
	}
	for _, cell := range []string{"20240301143005", "1709303405", "1709303405000"} {
		assert.Equal(t, "2024-03-01 14:30:05", instant(ParseDigitStamp([]byte(cell)), false), cell)
	}
	for cell, want := range map[string]string{"45352": "00:00", "45352.75": "18:00", "20240301.0": "00:00", "2024030114": "14:00", "202403011430": "14:30"} {
		assert.Equal(t, "2024-03-01 "+want+":00", instant(ParseDigitStamp([]byte(cell)), false), cell)
	}
	for _, cell := range []string{
		"", "2024", "1.2.3", "2023-02-29", "13/13/2024", "0000-00-00", "25:00", "1:5", "10.0.0.1", "2024-03-01x", "Marble 12 24", "1/2", "2019-20",
		"555-12-1234", "1/3-2024", "12:30 at noon", "May",
	} {
		assert.True(t, ParseStamp([]byte(cell)).IsZero(), cell)
	}
}

func FuzzParseStamp(f *testing.F) {
	for _, cells := range stamps {
		for _, cell := range cells {
			f.Add(cell)
		}
	}
	f.Fuzz(func(t *testing.T, cell string) {
		for _, s := range []Stamp{ParseStamp([]byte(cell)), ParseDigitStamp([]byte(cell))} {
			if shown := s.Time(true); s.Fits(true) && shown.Year() > 0 && shown.Year() < 10_000 {
				again := ParseStamp([]byte(shown.Format(time.RFC3339Nano))).Time(false)
				require.Equal(t, shown, again)
			}
		}
	})
}
