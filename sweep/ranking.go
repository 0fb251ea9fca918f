package sweep

import (
	"fmt"
	"strings"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/param"
)

// A ranking says which of two trials is the better.
type ranking struct {
	by metric.Metric
	// asReleased leaves ties unbroken, for a sweep that the first release began and so has no log losses.
	asReleased bool
}

func checkMetric(name string) error {
	if _, known := metric.Named(name); known || name == "" {
		return nil
	}
	return &param.Error{Name: "metric", Cause: fmt.Sprintf("must be %s, not %.40q", metricNames(""), name)}
}

// metricNames lists those of a task, or all for "".
func metricNames(task string) string {
	var names []string
	for _, m := range metric.Metrics() {
		if task == "" || m.Task == task {
			names = append(names, m.Name)
		}
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// newRanking takes the task's main metric for "", and refuses one that the data's task lacks.
func newRanking(name string, data *dataset.Set) (ranking, error) {
	task := metric.Classification
	if data.Schema.Target.IsNumber() {
		task = metric.Regression
	}
	by, named := metric.Named(name)
	switch {
	case !named:
		by = metric.Main(task)
	case by.Task != task:
		return ranking{}, &param.Error{Name: "metric", Cause: fmt.Sprintf("must be %s for a %s, not %s", metricNames(task), task, name)}
	}
	return ranking{by: by}, nil
}

// isMain reports whether the metric is the one that is measured after every round.
func (r ranking) isMain() bool { return r.by.Name == metric.Main(r.by.Task).Name }

// scoreOf takes a trial without a schedule at its best round. Its step never shrinks,
// so its error swings from round to round by more than good trials differ. Any other
// settles as its rate falls, and choosing among its rounds would only fit the noise.
// The other metrics are known for the last round alone.
func (r ranking) scoreOf(result *coordinator.Result, f *family.Family) (score, error) {
	best := result.Round
	for round := best - 1; round > 0 && !f.Scheduled && r.isMain(); round-- {
		if result.Errors[round] < result.Errors[best] {
			best = round
		}
	}
	s := score{Error: result.Errors[best], Round: best}
	if !r.asReleased {
		s.LogLoss = result.Scores.Metrics.LogLoss
	}
	if r.isMain() {
		return s, nil
	}
	if s.Value = r.by.Of(result.Scores.Metrics); s.Value == nil {
		needs := "a label of two classes, with held-out rows of both"
		if r.by.Task == metric.Regression {
			needs = "held-out rows whose labels differ"
		}
		return s, &param.Error{Name: "metric", Cause: fmt.Sprintf("%s needs %s", r.by.Name, needs)}
	}
	return s, nil
}

// losses gives what a trial is ranked by, and what settles a tie. Lower is better.
func (r ranking) losses(s score) (loss, tie float64) {
	if loss = s.Error; s.Value != nil {
		loss = *s.Value
	}
	if r.by.HigherIsBetter {
		loss = -loss
	}
	if s.LogLoss != nil {
		tie = *s.LogLoss
	}
	return loss, tie
}
