//go:build linux

package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/ml"
)

// peerScores has the test scores of each table, by peer.
type peerScores map[string]map[string]metric.Values

// loss is what models are compared by: the log loss, or a regression's RMSE.
func loss(values metric.Values) float64 {
	for _, value := range []*float64{values.LogLoss, values.RMSE} {
		if value != nil {
			return *value
		}
	}
	return 0
}

// tables measures the models that $MODELS names, or else all that can take every table.
func (b *bench) tables() {
	models := strings.Fields(os.Getenv("MODELS"))
	if len(models) == 0 {
		for _, f := range families.All() {
			if f.Encoding.Regression {
				models = append(models, string(f.Name))
			}
		}
	}
	for _, model := range models {
		b.tablesWith(ml.Kind(model))
	}
}

// tablesWith trains one model on every row of each -train file, and scores it on the -test file.
// It returns the seconds that all of its training processes took.
func (b *bench) tablesWith(model ml.Kind) (seconds float64) {
	var peers peerScores
	text, err := os.ReadFile(filepath.Join(b.publicTables, "peer-scores.json"))
	b.fail(err)
	b.fail(json.Unmarshal(text, &peers))

	var ours, lightGBM, xgboost []float64
	b.row("%s\tscore\tgaggle\tbaseline\tCatBoost\tgaggle / CatBoost\tLightGBM / CatBoost\tXGBoost / CatBoost\tseconds", model)
	for _, name := range slices.Sorted(maps.Keys(peers)) {
		catBoost, title := peers[name]["catboost"], "log loss"
		if catBoost.RMSE != nil {
			title = "RMSE"
		}
		scores, wall := b.scoreTable(model, name, catBoost.RMSE != nil)
		if b.err != nil {
			return 0
		}
		ratio := func(values metric.Values) float64 { return loss(values) / loss(catBoost) }
		ours, lightGBM, xgboost = append(ours, ratio(scores.Metrics)), append(lightGBM, ratio(peers[name]["lightgbm"])), append(xgboost, ratio(peers[name]["xgboost"]))
		last := len(ours) - 1
		b.row("%s\t%s\t%s\t%s\t%s\t%.3f\t%.3f\t%.3f\t%.1f", name, title, metric.Format(loss(scores.Metrics)), metric.Format(loss(scores.Baseline)),
			metric.Format(loss(catBoost)), ours[last], lightGBM[last], xgboost[last], wall)
		seconds += wall
	}
	b.row("geometric mean; all seconds\t\t\t\t\t%.3f\t%.3f\t%.3f\t%.1f\n",
		stat.GeometricMean(ours, nil), stat.GeometricMean(lightGBM, nil), stat.GeometricMean(xgboost, nil), seconds)
	return seconds
}

func (b *bench) scoreTable(model ml.Kind, name string, regression bool) (scores metric.Scores, seconds float64) {
	training, saved := filepath.Join(b.publicTables, name+"-train.csv.gz"), filepath.Join(b.scratch, "table.npz")
	header, err := dataset.Reader{}.Header(b.ctx, training)
	b.fail(err)
	f, err := families.Named(model)
	if b.fail(err); b.err != nil {
		return scores, 0
	}
	job := []string{training, "--model", string(model), "--label", header[len(header)-1], "--holdout", "0", "--out", saved}
	if regression && !f.Encoding.WholeNumbers {
		job = append(job, "--task", "regression") // It would take whole prices for classes.
	}
	seconds = b.train(twoCores, job...).wall
	tested := b.command(twoCores, b.gaggle, "eval", "--json", saved, filepath.Join(b.publicTables, name+"-test.csv.gz"))
	b.fail(json.Unmarshal(tested.stdout, &scores))
	return scores, seconds
}
