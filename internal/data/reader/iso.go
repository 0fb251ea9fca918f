package reader

import "time"

// Every format spells its typed cells alike, so that a table gives the same model in each.

// appendMoment spells a date and time that has no zone. Midnight is the bare date, since
// pandas and Excel keep dates as midnights.
func appendMoment(b []byte, t time.Time) []byte {
	if t.Equal(t.Truncate(24 * time.Hour)) {
		return t.AppendFormat(b, time.DateOnly)
	}
	b = t.AppendFormat(b, time.RFC3339Nano)
	return b[:len(b)-len("Z")]
}

func appendClock(b []byte, t time.Time) []byte { return t.AppendFormat(b, "15:04:05.999999999") }
