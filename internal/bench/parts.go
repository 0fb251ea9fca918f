//go:build linux

package main

import "strings"

// parts relays the Go benchmarks that need no peer.
func (b *bench) parts() {
	for _, part := range []struct {
		on           cores
		pkg, pattern string
	}{
		{firstCore, "./ml/classic", "StandardTask"},
		{firstCore, "./dataset", "."},
		{twoCores, "./coordinator/internal/...", "TaskCost"},
	} {
		output := b.command(part.on, "go", "test", part.pkg, "-run", "^$", "-bench", part.pattern, "-benchmem").stdout
		for line := range strings.Lines(string(output)) {
			if result, found := strings.CutPrefix(line, "Benchmark"); found {
				b.row("%s", strings.TrimSpace(result))
			}
		}
	}
}
