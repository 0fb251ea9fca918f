package footprint

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// relaxTimers lets the kernel end the process's sleeps a little late. Whenever
// an idle Go process gets a message, its monitor thread polls 50 times in 3 ms.
// On a server whose tasks take a millisecond, that is a tenth of all its time.
func relaxTimers() {
	const slack = 500 * time.Microsecond
	// It is refused in a build with cgo, which then only polls more.
	_, _, _ = syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(slack), 0)
}
