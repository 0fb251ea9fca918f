package gaggletest

import (
	"regexp"
	"testing"
)

// crashReport matches what Go prints of a crash, from its cause on. A race is reported only
// by a binary that was built with GOFLAGS=-race. SIGABRT is left out, since tests send it.
var crashReport = regexp.MustCompile(`(?ms)(panic: |fatal error: |SIG(ILL|SEGV|BUS): |WARNING: DATA RACE).*^[Gg]oroutine \d+ .*`)

// failIfCrashed shows the start of the report, which the end of a long output would lack.
func failIfCrashed(t testing.TB, args []string, output string) (crashed bool) {
	t.Helper()
	crash := crashReport.FindString(output)
	if crash != "" {
		t.Errorf("%v crashed:\n%.*s", args, shownOutput, crash)
	}
	return crash != ""
}
