// Package sweep searches for a job's best parameters with Hyperband.
//
// Trials train on most of the training rows and are ranked on the rest. Only the
// winner ever meets the validation rows.
package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/sweep/internal/hyperband"
)

// The defaults of a [Spec].
const (
	DefaultMinRounds = 1
	DefaultMaxRounds = 81
	DefaultFactor    = 3
	DefaultParallel  = 4
)

const (
	specVersion   = 2
	secondVersion = 2 // It adds Grid and Metric.
	maxRounds     = 100_000
	maxTrials     = 10_000
	maxParallel   = 256
)

// A Spec says what to search and how hard. A zero field means its default.
// The job queue stores it as JSON.
type Spec struct {
	Version int `json:"version,omitzero"`
	// Ranges gives each searched parameter's range, "1e-5..1e-2", or its choices, "64/128/256".
	// Without any, the sweep takes ranges that suit the model.
	Ranges    map[string]string `json:"ranges,omitzero"`
	MinRounds int               `json:"min_rounds,omitzero"`
	MaxRounds int               `json:"max_rounds,omitzero"`
	Factor    int               `json:"factor,omitzero"`
	// Random spends Hyperband's budget on plain random search instead.
	Random bool `json:"random,omitzero"`
	// Grid trains every combination of the choices for MaxRounds instead.
	Grid bool `json:"grid,omitzero"`
	// Metric ranks the trials: error, log_loss, auc, average_precision, rmse, mae or r2. Without it,
	// the error or the RMSE does. Ties go to the lower log loss.
	Metric string `json:"metric,omitzero"`
	// Parallel is how many trials train at once. It does not change the result.
	Parallel int `json:"parallel,omitzero"`
}

// Check fills in the defaults but for Ranges. A setting at fault gives a *param.Error.
func (s Spec) Check() (Spec, error) {
	// A spec takes the lowest version that has its settings, so that an older gaggle runs what it can and refuses the rest.
	if s.Version = cmp.Or(s.Version, 1); (s.Grid || s.Metric != "") && s.Version == 1 {
		s.Version = secondVersion
	}
	s.MinRounds, s.MaxRounds = cmp.Or(s.MinRounds, DefaultMinRounds), cmp.Or(s.MaxRounds, DefaultMaxRounds)
	s.Factor, s.Parallel = cmp.Or(s.Factor, DefaultFactor), cmp.Or(s.Parallel, DefaultParallel)
	for _, setting := range []struct {
		name               string
		value, least, most int
	}{
		{"version", s.Version, 1, specVersion},
		{"max_rounds", s.MaxRounds, 1, maxRounds},
		{"min_rounds", s.MinRounds, 1, s.MaxRounds},
		{"factor", s.Factor, 2, 100},
		{"parallel", s.Parallel, 1, maxParallel},
	} {
		if setting.value < setting.least || setting.value > setting.most {
			return s, &param.Error{Name: setting.name, Cause: fmt.Sprintf("must be from %d to %d, not %d", setting.least, setting.most, setting.value)}
		}
	}
	space, err := parseSpace(s.Ranges)
	switch err = cmp.Or(err, checkMetric(s.Metric)); {
	case err != nil:
		return s, err
	case s.Grid && s.Random:
		return s, &param.Error{Name: "grid", Cause: "does not go with random search"}
	case s.Grid:
		return s, space.checkGrid()
	}
	if trials := hyperband.Trials(s.plan(space)); trials > maxTrials {
		return s, &param.Error{Name: "min_rounds", Cause: fmt.Sprintf("must be higher: this sweep has %d trials, and the limit is %d", trials, maxTrials)}
	}
	return s, nil
}

func (s Spec) plan(space space) []hyperband.Bracket {
	if s.Grid {
		return []hyperband.Bracket{{{Trials: space.combinations(), Rounds: s.MaxRounds}}}
	}
	plan := hyperband.Plan(s.MinRounds, s.MaxRounds, s.Factor)
	if s.Random {
		return hyperband.RandomSearch(plan)
	}
	return plan
}

// A Plan is what a sweep will do.
type Plan struct {
	// Brackets has each bracket's first rung.
	Brackets []hyperband.Rung `json:"brackets"`
	// Warning is set if the plan tries little of what there is to search.
	Warning string `json:"warning,omitzero"`
}

// Plan lays out a checked spec, and counts the rounds of all its trials.
func (s Spec) Plan() (plan Plan, rounds int) {
	space, _ := parseSpace(s.Ranges) // Check has refused what does not parse.
	brackets := s.plan(space)
	plan.Warning = space.tooFew(hyperband.Trials(brackets))
	for _, bracket := range brackets {
		plan.Brackets = append(plan.Brackets, bracket[0])
	}
	return plan, hyperband.Budget(brackets)
}

// Searchable reports whether a sweep can vary a parameter.
func Searchable(name string) bool {
	definition, _ := params.Lookup(name)
	return definition.Searchable
}

// rangesFor gives the spec's own ranges, or else the model's for the parameters that
// are not fixed. It finds a range that does not suit the model before any trial runs.
func (s Spec) rangesFor(fixed params.Params) (map[string]string, error) {
	f, err := families.Named(fixed.Model)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(f.Parameters, func(d param.Definition) bool { return d.Searchable }) {
		return nil, &param.Error{Name: "model", Cause: fmt.Sprintf("%s has no settings to search; train it as it is, or sweep another model", f.Name)}
	}
	ranges := map[string]string{}
	maps.Copy(ranges, s.Ranges)
	for _, d := range f.Parameters {
		if len(s.Ranges) == 0 && d.UsualRange != "" {
			ranges[d.Name] = d.UsualRange
		}
	}
	for _, given := range fixed.Given() {
		switch {
		case given.Name == "rounds":
			return nil, &param.Error{Name: "rounds", Cause: "is chosen by the sweep for each trial; set its maximum instead"}
		case given.Name == "follow":
			return nil, &param.Error{Name: "follow", Cause: "does not suit a sweep, whose trials must all see the same data"}
		case s.Ranges[given.Name] != "":
			return nil, &param.Error{Name: given.Name, Cause: "has both a value and a range"}
		}
		delete(ranges, given.Name)
	}
	if len(ranges) == 0 {
		return nil, &param.Error{Name: "eta", Cause: "or another parameter needs a range, such as 1e-5..1e-2, for there to be something to search"}
	}
	space, err := parseSpace(ranges)
	if err != nil {
		return nil, err
	}
	example, err := space.widest().applyTo(params.Params{Model: fixed.Model})
	if err == nil {
		_, err = example.For(param.Table)
	}
	return ranges, err
}
