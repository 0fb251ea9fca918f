//go:build linux

package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/cpu"

	"github.com/gaggle/gaggle/ml"
)

const (
	tries         = 5
	standardError = 0.324
	// The standard job runs 4,117 epochs of 1,500 rows, at 2,084 multiply-adds a row
	// when it goes through M (docs/model.md) and skips nothing else.
	standardFLOP = 4117 * 1500 * 2084 * 2.0
)

// right keeps a fast wrong answer from being reported as a time.
func (b *bench) right(m measurement) measurement {
	if m.ValidationError != standardError {
		b.fail(fmt.Errorf("the standard job gave %v, not %v", m.ValidationError, standardError))
	}
	return m
}

func (b *bench) numpy(args ...string) measurement {
	return b.peer(b.python, 1, "classic_numpy.py", args...)
}

// numpyWithoutAVX512 is the peer that an AVX2 machine would have. It runs only
// where GAGGLE_KERNEL makes this machine stand in for one.
func (b *bench) numpyWithoutAVX512() float64 {
	if ml.Kernel() != "avx2" || !cpu.X86.HasAVX512F {
		return math.Inf(1)
	}
	return b.right(b.command(twoCores, "env", "OPENBLAS_NUM_THREADS=1", "OPENBLAS_CORETYPE=Haswell",
		"NPY_DISABLE_CPU_FEATURES=AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL",
		b.python, "-B", filepath.Join(b.peers, "classic_numpy.py"), b.standardShards)).Seconds
}

func (b *bench) standard() {
	dir, nodeMB := b.standardShards, 0.0
	cluster := func() float64 {
		// New processes each time, so that no node has the shards already.
		defer b.stopServers()
		var nodes []*server
		for range 4 {
			nodes = append(nodes, b.serve(twoCores, "compute", "0"))
		}
		coordinator := b.serve(twoCores, "coordinator", "1")
		m := b.right(b.train(twoCores, dir, "--nodes", b.nodesFile(nodes...), "--coordinator", "127.0.0.1:"+coordinator.port))
		for _, node := range nodes {
			nodeMB = max(nodeMB, node.peakMB())
		}
		return m.wall
	}
	jax := func() float64 {
		if python := os.Getenv("JAX_PYTHON"); python != "" {
			return b.right(b.peer(python, 1, "classic_jax.py", dir)).Seconds
		}
		return math.Inf(1)
	}
	best := bestOf(tries,
		func() float64 { return b.right(b.numpy(dir)).Seconds },
		jax,
		func() float64 { return b.right(b.train(firstCore, dir)).wall },
		func() float64 { return b.right(b.train(twoCores, dir)).wall },
		cluster,
		func() float64 { return b.right(b.trainTwice(dir)).wall },
		func() float64 { return 1 / ml.PeakFLOPS() },
		b.numpyWithoutAVX512,
	)
	numpy, peak := best[0], 1/best[6]

	b.row("\tseconds\t× NumPy\tGFLOP/s\tof FMA peak")
	for i, row := range []struct {
		name  string
		cores float64
	}{
		{"classic_numpy.py, one thread", 1}, {"classic_jax.py, two cores", 2},
		{"gaggle train, one core", 1}, {"gaggle train, two cores", 2}, {"coordinator and 4 nodes, two cores", 2},
	} {
		if math.IsInf(best[i], 1) {
			b.row("%s\tset JAX_PYTHON\t\t\t", row.name)
			continue
		}
		flops := standardFLOP / best[i]
		b.row("%s\t%.3f\t%.1f\t%.0f\t%.0f%%", row.name, best[i], numpy/best[i], flops/1e9, 100*flops/(peak*row.cores))
	}
	if held := best[7]; !math.IsInf(held, 1) {
		b.row("NumPy held to AVX2 as well takes %.3f s, which makes gaggle's rows %.1f×, %.1f× and %.1f×.", held, held/best[2], held/best[3], held/best[4])
	}
	b.row("GFLOP/s count the job's nominal arithmetic, of which gaggle skips a part. One core's FMA peak: %.0f GFLOP/s.", peak/1e9)
	b.row("Two independent processes scale by %.2f×. A compute node peaks at %.1f MB resident.", 2*best[2]/best[5], nodeMB)
}

