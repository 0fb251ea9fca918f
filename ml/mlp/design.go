package mlp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/gaggle/gaggle/ml"
)

// A Design describes a network that reads one feature for each column of a
// table: the number of a category, or a number that is centred and scaled, or
// NaN for a missing cell. It learns how to embed them, and is trained with
// AdamW and dropout.
//
// Its state is a slice that the caller keeps. The first [Design.Weights] numbers
// of it are a running mean of the weights, which is all that predictions need.
// The states of one network that were trained on different rows may be averaged.
type Design struct {
	Columns []Column `json:"columns"`
	// Hidden lists the widths of the hidden layers.
	Hidden []int `json:"hidden"`
	// Classes is 0 for a regression.
	Classes int `json:"classes"`
	// Dropout is the share of hidden units that training silences for each row.
	Dropout float32 `json:"dropout"`
}

// A Column is one of categories, or else one of numbers.
type Column struct {
	Categories int `json:"categories,omitzero"`
	// Knots are rising quantiles of the numbers. There is at least one.
	Knots []float32 `json:"knots,omitzero"`
	// Missing says that some training rows lack the cell.
	Missing bool `json:"missing,omitzero"`
}

// A Lesson is one stretch of a network's training.
type Lesson struct {
	// Seed selects the order of the rows and the dropout.
	Seed  uint64 `json:"seed"`
	Batch int    `json:"batch"`
	// The lesson covers this part of the schedule, which runs from 0 to 1.
	From float32 `json:"from"`
	To   float32 `json:"to"`
	// Eta is the highest learning rate. Each step shrinks the weights by WeightDecay times the rate.
	Eta         float32 `json:"eta"`
	WeightDecay float32 `json:"weight_decay"`
	// Smoothing is the share of each label that is spread over all classes.
	Smoothing float32 `json:"smoothing"`
	// Averaged is about how many of the latest steps make up the running mean.
	Averaged int `json:"averaged"`
}

// maxWidth bounds every size in a design, so that no count of weights overflows.
const maxWidth = 1 << 16

// Check refuses a design that the other methods cannot take.
func (d *Design) Check() error {
	const maxHidden, maxCategories = 16, 1 << 24
	outside := func(width int) bool { return width < 1 || width > maxWidth }
	switch {
	case len(d.Columns) == 0 || len(d.Columns) > maxCategories:
		return fmt.Errorf("the network reads %d columns", len(d.Columns))
	case len(d.Hidden) > maxHidden || slices.ContainsFunc(d.Hidden, outside):
		return fmt.Errorf("a network may have %d hidden layers at most, of 1 to %d units", maxHidden, maxWidth)
	case d.Classes < 0 || d.Classes > maxCategories:
		return fmt.Errorf("the network has %d classes", d.Classes)
	case !(d.Dropout >= 0 && d.Dropout <= 0.5):
		return fmt.Errorf("the network has a dropout of %g, outside 0 to 0.5", d.Dropout)
	}
	for i, c := range d.Columns {
		categories := c.Categories > 0 && c.Categories <= maxCategories && len(c.Knots) == 0
		numbers := c.Categories == 0 && !outside(len(c.Knots)) && allFinite(c.Knots) && slices.IsSorted(c.Knots)
		if !categories && !numbers {
			return fmt.Errorf("column %d of the network has neither categories nor rising knots", i+1)
		}
	}
	return nil
}

// A layout places the weights of a design: the layers, then a scale for each column, then the tables.
type layout struct {
	shape   shape
	columns []embedded
	tables  int // the entries of all of them
}

func (d *Design) layout() layout {
	l, inputs := layout{}, 0
	for _, c := range d.Columns {
		column := embedded{Column: c, tables: c.tableCount(), entries: c.Categories + len(c.Knots) + 1, firstInput: inputs, firstEntry: l.tables}
		inputs, l.tables = inputs+column.tables, l.tables+column.tables*column.entries
		if column.isNumber() {
			inputs++
			inner := max(0, len(c.Knots)-2)
			column.keys = slices.Repeat([]int32{math.MaxInt32}, 1<<bits.Len(uint(inner))-1)
			for k := range inner {
				column.keys[k] = keyOf(c.Knots[k+1])
			}
		}
		l.columns = append(l.columns, column)
	}
	l.shape = slices.Concat(shape{inputs}, d.Hidden, shape{max(1, d.Classes)})
	return l
}

