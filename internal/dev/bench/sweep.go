//go:build linux

package main

import (
	"path/filepath"
	"slices"
	"strconv"
)

func (b *bench) sweeps() {
	b.row("the classic defaults, 81 rounds\t%.4f", b.train(twoCores, b.standardShards, "--rounds", "81").ValidationError)
	for _, method := range []struct {
		name  string
		flags []string
	}{{"Hyperband", nil}, {"random search", []string{"--random"}}} {
		var errors []float64
		for seed := 1; seed <= 3; seed++ {
			errors = append(errors, b.command(twoCores, slices.Concat([]string{
				b.gaggle, "sweep", b.standardShards, "--json", "--eta", "1e-5..1e-2", "--hidden", "64/128/256",
				"--seed", strconv.Itoa(seed), "--checkpoint", filepath.Join(b.scratch, method.name),
			}, method.flags)...).ValidationError)
		}
		b.row("%s, seeds 1 to 3\t%.4f", method.name, errors)
	}
}
