package autofamily

import (
	"errors"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/trees"
	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
)

// The parts of a model.
const (
	ofTrees = iota
	ofNetworks
	parts
)

// A blend makes one prediction of those of the parts.
//
// A part gives a row scores: logarithms of probabilities, up to a constant, or one standardised
// number. They are calibrated to Slope·scores + Shift·base. For classes, the base is the logarithms
// of their shares, and for a number it is 1. The probabilities or numbers that result are averaged
// by the weights. Unlike a mean of scores, that bounds the harm of a part that is sure and wrong.
type blend [parts]part

type part struct {
	Slope  float64 `json:"slope"`
	Shift  float64 `json:"shift"`
	Weight float64 `json:"weight"`
}

var evenBlend = blend{{Slope: 1, Weight: 0.5}, {Slope: 1, Weight: 0.5}}

// The bounds of a calibration.
const leastSlope, mostSlope, mostShift = 0.25, 4, 2

func (b blend) check() error {
	if slices.ContainsFunc(b[:], func(p part) bool {
		return p.Slope < leastSlope || p.Slope > mostSlope || math.Abs(p.Shift) > mostShift || p.Weight < 0
	}) || math.Abs(b[ofTrees].Weight+b[ofNetworks].Weight-1) > 1e-9 {
		return errors.New("the calibration or the weights of its parts are out of range")
	}
	return nil
}

// calibrate turns one row's scores into probabilities, or into a standardised number.
func (p part) calibrate(scores, base []float32, classes int) {
	for i, score := range scores {
		scores[i] = float32(float32(p.Slope)*score) + float32(float32(p.Shift)*base[i])
	}
	if classes > 0 {
		softmax(scores)
	}
}

func (b blend) mix(byTrees, byNetworks float32) float64 {
	return float64(b[ofTrees].Weight*float64(byTrees)) + float64(b[ofNetworks].Weight*float64(byNetworks))
}

// weighted gives the networks this weight, and the trees the rest.
func (b blend) weighted(networks float64) blend {
	b[ofTrees].Weight, b[ofNetworks].Weight = 1-networks, networks
	return b
}

// baseOf is a blend's base, from what the trees have counted.
func baseOf(f *trees.Frame) []float32 {
	switch f.Classes {
	case 0:
		return []float32{1}
	case 2:
		return []float32{0, f.Start[0]}
	}
	return f.Start
}

// appendScores undoes the last step of the trees' predictions.
func appendScores(scores []float32, predictions []float64, target family.Target) []float32 {
	for _, prediction := range predictions {
		if target.IsNumber() {
			scores = append(scores, narrow(target.Standardised(prediction)))
		} else {
			scores = append(scores, float32(kernel.Log(max(prediction, 1e-30))))
		}
	}
	return scores
}

// softmax turns one row's scores into probabilities, the same on every processor.
func softmax(scores []float32) {
	highest, sum := slices.Max(scores), float32(0)
	for i := range scores {
		scores[i] -= highest
	}
	kernel.Exp(scores)
	for _, power := range scores {
		sum += power
	}
	for i := range scores {
		scores[i] /= sum
	}
}

// predict turns the trees' predictions for some rows into the model's, given the networks' scores.
func (b blend) predict(predictions []float64, byNetworks []float32, f *trees.Frame) {
	base := baseOf(f)
	first, second := make([]float32, 0, len(base)), make([]float32, len(base))
	for row := range slices.Chunk(predictions, len(base)) {
		first, byNetworks = appendScores(first[:0], row, f.Target), byNetworks[copy(second, byNetworks):]
		b[ofTrees].calibrate(first, base, f.Classes)
		b[ofNetworks].calibrate(second, base, f.Classes)
		for i := range row {
			row[i] = b.mix(first[i], second[i])
		}
		if f.Classes == 0 {
			row[0] = f.Target.Bounded(f.Target.Restored(row[0]))
		}
	}
}
