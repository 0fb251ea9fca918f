//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/families/treesfamily"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/npz"
)

const (
	treeColumns            = 28
	treeRows, treeTestRows = 1_000_000, 500_000
	treeSeed, treeTestSeed = 1, 2
)

// treeJob has the settings of trees_speed.py.
func treeJob(path string, rounds int) []string {
	return []string{
		path, "--label", "y", "--holdout", "0", "--model", "trees", "--rounds", strconv.Itoa(rounds), "--patience", "0",
		"--depth", "6", "--bins", "255", "--eta", "0.1", "--row-share", "1", "--column-share", "1", "--ensemble", "1",
	}
}

// treeRow draws normal numbers of four decimals, and a class whose odds depend on half of them,
// through products, a wave, a step and a slope.
func treeRow(random *rand.Rand, x []float64) (class int) {
	for i := range x {
		x[i] = math.Round(1e4*random.NormFloat64()) / 1e4
	}
	odds := x[0]*x[1] + math.Sin(2*x[2]) + x[3]*math.Abs(x[4])
	if x[5] > 0.5 {
		odds += x[6]
	}
	for i, value := range x[7:14] {
		odds += value / float64(2+i)
	}
	if random.Float64() < 1/(1+math.Exp(-odds)) {
		return 1
	}
	return 0
}

func (b *bench) writeTreeTable(name string, rows int, seed uint64) string {
	path := filepath.Join(b.scratch, name)
	b.write(path, func(w io.Writer) {
		random, x := rand.New(rand.NewPCG(seed, 0)), make([]float64, treeColumns)
		for i := range x {
			fmt.Fprintf(w, "x%02d,", i)
		}
		line := []byte("y\n")
		for range rows {
			class := treeRow(random, x)
			for _, value := range x {
				line = append(strconv.AppendFloat(line, value, 'f', -1, 64), ',')
			}
			_, _ = w.Write(append(strconv.AppendInt(line, int64(class), 10), '\n')) // Flush reports it.
			line = line[:0]
		}
	})
	return path
}

// A treeRun is what trees_speed.py prints, and the cost of the whole process.
type treeRun struct {
	LogLoss        float64 `json:"log_loss"`
	Seconds        float64 `json:"seconds"`
	PredictSeconds float64 `json:"predict_seconds"`

	process measurement
}

func (b *bench) trees() {
	train, test := b.writeTreeTable("trees.csv", treeRows, treeSeed), b.writeTreeTable("trees-test.csv", treeTestRows, treeTestSeed)
	peer := func(name string) func() treeRun {
		return func() (run treeRun) {
			run.process = b.command(twoCores, b.treesPython, "-B", filepath.Join(b.peers, "trees_speed.py"), name, train, test)
			b.fail(json.Unmarshal(run.process.stdout, &run))
			return run
		}
	}
	runs := byTurns(3, peer("lightgbm"), peer("xgboost"), func() treeRun { return b.trainTrees(train, test) })
	lightgbm, xgboost, ours := bestTreeRun(runs[0]), bestTreeRun(runs[1]), bestTreeRun(runs[2])

	b.row("\tbinning and training: seconds\twhole process\tpeak MB\ttest log loss\tpredicting %d rows: seconds", treeTestRows)
	row := func(name string, run treeRun) {
		b.row("%s\t%.1f\t%.1f\t%.0f\t%.4f\t%.2f", name, run.Seconds, run.process.wall, run.process.peakMB, run.LogLoss, run.PredictSeconds)
	}
	row("lightgbm", lightgbm)
	row("xgboost", xgboost)
	row("gaggle", ours)
	b.row("It trains %.1f× as fast as the faster peer, at %.3f of XGBoost's log loss, and predicts %.1f× as fast as XGBoost.",
		min(lightgbm.Seconds, xgboost.Seconds)/ours.Seconds, ours.LogLoss/xgboost.LogLoss, xgboost.PredictSeconds/ours.PredictSeconds)
	b.nodeGain("the million rows", treeJob(train, 200)...)
}

// bestTreeRun is the run that trained fastest, with the fastest prediction of any.
func bestTreeRun(runs []treeRun) treeRun {
	best := slices.MinFunc(runs, func(a, b treeRun) int { return cmp.Compare(a.Seconds, b.Seconds) })
	for _, run := range runs {
		best.PredictSeconds = min(best.PredictSeconds, run.PredictSeconds)
	}
	return best
}

// trainTrees does with gaggle what trees_speed.py does with a peer.
func (b *bench) trainTrees(train, test string) treeRun {
	saved := filepath.Join(b.scratch, "trees.npz")
	m := b.train(twoCores, append(treeJob(train, 200), "--out", saved)...)
	var scores metric.Scores
	b.fail(json.Unmarshal(b.command(twoCores, b.gaggle, "eval", "--json", saved, test).stdout, &scores))
	return treeRun{LogLoss: loss(scores.Metrics), Seconds: m.TrainingSeconds, PredictSeconds: b.predictTrees(saved), process: m}
}

// predictTrees times the test rows on two threads. It draws them anew a part at a time, because a
// child's peak memory counts this process's.
func (b *bench) predictTrees(path string) (seconds float64) {
	weights, err := loadTrees(path)
	if b.fail(err); b.err != nil {
		return 0
	}
	const partRows = 50_000
	random, x := rand.New(rand.NewPCG(treeTestSeed, 0)), make([]float64, partRows*treeColumns)
	for range treeTestRows / partRows {
		for row := range slices.Chunk(x, treeColumns) {
			treeRow(random, row)
		}
		start := time.Now()
		var threads sync.WaitGroup
		for half := range slices.Chunk(x, len(x)/2) {
			threads.Go(func() { weights.Predict(half, partRows/2, make([]float64, partRows/2*weights.Outputs())) })
		}
		threads.Wait()
		seconds += time.Since(start).Seconds()
	}
	return seconds
}

// loadTrees goes round package model, which predicts from text.
func loadTrees(path string) (weights treesfamily.Weights, _ error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return weights, err
	}
	archive, err := npz.NewReader(file)
	if err != nil {
		return weights, err
	}
	text, _, err := npz.Get[byte](archive, "manifest")
	if err != nil {
		return weights, err
	}
	var manifest struct {
		treesfamily.Manifest
		Schema table.Schema
	}
	if err := json.Unmarshal(text, &manifest); err != nil {
		return weights, err
	}
	return treesfamily.LoadWeights(archive, manifest.Manifest, &manifest.Schema)
}

func (b *bench) treesGrowth() {
	b.row("rows\tbinning and training: seconds\tµs a row\twhole process: µs a row\tpeak MB\tbytes a row")
	for _, rows := range []int{100_000, 1_000_000, 10_000_000} {
		m := b.train(twoCores, append(treeJob(b.writeTreeTable("trees.csv", rows, treeSeed), 50), "--max-shard-size", "4GiB")...)
		each := 1e6 / float64(rows)
		b.row("%d\t%.1f\t%.2f\t%.2f\t%.0f\t%.0f", rows, m.TrainingSeconds, each*m.TrainingSeconds, each*m.wall, m.peakMB, each*m.peakMB)
	}
}
