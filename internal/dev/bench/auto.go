//go:build linux

package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/gaggle/gaggle/internal/learn/families"
)

// auto times the whole of gaggle's processes against CatBoost's fitting alone, both on two cores.
func (b *bench) auto() {
	ours, theirs := b.tablesWith(families.Best), 0.0
	trainings, err := filepath.Glob(filepath.Join(b.publicTables, "*-train.csv.gz"))
	b.fail(err)
	for _, training := range trainings {
		test := strings.TrimSuffix(training, "-train.csv.gz") + "-test.csv.gz"
		theirs += b.peer(b.treesPython, 2, "trees.py", "catboost", training, test).Seconds
	}
	b.row("The tables take %.1f s, and CatBoost's fitting %.1f s: %.2f of its time.", ours, theirs, ours/theirs)

	model := []string{"--model", string(families.Best)}
	letters := b.train(twoCores, append(model, b.lettersTable(), "--label", "17", "--validate", filepath.Join(b.standardShards, "validate_letters.txt"))...)
	b.row("The letters as a table take %.1f s, for an error of %.2f%%.\n", letters.wall, 100*letters.ValidationError)

	table := filepath.Join(b.scratch, "clusters.csv")
	b.row("rows of 20 columns, 2 classes\tseconds\tµs a row\tpeak MB")
	for _, rows := range []int{100_000, 1_000_000} {
		b.writeClusters(table, rows, 20, 2, 0, 1)
		m := b.train(twoCores, append(model, table)...)
		b.row("%d\t%.1f\t%.1f\t%.0f", rows, m.wall, 1e6*m.wall/float64(rows), m.peakMB)
	}
}

// lettersTable joins the standard shards' training rows.
func (b *bench) lettersTable() string {
	table := filepath.Join(b.scratch, "letters.csv")
	shards, err := filepath.Glob(filepath.Join(b.standardShards, "train*"))
	b.fail(err)
	b.write(table, func(w io.Writer) {
		for _, shard := range shards {
			rows, err := os.ReadFile(shard)
			b.fail(err)
			_, _ = w.Write(rows) // Flush reports it.
		}
	})
	return table
}
