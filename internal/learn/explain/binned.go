package explain

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/ml"
)

// A Request says what a site is to tell of its evaluation, beside the sums and the confusions.
type Request struct {
	Shuffle bool
	// Charts asks for a regression's pairs, or for the claims of Classes and the confidences.
	Charts  bool
	Classes []int
	// Columns are the schema's whose values are to be counted in bins.
	Columns []int
	// Levels are to be tried on the rows.
	Levels []TriedLevel
}

// Sampled reports whether the answer needs an evaluation that keeps samples.
func (r Request) Sampled() bool { return r.Shuffle || r.Charts || len(r.Columns)+len(r.Levels) > 0 }

// A TriedLevel replaces a row's features from First on.
type TriedLevel struct {
	First    int
	Features []float64
}

// Binned is all that a site tells of an evaluation: sums, and counts of rows in bins.
type Binned struct {
	Sums       metric.Sums
	Unlabelled int
	// Confusions have the actual class, or -1, and the predicted one.
	Confusions []Bin

	// Loss is the mean on the Shuffled rows, and Rises follow the schema's columns.
	Shuffled int
	Loss     float64
	Rises    []Rise

	// Pairs have the actual and the predicted number. Claims have a probability and 1 if it came true, and
	// the confidences come last. Columns have a value.
	Pairs           []Bin
	Claims, Columns [][]Bin
	// Outputs has the mean prediction at each level.
	Outputs [][]float64
}

// A Bin has the rows that fall on one step of a scale, or of two.
type Bin struct{ X, Y, Rows int }

type bins map[[2]int]int

func (b bins) add(more []Bin) {
	for _, bin := range more {
		b[[2]int{bin.X, bin.Y}] += bin.Rows
	}
}

// list scales the rows of a sample up to all that it stands for.
func (b bins) list(from *sample) (list []Bin) {
	for at, rows := range b {
		if from != nil {
			rows = (rows*from.seen + len(from.rows)/2) / len(from.rows)
		}
		list = append(list, Bin{at[0], at[1], rows})
	}
	slices.SortFunc(list, func(a, b Bin) int { return cmp.Or(a.X-b.X, a.Y-b.Y) })
	return list
}

// Probabilities are binned in thousandths, on which the usual thresholds lie, and more finely below 1%.
const probabilitySteps, coarseSteps = 100_000, 100

func probabilityBin(p float64) int {
	step := int(p * probabilitySteps)
	if p >= 0.01 {
		step -= step % coarseSteps
	}
	return step
}

// Numbers to predict are binned in steps of a fiftieth of their deviation, which widen in the tails.
const targetSteps = 50

func targetBin(t table.Target, number float64) int {
	return int(math.Round(targetSteps * math.Asinh(min(max(t.Standardised(number), -1e15), 1e15))))
}

func targetOf(t table.Target, bin int) float64 {
	return t.Restored(math.Sinh(float64(bin) / targetSteps))
}

// valueStep is the width of a column's bins. It is 1, 2 or 5 times a power of ten, so that small whole numbers stay as they are.
func valueStep(c *table.Column) float64 {
	if table.TypeOf(c) == table.Category {
		return 1
	}
	power := math.Pow10(int(math.Floor(math.Log10(c.Scale / 8))))
	switch times := c.Scale / 8 / power; {
	case times >= 5:
		return 5 * power
	case times >= 2:
		return 2 * power
	}
	return power
}

// Binned answers a request, which may come from anyone. One that is out of range gives an error or a panic.
func (e *Evaluation) Binned(ctx context.Context, workers *ml.Workers, r Request) (*Binned, error) {
	b, confusions := &Binned{Sums: e.sums.Binned(), Unlabelled: e.unlabelled}, bins{}
	classes := map[string]int{}
	for class, label := range e.model.Schema.Labels {
		classes[label] = class + 1
	}
	e.tally.Each(func(actual, predicted string, rows int) {
		confusions[[2]int{classes[actual] - 1, classes[predicted] - 1}] += rows
	})
	b.Confusions = confusions.list(nil)
	if r.Shuffle {
		s, columns, err := e.shuffleAll(ctx, workers, importanceSeconds*affordable(e.model))
		if err != nil {
			return nil, err
		}
		b.Shuffled, b.Loss, b.Rises = len(s.rows), s.loss, make([]Rise, len(columns))
		for _, c := range columns {
			b.Rises[c.index] = s.riseOf(c)
		}
	}
	if r.Charts {
		e.binOutputs(b, r.Classes)
	}
	for _, index := range r.Columns {
		b.Columns = append(b.Columns, e.binColumn(index))
	}
	if len(r.Levels) > mostEffects*mostLevels {
		return nil, errors.New("it asks for too many levels")
	}
	if len(r.Levels) > 0 {
		rows, batch := e.effectRows(affordable(e.model)), newBatch(e.model)
		for _, tried := range r.Levels {
			level := Level{features: tried.Features}
			level.measure(rows, tried.First, batch)
			b.Outputs = append(b.Outputs, level.Outputs)
		}
	}
	return b, ctx.Err()
}

func (e *Evaluation) binOutputs(b *Binned, classes []int) {
	rows := e.outputs.rows
	if target := e.model.Schema.Target; target.IsNumber() {
		pairs := bins{}
		for _, row := range rows {
			pairs[[2]int{targetBin(target, row.target), targetBin(target, row.values[0])}]++
		}
		b.Pairs = pairs.list(&e.outputs)
		return
	}
	add := func(claims []claim) {
		binned := bins{}
		for _, c := range claims {
			at := [2]int{probabilityBin(c.probability)}
			if c.held {
				at[1] = 1
			}
			binned[at]++
		}
		b.Claims = append(b.Claims, binned.list(&e.outputs))
	}
	for _, class := range classes {
		add(claimsFor(rows, class))
	}
	add(confidences(rows))
}

// binColumn counts far numbers in the outermost bins, and leaves out missing cells.
func (e *Evaluation) binColumn(index int) []Bin {
	const farthest = 10_000
	column, span, values := &e.model.Schema.Columns[index], table.Spans(e.model.Schema)[index], bins{}
	decode, step := table.Facets(column)[0].Decode, valueStep(column)
	middle := math.Round(column.Mean / step)
	for _, row := range e.features.rows {
		if value := decode(row.values[span.First:span.End]); !math.IsNaN(value) {
			values[[2]int{int(min(max(math.Round(value/step)-middle, -farthest), farthest))}]++
		}
	}
	return values.list(&e.features)
}
