package autofamily

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/trees"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/mlp"
)

// A surveyTask asks how the rows fall into the trees' bins, from which the networks get their
// quantiles. The answer has a tally for each column.
type surveyTask struct {
	// Edges are empty for a column of categories.
	Edges [][]float64 `json:"edges"`
	// One row in Every is looked at.
	Every int `json:"every"`
	// Blurred is for sites, where a bin's lowest and highest value would give many cells away.
	Blurred bool `json:"blurred,omitzero"`
}

// A tally is the number of missing cells, and then for each bin its rows, its lowest value and its highest.
type tally []float64

const binNumbers = 3

func (t tally) add(bin int, rows, lowest, highest float64) {
	switch own := t[1+binNumbers*bin:]; {
	case rows <= 0:
	case own[0] == 0:
		own[0], own[1], own[2] = rows, lowest, highest
	default:
		own[0], own[1], own[2] = own[0]+rows, min(own[1], lowest), max(own[2], highest)
	}
}

func (t tally) merge(other tally) {
	t[0] += other[0]
	for bin := range len(t) / binNumbers {
		theirs := other[1+binNumbers*bin:]
		t.add(bin, theirs[0], theirs[1], theirs[2])
	}
}

// blur keeps no value of a row but the column's extremes, and puts the edges' in place of the others.
func (t tally) blur(edges []float64) {
	for bin := range len(edges) + 1 {
		switch own := t[1+binNumbers*bin:]; {
		case own[0] == 0 || len(edges) == 0:
		case bin == 0:
			own[2] = edges[0]
		case bin == len(edges):
			own[1] = edges[bin-1]
		default:
			own[1] = float64(edges[bin-1]/2) + float64(edges[bin]/2)
			own[2] = own[1]
		}
	}
}

// quantiles has steps+1 values, from the lowest to the highest. A column with no values has zeros.
func (t tally) quantiles(steps int) []float64 {
	values, rows := make([]float64, steps+1), 0.0
	for bin := range slices.Chunk(t[1:], binNumbers) {
		rows += bin[0]
	}
	next, below := 0, 0.0
	for bin := range slices.Chunk(t[1:], binNumbers) {
		if bin[0] == 0 {
			continue
		}
		for below += bin[0]; next < steps && float64(next)*rows < below*float64(steps); next++ {
			values[next] = bin[1]
		}
		values[steps] = bin[2]
	}
	return values
}

// knots are up to ramps+1 different quantiles. Where a few values fill most rows, they are taken
// at finer steps, so that the other values are still told apart.
func (t tally) knots(ramps int) (knots []float64) {
	const finest = 32
	for steps := ramps; steps <= finest*ramps && len(knots) <= ramps/2; steps *= 2 {
		knots = slices.Compact(t.quantiles(steps))
	}
	return knots
}

func (t *surveyTask) tallies(all []float64) (tallies []tally) {
	for _, edges := range t.Edges {
		length := 1 + binNumbers*(len(edges)+1)
		tallies, all = append(tallies, all[:length]), all[length:]
	}
	return tallies
}

func (t *surveyTask) Kind() ml.Kind { return Kind }

func (t *surveyTask) NewDelta() *ml.Delta {
	length := 0
	for _, edges := range t.Edges {
		length += 1 + binNumbers*(len(edges)+1)
	}
	return &ml.Delta{F64: make([]float64, length)}
}

func (t *surveyTask) Run(ctx context.Context, workers *ml.Workers, data ml.Block, _ int, answer *ml.Delta) error {
	rows, err := blockOf(data, len(t.Edges))
	if err != nil {
		return err
	}
	*answer = *t.NewDelta()
	tallies, features := t.tallies(answer.F64), make([]float64, len(t.Edges))
	return onThread(ctx, workers, func() error {
		for row := 0; row < rows.Rows() && ctx.Err() == nil; row++ {
			if !sampled(row, t.Every) {
				continue
			}
			for column, value := range rows.Row(row, features).Features {
				if math.IsNaN(value) {
					tallies[column][0]++
				} else {
					bin, _ := slices.BinarySearch(t.Edges[column], value)
					tallies[column].add(bin, 1, value, value)
				}
			}
		}
		for column := 0; t.Blurred && column < len(tallies); column++ {
			tallies[column].blur(t.Edges[column])
		}
		return ctx.Err()
	})
}

func (t *surveyTask) AppendBinary(b []byte) ([]byte, error) {
	return appendRecord(append(b, taskVersion, surveyForm), t, nil)
}

func (t *surveyTask) decode(b []byte, _ int) error {
	_, _, err := readRecord(b, t)
	return err
}

// survey lays out the networks for the columns that the trees have binned.
func (l *learner) survey(ctx context.Context, exchange family.Exchange, binnings []trees.Binning) (*layout, error) {
	const sampleRows = 100_000
	task := &surveyTask{Edges: make([][]float64, len(binnings)), Every: 1 + l.rows/sampleRows, Blurred: l.setup.Sites}
	for i, binning := range binnings {
		if !binning.Categorical {
			task.Edges[i] = binning.Values
		}
	}
	tallies := task.tallies(task.NewDelta().F64)
	err := ask(ctx, exchange, task, func(_, _ int, answer *ml.Delta) {
		for i, other := range task.tallies(answer.F64) {
			tallies[i].merge(other)
		}
	})
	if err != nil {
		return nil, err
	}

	found := &layout{Design: mlp.Design{Hidden: l.recipe.hidden, Classes: l.setup.Classes, Dropout: l.recipe.dropout}}
	for i, tally := range tallies {
		column, centre, spread := mlp.Column{Categories: l.setup.Categories[i], Missing: tally[0] > 0}, 0.0, 1.0
		if column.Categories == 0 {
			centre, spread = centreAndSpread(tally.quantiles(4))
			for _, value := range tally.knots(l.recipe.ramps) {
				column.Knots = append(column.Knots, narrow((value-centre)/spread))
			}
			column.Knots = slices.Compact(column.Knots)
		}
		found.Columns, found.Centres, found.Spreads = append(found.Columns, column), append(found.Centres, centre), append(found.Spreads, spread)
	}
	if found.check() != nil {
		return nil, errors.New("the shards' answers about their rows contradict each other")
	}
	return found, nil
}

// centreAndSpread are the median and the interquartile range. Where most values are equal, half of
// the whole range stands in for that.
func centreAndSpread(quartiles []float64) (centre, spread float64) {
	for _, spread := range []float64{quartiles[3] - quartiles[1], (quartiles[4] - quartiles[0]) / 2} {
		if spread > 0 {
			return quartiles[2], spread
		}
	}
	return quartiles[2], 1
}
