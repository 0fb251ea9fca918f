package explain

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/ml"
)

// An Effect is a column's partial dependence: the mean prediction when every row is given the same value there.
type Effect struct {
	Column *table.Column
	// Part is that of a date along which the prediction moves most. See [table.Facet].
	Part string
	// Levels rise by value, or are a category's commonest values. One with the value NaN may come last.
	Levels []Level
}

// A Level is one value of a column, as [table.Facet.Decode] gives it.
type Level struct {
	Value float64
	// Outputs is the mean prediction.
	Outputs []float64

	features []float64
	rows     int
}

// Swing is how far one output moves between the levels.
func (e Effect) Swing(output int) float64 {
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, level := range e.Levels {
		lowest, highest = min(lowest, level.Outputs[output]), max(highest, level.Outputs[output])
	}
	return highest - lowest
}

func (e Effect) totalSwing() (total float64) {
	for output := range e.Levels[0].Outputs {
		total += e.Swing(output)
	}
	return total
}

const mostEffects, mostLevels, mostCategories = 6, 24, 10

// leaders are the first columns of a ranking, as long as they matter beside the very first.
func leaders(ranked []Importance) []Importance {
	return slices.DeleteFunc(slices.Clone(ranked[:min(mostEffects, len(ranked))]), func(found Importance) bool { return found.Loss <= max(0, ranked[0].Loss/50) })
}

// effectRows are those that each level is tried on, if all levels may take so many predictions.
func (e *Evaluation) effectRows(predictions int) []sampledRow {
	const fewestRows, mostRows = 32, 1000
	return e.features.rows[:min(len(e.features.rows), mostRows, max(fewestRows, predictions/(mostEffects*mostLevels)))]
}

func (e *Evaluation) effects(ctx context.Context, workers *ml.Workers, ranked []Importance, predictions int) (effects []Effect, err error) {
	rows, spans := e.effectRows(predictions), table.Spans(e.model.Schema)
	for _, found := range leaders(ranked) {
		column := &e.model.Schema.Columns[found.index]
		var candidates []Effect
		for _, facet := range table.Facets(column) {
			first := spans[found.index].First + facet.First
			levels := fewLevels(e.levels(facet, first), table.TypeOf(column), len(e.features.rows))
			if len(levels) < 2 {
				continue
			}
			if err := inParallel(ctx, workers, e.model, len(levels), func(i int, b *batch) { levels[i].measure(rows, first, b) }); err != nil {
				return nil, err
			}
			candidates = append(candidates, Effect{column, facet.Part, levels})
		}
		if len(candidates) > 0 {
			effects = append(effects, slices.MaxFunc(candidates, func(a, b Effect) int { return cmp.Compare(a.totalSwing(), b.totalSwing()) }))
		}
	}
	return effects, nil
}

// levels lists the different values of the sample in rising order, NaN first.
func (e *Evaluation) levels(facet table.Facet, first int) (levels []Level) {
	all := make([]Level, len(e.features.rows))
	for i, row := range e.features.rows {
		features := row.values[first:][:facet.End-facet.First]
		all[i] = Level{Value: facet.Decode(features), features: features}
	}
	slices.SortStableFunc(all, func(a, b Level) int { return cmp.Compare(a.Value, b.Value) })
	for _, level := range all {
		if len(levels) == 0 || cmp.Compare(level.Value, levels[len(levels)-1].Value) != 0 {
			levels = append(levels, level)
		}
		levels[len(levels)-1].rows++
	}
	return levels
}

// fewLevels chooses the levels to show, of those in so many rows. NaN goes to the end, unless it is rare.
func fewLevels(levels []Level, kind table.Type, rows int) []Level {
	var missing []Level
	if len(levels) > 0 && math.IsNaN(levels[0].Value) {
		if 100*levels[0].rows >= rows {
			missing = levels[:1]
		}
		levels = levels[1:]
	}
	if kind == table.Category {
		slices.SortStableFunc(levels, func(a, b Level) int { return b.rows - a.rows })
		levels = levels[:min(len(levels), mostCategories)]
	} else if len(levels) > mostLevels {
		levels = quantiles(levels, rows)
	}
	return append(levels, missing...)
}

// quantiles leaves out the far ends. No value counts for more than two steps, or else a column
// of mostly zeros would show little but 0.
func quantiles(levels []Level, rows int) (chosen []Level) {
	const end = 0.01
	upTo, total := make([]int, len(levels)), 0
	for i, level := range levels {
		total += min(level.rows, 1+2*rows/mostLevels)
		upTo[i] = total
	}
	for step := range mostLevels {
		share := end + (1-2*end)*float64(step)/(mostLevels-1)
		at, _ := slices.BinarySearch(upTo, 1+int(share*float64(total)))
		chosen = append(chosen, levels[at])
	}
	return slices.CompactFunc(chosen, func(a, b Level) bool { return a.Value == b.Value })
}

// measure puts the level's features into each row, from the feature first on.
func (l *Level) measure(rows []sampledRow, first int, b *batch) {
	l.Outputs = make([]float64, b.length)
	for some := range slices.Chunk(rows, b.size) {
		for _, row := range some {
			features := b.next()
			copy(features, row.values)
			copy(features[first:], l.features)
		}
		for _, outputs := range b.predict() {
			for i, output := range outputs {
				l.Outputs[i] += output / float64(len(rows))
			}
		}
	}
}
