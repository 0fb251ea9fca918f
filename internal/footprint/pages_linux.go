package footprint

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapStartUpPages lets go of the program's code and constants. One binary
// holds every command, and starting it touches pages all over charts, HTTP and
// the rest. Those that are needed come back from the page cache when they are used.
func unmapStartUpPages() {
	smaps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		return
	}
	for _, m := range pristineMappings(string(smaps)) {
		// If it fails, the pages only stay.
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.start, m.end-m.start, unix.MADV_DONTNEED)
	}
}

// unmapZeros gives back the pages of zeros that the allocator has written, if it has.
func unmapZeros(zeros []byte) { _ = unix.Madvise(zeros, unix.MADV_DONTNEED) }

type mapping struct{ start, end uintptr }

// pristineMappings returns those that equal their file and always will: they are
// read-only, and hold no page that a loader or a debugger has changed.
func pristineMappings(smaps string) (pristine []mapping) {
	var current mapping
	readOnlyFile := false
	for line := range strings.Lines(smaps) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case !strings.HasSuffix(fields[0], ":"):
			// address, permissions, offset, device, inode, path
			_, err := fmt.Sscanf(fields[0], "%x-%x", &current.start, &current.end)
			readOnlyFile = err == nil && (fields[1] == "r-xp" || fields[1] == "r--p") && len(fields) > 5 && fields[5][0] == '/'
		case fields[0] == "Anonymous:":
			readOnlyFile = readOnlyFile && fields[1] == "0"
		case fields[0] == "Swap:" && fields[1] == "0" && readOnlyFile:
			pristine = append(pristine, current)
		}
	}
	return pristine
}
