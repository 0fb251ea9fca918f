package gaggletest

import (
	"fmt"
	"regexp"
	"strings"
)

// Count is how often the process has printed the text so far.
func (p *Process) Count(text string) int { return strings.Count(p.Output(), text) }

// AwaitCount waits until the process has printed the text so many times, at most 1000.
func (p *Process) AwaitCount(text string, count int) {
	p.t.Helper()
	p.Await(fmt.Sprintf(`(?s)(?:%s.*?){%d}`, regexp.QuoteMeta(text), count))
}

// Exited is closed when the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }
