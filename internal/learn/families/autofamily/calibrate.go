package autofamily

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
)

// calibrate fits the blend to the held-out rows, and says what came of it.
func (l *learner) calibrate(ctx context.Context, exchange family.Exchange) error {
	const newtonSteps = 3
	model, fitted := l.trees.Model(), evenBlend
	if !l.trees.HoldsOut() {
		l.setup.Log.Info(fmt.Sprintf("auto: %s, with equal weights, since no rows could be held out to judge them", l.describe(model.Members)))
		return nil
	}
	for step := 0; ; step++ {
		v, err := l.judge(ctx, exchange, l.best[:min(len(l.best), model.Members)], model, fitted)
		if err != nil || v.rows < 1 {
			return err
		}
		if step == newtonSteps {
			l.Blend = fitted.weighted(v.networksWeight())
			l.report(v, model.Members)
			return nil
		}
		for i := range fitted {
			// A loss divided by this is minus the log likelihood.
			unit := 1.0
			if l.setup.Classes == 0 {
				unit = v.losses[i*weightSteps] / v.rows
			}
			fitted[i] = fitted[i].improved(v.curves[i], unit)
		}
	}
}

// improved takes a Newton step. A normal prior holds the slope near 1 and the shift near 0 where the rows say little.
func (p part) improved(c curve, unit float64) part {
	const deviation = 0.15
	pull := float64(unit / (deviation * deviation))
	bySlope, byShift := c.slope+float64(pull*(p.Slope-1)), c.shift+float64(pull*p.Shift)
	a, b, d := c.slopeSlope+pull, c.slopeShift, c.shiftShift+pull
	determinant := float64(a*d) - float64(b*b)
	slope := p.Slope - (float64(d*bySlope)-float64(b*byShift))/determinant
	shift := p.Shift - (float64(a*byShift)-float64(b*bySlope))/determinant
	if determinant > 0 && !math.IsNaN(slope+shift) {
		p.Slope, p.Shift = min(max(slope, leastSlope), mostSlope), min(max(shift, -mostShift), mostShift)
	}
	return p
}

// networksWeight is the mean of the weights that were tried, each counted by how likely it makes
// the held-out rows. So it stays near a half unless they clearly favour one part.
func (v *verdict) networksWeight() float64 {
	// This turns a loss into a log likelihood that is as sharp as the rows are of one mind (Huber's
	// sandwich), so that a few large misses cannot decide.
	curvature := (v.losses[evenStep+1] - v.losses[evenStep] + v.losses[evenStep-1] - v.losses[evenStep]) * weightSteps * weightSteps
	if !(v.unrest > 0 && curvature > 0) {
		return 0.5
	}
	least, odds := slices.Min(v.losses[:]), make([]float32, len(v.losses))
	for step, loss := range v.losses {
		odds[step] = narrow((least - loss) * curvature / v.unrest / 2)
	}
	kernel.Exp(odds)
	var sum, total float64
	for step, likelihood := range odds {
		chance := float64(float64(likelihood) * float64((1+step)*(1+weightSteps-step)))
		sum, total = sum+float64(chance*float64(step)), total+chance
	}
	return math.Round(100*sum/total/weightSteps) / 100
}

func (l *learner) describe(treeMembers int) string {
	return fmt.Sprintf("combined %s of trees and %s", text.Count(treeMembers, "set"), text.Count(len(l.best), "network"))
}

func (l *learner) report(v *verdict, treeMembers int) {
	name, score := "log loss", func(step int) string { return metric.Format(v.losses[step] / v.rows) }
	if target := l.setup.Target; target.IsNumber() {
		name, score = "RMSE", func(step int) string { return metric.Format(target.Scale * math.Sqrt(v.losses[step]/v.rows)) }
	}
	weight := l.Blend[ofNetworks].Weight
	l.setup.Log.Info(fmt.Sprintf("auto: %s, weighted %.2f and %.2f; on %s held out from training, a set of trees has %s %s, a network %s, and a pair of them %s",
		l.describe(treeMembers), 1-weight, weight, text.Count(int(v.rows), "row"), name, score(0), score(weightSteps), score(int(math.Round(weight*weightSteps)))))
}
