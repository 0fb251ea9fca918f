//go:build linux

package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// parts relays the Go benchmarks that need no peer.
func (b *bench) parts() {
	tasks := b.goBenchmark(firstCore, "./ml/classic", "StandardTask", "ns/op")
	reference := slices.IndexFunc(tasks, func(f figure) bool { return f.name == "reference" })
	if reference < 0 {
		b.fail(fmt.Errorf("BenchmarkStandardTask has no reference among %v", tasks))
		return
	}
	b.row("One task of the last round\tms\t× gonum reference")
	for _, task := range tasks {
		b.row("%s\t%.2f\t%.1f", task.name, task.value/1e6, tasks[reference].value/task.value)
	}
	b.row("\n  Reading, one core\tMB/s")
	for _, form := range b.goBenchmark(firstCore, "./dataset", "Read", "MB/s") {
		b.row("%s\t%.0f", form.name, form.value)
	}
	b.row("\n  The coordinator's own cost\tµs a task")
	for _, size := range b.goBenchmark(twoCores, "./coordinator/internal/pool", "TaskCost", "ns/task") {
		b.row("%s\t%.1f", size.name, size.value/1e3)
	}
}

// A figure is the result of one case of a Go benchmark.
type figure struct {
	name  string
	value float64
}

// goBenchmark runs each case of a benchmark three times, and keeps the fastest run's value in unit.
func (b *bench) goBenchmark(on cores, pkg, benchmark, unit string) (figures []figure) {
	output := b.command(on, "go", "test", pkg, "-run", "^$", "-bench", "^Benchmark"+benchmark+"$", "-benchtime", "0.2s", "-count", "3").stdout
	for line := range strings.Lines(string(output)) {
		fields := strings.Fields(line)
		at := slices.Index(fields, unit)
		if at < 1 {
			continue
		}
		value, err := strconv.ParseFloat(fields[at-1], 64)
		b.fail(err)
		// Go appends the number of cores to a name unless it is 1.
		name := strings.TrimSuffix(strings.TrimPrefix(fields[0], "Benchmark"+benchmark+"/"), "-2")
		switch last := len(figures) - 1; {
		case last < 0 || figures[last].name != name:
			figures = append(figures, figure{name, value})
		case strings.HasSuffix(unit, "/s"):
			figures[last].value = max(figures[last].value, value)
		default:
			figures[last].value = min(figures[last].value, value)
		}
	}
	return figures
}
