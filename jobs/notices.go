package jobs

import (
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/jobs/internal/store"
)

const (
	maxNotices = 100
	// maxText bounds a notice or a cause, in bytes.
	maxText = 2000
)

// newLog words a job's notices as `gaggle train` words them on a terminal.
func (a *Attempt) newLog() *slog.Logger {
	server := a.queue.config.Log.With("job", a.ID)
	return slog.New(slog.NewMultiHandler(server.Handler(), console.New(noticeWriter{a}).Log().Handler()))
}

// noticeWriter takes one line a call.
type noticeWriter struct{ attempt *Attempt }

func (w noticeWriter) Write(line []byte) (int, error) {
	text := shorten(w.attempt.redactor.public(strings.TrimSpace(string(line))), maxText)
	w.attempt.update(func(e *entry) {
		// Each restart reads the data again, and has the same things to say about it.
		notices := slices.DeleteFunc(e.history.Notices, func(n store.Notice) bool { return n.Text == text })
		notices = append(notices, store.Notice{Time: time.Now(), Text: text})
		if len(notices) > maxNotices {
			// A stream of arrivals must not push out a warning.
			oldest := max(0, slices.IndexFunc(notices[:maxNotices], func(n store.Notice) bool { return !strings.HasPrefix(n.Text, "warning:") }))
			notices = slices.Delete(notices, oldest, oldest+1)
		}
		e.history.Notices = notices
	})
	return len(line), nil
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}
