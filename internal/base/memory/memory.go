// Package memory says whether something can fit within the limits that a process was given.
package memory

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// A limit bounds the memory of this process.
type limit struct {
	bytes uint64
	// outside is the part that goes to other things than Go's heap.
	outside uint64
	setBy   string
}

func (l limit) room() uint64 { return l.bytes - min(l.bytes, l.outside) }

func tightest() limit {
	least := limit{bytes: uint64(debug.SetMemoryLimit(-1)), setBy: "GOMEMLIMIT"}
	if bytes, err := memlimit.FromCgroup(); err == nil && bytes < least.room() {
		least = limit{bytes: bytes, setBy: "the container or cgroup"}
	}
	if space, known := addressSpace(); known && space.room() < least.room() {
		least = space
	}
	return least
}

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// Check refuses so many more bytes if they cannot fit beside what the process holds. Its error continues a
// sentence that starts with what needs them. Without a known limit everything fits.
func Check(bytes float64) error {
	const harmless = 4 << 20 // This spares small jobs the reading of the limits.
	if bytes < harmless {
		return nil
	}
	l := tightest()
	fits := func(held uint64) bool { return l.bytes == math.MaxInt64 || bytes+float64(held) <= float64(l.room()) }
	if fits(metric("/memory/classes/heap/objects:bytes")) {
		return nil
	}
	runtime.GC() // Garbage must not count.
	held := metric("/gc/heap/live:bytes")
	if fits(held) {
		return nil
	}
	return fmt.Errorf("needs at least %s of memory, and this process may use %s (set by %s), of which %s is taken",
		humanize.IBytes(uint64(min(bytes, 1<<63))), humanize.IBytes(l.bytes), l.setBy, humanize.IBytes(held+l.outside))
}
