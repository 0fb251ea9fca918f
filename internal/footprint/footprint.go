// Package footprint keeps what a process spends on itself small, in memory and in time.
// It tunes the whole process, so only commands should call it.
package footprint

import (
	"os"
	"runtime"
	"runtime/debug"
)

// gcPercent is half of Go's default. A node's heap is mostly numbers, which the
// collector does not scan, so collecting twice as often costs little.
const gcPercent = 50

// Serve runs a server whose jobs may be over in a fraction of a second. Its
// heap may grow by up to spareBytes more between two collections.
func Serve(spareBytes int, serve func() error) error {
	// The ballast is never touched, so it takes up no memory, but the collector counts it.
	ballast := make([]byte, spareBytes)
	defer runtime.KeepAlive(ballast)
	unmapZeros(ballast)
	relaxTimers()
	return serve()
}

// PostponeCollection spares a short command the collector, until its heap reaches 12 MB.
func PostponeCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const usual, atFirst = 100, 300
	debug.SetGCPercent(atFirst)
	// The first collection finds this object unused.
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

// Shrink makes a node smaller, once it has started.
func Shrink() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	unmapStartUpPages()
}