func (l layout) weights() int { return l.shape.parameters() + len(l.columns) + l.tables }

func (l layout) split(weights []float32) (layers, scales, tables []float32) {
	rest := weights[l.shape.parameters():l.weights()]
	return weights[:l.shape.parameters()], rest[:len(l.columns)], rest[len(l.columns):]
}

// Weights counts the weights of one network.
func (d *Design) Weights() int { return d.layout().weights() }

// StateLength is the length of a state.
func (d *Design) StateLength() int { return stateParts * d.Weights() }

// Start returns the state of an untrained network, which gives every row the
// same scores: a number for each class, or one for a regression.
func (d *Design) Start(seed uint64, scores []float32) []float32 {
	l, random := d.layout(), newStream(seed, forWeights, 0, 0, 0)
	state := make([]float32, stateParts*l.weights())
	layers, scales, tables := l.split(state)
	initialiseEmbedded(l, l.shape.matrices(layers), tables, &random)
	copy(layers[len(layers)-l.shape.classes():], scores)
	setOnes(scales)
	copy(state[l.weights():], state[:l.weights()])
	return state
}

// Train takes a state once through the rows, in a random order. It waits for a
// free thread in workers, and returns soon after ctx ends. The caller answers
// for each row's class being one of the design's.
func (d *Design) Train(ctx context.Context, workers *ml.Workers, state []float32, lesson Lesson, rows Rows) error {
	set := settings{
		Epochs: 1, Batch: uint32(max(0, min(lesson.Batch, math.MaxInt32))), From: lesson.From, To: lesson.To,
		Eta: lesson.Eta, WeightDecay: lesson.WeightDecay, Smoothing: lesson.Smoothing,
	}
	if err := set.check(); err != nil {
		return fmt.Errorf("the lesson cannot be followed: %w", err)
	}
	l := d.layout()
	if len(state) != stateParts*l.weights() {
		return errors.New("the state of the network does not fit its design")
	}
	return forEach(ctx, workers, min(1, rows.Count), func(thread *thread, _ int) error {
		random := newStream(lesson.Seed, forTraining, 0, 0, 0)
		t := l.newTrainer()
		t.dropout = &dropout{drawsFor(d.Dropout), &random}
		t.adam.averageShare = 1 / float32(max(1, lesson.Averaged))
		t.adam.load(state)
		t.embedding.tabulate()
		if err := t.train(ctx, thread, set, d.loss(), rows, &random); err != nil {
			return err
		}
		t.adam.store(state)
		flushTiny(state)
		return nil
	})
}

func (d *Design) loss() loss {
	if d.Classes == 0 {
		return squaredError
	}
	return crossEntropy
}

func (l layout) newTrainer() *trainer {
	capacity := passCapacity(l.shape)
	t := newTrainer(l.shape, len(l.columns), capacity)
	t.adam = newAdam(l)
	t.adam.inputSlopes = newMatrix(l.shape.features(), capacity)
	t.layers, t.embedding = t.adam.weights.layers, newEmbedding(l, capacity, t.adam.weights.scales, t.adam.weights.tables)
	return t
}

// Predictor copies the weights at the start of each state. Its [Predictor.Values]
// are the mean of the networks' scores. It panics if a state is too short.
func (d *Design) Predictor(states ...[]float32) *Predictor {
	l := d.layout()
	p := &Predictor{features: len(l.columns), classes: l.shape.classes()}
	for _, state := range states {
		weights, scales, tables := l.split(slices.Clone(state[:l.weights()]))
		layers := l.shape.matrices(weights)
		for _, layer := range layers[1:] {
			for i := range (layer.Rows - 1) * layer.Cols {
				layer.Data[i] *= 1 - d.Dropout
			}
		}
		p.networks = append(p.networks, &flatNetwork{shape: l.shape, layers: layers, passes: &sync.Pool{New: func() any {
			pass := newPass(l.shape, len(l.columns), passCapacity(l.shape))
			pass.embedding = newEmbedding(l, pass.capacity(), scales, tables)
			return pass
		}}})
	}
	return p
}
