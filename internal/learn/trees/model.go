package trees

import (
	"errors"
	"slices"
	"sync"
)

// A Model is trained trees. It must not be changed, and is safe for concurrent use.
type Model struct {
	Frame
	// Trees are in the order of the rounds, then of the members, then of the outputs.
	Trees []Tree

	binners func() []binner
	walker  func() *walker
	batches sync.Pool
}

func newModel(f Frame, all []Tree) *Model {
	return &Model{
		Frame: f, Trees: all,
		binners: sync.OnceValue(func() []binner { return newBinners(f.Columns) }),
		walker:  sync.OnceValue(func() *walker { return newWalker(all) }),
	}
}

// NewModel checks parts that may come from anyone.
func NewModel(f Frame, all []Tree) (*Model, error) {
	if !f.valid() || !(Tree{Values: []float32{slices.Min(f.Start), slices.Max(f.Start)}}).valid(0) {
		return nil, errors.New("its bins, classes or first scores are damaged")
	}
	if len(all)%f.width() != 0 || slices.ContainsFunc(all, func(t Tree) bool { return !t.valid(len(f.Columns)) }) {
		return nil, errors.New("its trees are damaged")
	}
	return newModel(f, all), nil
}

// Outputs is the length of a row's prediction: a probability for each class, or one number.
func (m *Model) Outputs() int { return max(m.Classes, 1) }

// Member is one member of the ensemble alone, which can be judged on the fold that it held out.
func (m *Model) Member(member int) *Model {
	f, width := m.Frame, len(m.Start)
	f.Members = 1
	var own []Tree
	for at := member * width; at < len(m.Trees); at += m.width() {
		own = append(own, m.Trees[at:at+width]...)
	}
	return newModel(f, own)
}

// Predict reads so many rows of features, and writes a row of out for each.
func (m *Model) Predict(features []float64, rows int, out []float64) {
	// The bins of a batch stay in the nearest cache while every tree sorts its rows.
	const batchRows = 512
	batch, reused := m.batches.Get().(*running)
	if !reused {
		batch = new(running)
	}
	defer m.batches.Put(batch)
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)

	binners, width := m.binners(), m.width()
	for first := 0; first < rows; first += batchRows {
		batch.resize(min(batchRows, rows-first), len(binners), 0)
		for feature := range binners {
			binValues(&binners[feature], batch.column(feature), features[first*len(binners)+feature:], len(binners))
		}
		batch.restart(&m.Frame)
		if rows <= walkRows && m.walker() != nil {
			for row := range rows {
				m.walker().addTo(batch, row)
			}
		} else {
			for i, tree := range m.Trees {
				tree.addTo(batch.scoresOf(i%width), &batch.binned, 0, s)
			}
		}
		batch.predict(&m.Frame, 0, out[first*m.Outputs():][:batch.rows*m.Outputs()], s)
	}
}
