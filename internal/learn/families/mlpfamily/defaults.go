package mlpfamily

import (
	"cmp"
	"math"
	"strconv"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/ml/mlp"
)

// withDefaults fills what the user has left open.
func withDefaults(given mlp.Recipe, setup family.Setup) (mlp.Recipe, error) {
	if setup.Target.IsNumber() {
		if given.Smoothing != nil && *given.Smoothing > 0 {
			return given, &param.Error{Name: smoothing.Name, Cause: "applies only to classes, and this job predicts a number"}
		}
		return given.WithRegressionDefaults(setup.Features, setup.ShardRows), nil
	}
	recipe := given.WithDefaults(setup.Features, setup.Classes, setup.ShardRows)
	// Smoothing helps to tell many classes apart. Among few, it lifts a rare class's probability far above its share.
	const manyClasses = 20
	if setup.Table && !setup.AsReleased && setup.Classes <= manyClasses {
		recipe.Smoothing = cmp.Or(given.Smoothing, new(0.0))
		recipe.WeightDecay = cmp.Or(given.WeightDecay, new(calibratedDecay(*recipe.WeightDecay, setup.Features)))
	}
	return recipe, nil
}

// calibratedDecay takes over from smoothing in keeping a network from certainty. The more features
// there are, the more easily it tells single rows apart, and learns their noise as if it were sure.
func calibratedDecay(usual float64, features int) float64 {
	const fewFeatures, most = 8, 0.01
	decay := max(usual, min(most, usual*math.Sqrt(float64(features)/fewFeatures)))
	// Two digits are all that a default means.
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(decay, 'g', 2, 64), 64)
	return rounded
}
