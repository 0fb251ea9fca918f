package memory

import (
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// addressSpace is the limit of `ulimit -v`, which also counts what the runtime has only reserved.
func addressSpace() (space limit, known bool) {
	var set unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &set) != nil || set.Cur == unix.RLIM_INFINITY {
		return space, false
	}
	space = limit{bytes: set.Cur, setBy: "ulimit -v"}
	if self, err := procfs.Self(); err == nil {
		if stat, err := self.Stat(); err == nil {
			mapped := uint64(stat.VirtualMemory())
			space.outside = mapped - min(mapped, metric("/memory/classes/total:bytes"))
		}
	}
	return space, true
}
