package gaggletest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACrashIsToldFromOtherOutput(t *testing.T) {
	const stack = "\n\ngoroutine 7 [running]:\nmain.main()\n"
	for _, crash := range []string{
		"panic: runtime error: index out of range" + stack,
		"fatal error: concurrent map writes" + stack,
		"SIGILL: illegal instruction\nPC=0x4a m=0 sigcode=2" + stack,
		"WARNING: DATA RACE\nWrite at 0xc0 by goroutine 7:\n\nGoroutine 7 (running) created at:\n",
	} {
		assert.Equal(t, crash, crashReport.FindString("an unfinished line"+crash))
	}
	for _, output := range []string{
		"SIGABRT: abort" + stack,
		`level=ERROR msg="job panicked" cause="panic: a fault" stack="` + strings.ReplaceAll(stack, "\n", `\n`) + `"`,
	} {
		assert.Empty(t, crashReport.FindString(output))
	}
}
