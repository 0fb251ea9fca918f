//go:build linux

package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/gaggle/gaggle/ml"
)

func (b *bench) mlp() {
	var errors, seconds []float64
	for seed := 1; seed <= 5; seed++ {
		m := b.train(twoCores, b.standardShards, "--model", "mlp", "--seed", strconv.Itoa(seed))
		errors, seconds = append(errors, 100*m.ValidationError), append(seconds, m.wall)
	}
	ours := stat.Mean(seconds, nil)
	b.row("\terror\tseconds\tgaggle's share of that time")
	b.row("gaggle, mean of seeds 1 to 5\t%.2f%% %.2f\t%.2f\t", stat.Mean(errors, nil), errors, ours)
	for _, threads := range []int{1, 2} {
		peer := b.peer(b.python, threads, "mlp_sklearn.py", b.standardShards)
		b.row("mlp_sklearn.py, BLAS threads: %d\t%.2f%%\t%.2f\t%.2f", threads, 100*peer.ValidationError, peer.Seconds, ours/peer.Seconds)
	}
}

// mlpFLOP counts the default mlp's training on the letters: 60 passes over 16,500 rows, with three
// products for each weight, but for the first layer's, which need no backward one. Validation is not counted.
const mlpFLOP = 60 * 16_500 * (2*16*256 + 3*(256*128+128*128+128*26)) * 2.0

func (b *bench) mlpPeak() {
	ours := func(on cores) func() float64 {
		return func() float64 { return b.train(on, b.standardShards, "--model", "mlp").TrainingSeconds }
	}
	jax := func(on cores) func() float64 {
		return func() float64 {
			if python := os.Getenv("JAX_PYTHON"); python != "" {
				return b.command(on, python, "-B", filepath.Join(b.peers, "mlp_jax.py"), b.standardShards).Seconds
			}
			return math.Inf(1)
		}
	}
	// A vector holds twice as many float32 numbers, and its multiply-add takes the same time.
	best := bestOf(tries, ours(firstCore), ours(twoCores), jax(firstCore), jax(twoCores),
		func() float64 { return 1 / (2 * ml.PeakFLOPS()) },
		func() float64 { return b.trainTwice(b.standardShards, "--model", "mlp").TrainingSeconds })
	peak, peer := 1/best[4], min(best[2], best[3])

	b.row("\tseconds\t× JAX\tGFLOP/s\tof FMA peak")
	for i, name := range []string{"gaggle, one core", "gaggle, two cores", "mlp_jax.py, one core", "mlp_jax.py, two cores"} {
		flops := mlpFLOP / best[i]
		b.row("%s\t%.2f\t%.2f\t%.0f\t%.0f%%", name, best[i], peer/best[i], flops/1e9, 100*flops/(peak*float64(1+i%2)))
	}
	b.row("One core's float32 FMA peak: %.0f GFLOP/s. Two independent processes scale by %.2f×.", peak/1e9, 2*best[0]/best[5])
	if math.IsInf(peer, 1) {
		b.row("Set JAX_PYTHON for the peer's figures.")
	}
}

func (b *bench) million() {
	const features, classes = 20, 10
	table := filepath.Join(b.scratch, "million.csv")
	// The defaults give a larger table fewer rounds, so these are fixed to show the growth.
	job := []string{table, "--rounds", "5", "--epochs", "1", "--hidden", "256,256"}

	b.row("rows\t5 rounds: seconds\tµs a row\tdefaults: seconds\tpeak MB\tbound: 3 × matrix + 100 MB")
	for _, rows := range []int{100_000, 1_000_000} {
		b.writeClusters(table, rows, features, classes, 0, 1)
		fixed, defaults := b.train(twoCores, job...), b.train(twoCores, table)
		b.row("%d\t%.2f\t%.1f\t%.1f\t%.0f\t%.0f", rows, fixed.wall, 1e6*fixed.wall/float64(rows),
			defaults.wall, max(fixed.peakMB, defaults.peakMB), 3*float64(rows*features*4)/1e6+100)
	}
	b.nodeGain("a million rows", job...)
	b.nodeGain("the standard shards", b.standardShards, "--model", "mlp")
}

// nodeGain compares what a second node adds with what the machine's second core can add at best.
func (b *bench) nodeGain(name string, job ...string) {
	defer b.stopServers()
	first, second := b.serve(firstCore, "compute", "0", "--threads", "1"), b.serve(secondCore, "compute", "0", "--threads", "1")
	on := func(nodes ...*server) func() float64 {
		return func() float64 {
			return b.train(twoCores, slices.Concat(job, []string{"--nodes", b.nodesFile(nodes...)})...).TrainingSeconds
		}
	}
	best := bestOf(2, on(first), on(first, second),
		func() float64 { return b.train(firstCore, job...).TrainingSeconds },
		func() float64 { return b.trainTwice(job...).TrainingSeconds })
	nodes, processes := best[0]/best[1], 2*best[2]/best[3]
	b.row("On %s, two one-thread nodes run %.2f× one, and two independent processes %.2f× one: %.0f%% of the speed-up, %.0f%% of what it adds.",
		name, nodes, processes, 100*nodes/processes, 100*(nodes-1)/(processes-1))
}
