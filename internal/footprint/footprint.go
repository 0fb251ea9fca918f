// Package footprint keeps a long-running process small.
package footprint

import (
	"os"
	"runtime/debug"
)

// gcPercent is half of Go's default. A node's heap is mostly numbers, which the
// collector does not scan, so collecting twice as often costs little.
const gcPercent = 50

// Shrink tunes the whole process, so only a command should call it, once it has started.
func Shrink() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	unmapStartUpPages()
}
