package gaggletest

import (
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"
)

// A ServerLog collects the lines of a server that runs inside the test.
type ServerLog struct {
	mu      sync.Mutex
	text    strings.Builder
	written chan struct{} // nil while nobody waits
}

// Logger writes to l at the default level.
func (l *ServerLog) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l *ServerLog) Write(b []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.written != nil {
		close(l.written)
		l.written = nil
	}
	return l.text.Write(b)
}

func (l *ServerLog) String() string {
	text, _ := l.watch()
	return text
}

func (l *ServerLog) watch() (string, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.written == nil {
		l.written = make(chan struct{})
	}
	return l.text.String(), l.written
}

// Await waits until the log holds the text.
func (l *ServerLog) Await(t testing.TB, wanted string) {
	t.Helper()
	for deadline := time.After(Patience); ; {
		text, written := l.watch()
		if strings.Contains(text, wanted) {
			return
		}
		select {
		case <-written:
		case <-deadline:
			t.Fatalf("the log never said %q:\n%s", wanted, text)
		}
	}
}