// shapes runs each shape on features from 0 up, as the letters are, and on centred
// ones, where no hidden unit keeps its sign and the kernel can skip least.
func (b *bench) shapes() {
	b.row("rows\td\th\tk\t× NumPy, features ≥ 0\t× NumPy, centred")
	for _, s := range []shape{
		{8, 50, 4, 5, 2}, {8, 50, 16, 20, 26}, {2, 50, 784, 256, 100}, {4, 1500, 4, 256, 2}, {4, 1500, 7, 13, 3},
		{4, 1500, 33, 5, 100}, {2, 1500, 100, 64, 10}, {2, 1500, 16, 256, 100}, {1, 1500, 784, 5, 100},
		{1, 1500, 784, 37, 10}, {1, 5000, 784, 256, 10}, {1, 5000, 784, 256, 100}, {1, 150_000, 4, 5, 2}, {1, 150_000, 17, 21, 27},
	} {
		b.row("%d\t%d\t%d\t%d\t%.1f\t%.1f", s.rows, s.features, s.hidden, s.classes, b.shapeRatio(s, 0), b.shapeRatio(s, -7))
	}
}

func (b *bench) shapeRatio(s shape, lowest int) float64 {
	dir := b.clusterFolder(s, lowest)
	work := s.shards * s.rows * (s.features + s.classes + 20) * (s.hidden + 20)
	rounds, hidden, classes := strconv.Itoa(min(50, 1+1e8/work)), strconv.Itoa(s.hidden), strconv.Itoa(s.classes)
	eta := fmt.Sprint(min(0.001, 2/float64(s.rows*max(s.features, 16))))
	var theirs, ours measurement
	best := bestOf(3,
		func() float64 {
			theirs = b.numpy(dir, rounds, "15", hidden, classes, eta)
			return theirs.Seconds
		},
		func() float64 {
			ours = b.train(firstCore, dir, "--rounds", rounds, "--hidden", hidden, "--classes", classes, "--eta", eta)
			return ours.TrainingSeconds
		})
	if ours.ValidationError != theirs.ValidationError {
		b.fail(fmt.Errorf("on %+v gaggle gave %v and NumPy %v", s, ours.ValidationError, theirs.ValidationError))
	}
	return best[0] / best[1]
}

func (b *bench) threads() {
	job := []string{b.clusterFolder(shape{1, 150_000, 16, 20, 26}, 0), "--rounds", "5", "--eta", "1e-6", "--nodes"}
	one, two := b.serve(twoCores, "compute", "0", "--threads", "1"), b.serve(twoCores, "compute", "0")
	on := func(node *server) func() float64 {
		return func() float64 { return b.train(twoCores, append(job, b.nodesFile(node))...).TrainingSeconds }
	}
	best := bestOf(tries, on(one), on(two))
	b.row("150,000 rows: %.3f s on one thread, %.3f s on two (%.2f×)", best[0], best[1], best[0]/best[1])
}

func (b *bench) growth() {
	b.row("rows\tseconds\tµs a row\tpeak MB\tbound: 1.5 × matrix + 30 MB")
	for _, times := range []int{1, 10, 100} {
		// A smaller eta keeps the steps, which are sums over rows, as they were.
		dir, eta, rows, peak := b.repeatedLetters(times), fmt.Sprint(0.0001/float64(times)), 20_000*times, 0.0
		seconds := bestOf(2, func() float64 {
			m := b.train(twoCores, dir, "--eta", eta)
			peak = max(peak, m.peakMB)
			return m.wall
		})[0]
		b.row("%d\t%.3f\t%.2f\t%.0f\t%.0f", rows, seconds, 1e6*seconds/float64(rows), peak, 1.5*float64(rows*17*8)/1e6+30)
	}
}

func (b *bench) scheduling() {
	var nodes []*server
	for _, load := range []string{"0.2", "0.4", "0.6", "0.8"} {
		nodes = append(nodes, b.serve(twoCores, "compute", load))
	}
	var seconds []float64
	for range 2 * tries {
		seconds = append(seconds, b.right(b.train(twoCores, b.standardShards, "--nodes", b.nodesFile(nodes...), "--policy", "2")).wall)
	}
	b.row("%d runs: %.2f to %.2f s", len(seconds), slices.Min(seconds), slices.Max(seconds))
}

// checkpoints takes the median of paired runs, since the cost is smaller than the
// difference between two best times of the same command.
func (b *bench) checkpoints() {
	const pairs = 61
	saved := filepath.Join(b.scratch, "checkpoints")
	for _, on := range []cores{firstCore, twoCores} {
		var ratios []float64
		for range pairs {
			b.fail(os.RemoveAll(saved))
			without := b.right(b.train(on, b.standardShards)).wall
			ratios = append(ratios, b.right(b.train(on, b.standardShards, "--checkpoint", saved)).wall/without)
		}
		slices.Sort(ratios)
		b.row("cores %s:\t%+.1f%%, the median of %d pairs", on, 100*(ratios[pairs/2]-1), pairs)
	}
}
