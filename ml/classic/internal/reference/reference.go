// Package reference is the classic model as docs/model.md states it, one matrix
// operation a line. It is the oracle of the kernel's tests and the baseline of
// its benchmarks.
package reference

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Rows is a source of at least one labelled row.
type Rows interface {
	Rows() int
	Features() int
	Row(i int, features []float64) (label int)
}

// Data is a shard as a matrix.
type Data struct {
	x      *mat.Dense // the features behind a column of ones
	labels []int
}

// Load copies rows.
func Load(rows Rows) *Data {
	d := &Data{x: mat.NewDense(rows.Rows(), rows.Features()+1, nil), labels: make([]int, rows.Rows())}
	for i := range d.labels {
		row := d.x.RawRowView(i)
		row[0] = 1
		d.labels[i] = rows.Row(i, row[1:])
	}
	return d
}

// Train runs one task from the row-major weights v0 and w0, and returns their changes.
func (d *Data) Train(v0, w0 []float64, eta float64, epochs int) (dV, dW []float64) {
	m := d.newModel(v0, w0)
	var e, back, stepV, stepW mat.Dense
	r := m.oneHot()
	loss := m.forward()
	for range epochs {
		e.Sub(r, &m.y)
		stepV.Mul(m.z.T(), &e)
		back.Mul(&e, m.v1.T())
		back.Apply(m.mask, &back)
		stepW.Mul(d.x.T(), &back)
		floats.AddScaled(m.v.RawMatrix().Data, eta, stepV.RawMatrix().Data)
		floats.AddScaled(m.w.RawMatrix().Data, eta, stepW.RawMatrix().Data)

		before := loss
		if loss = m.forward(); math.Abs(before-loss) <= 0.2 {
			break
		}
	}
	dV, dW = m.v.RawMatrix().Data, m.w.RawMatrix().Data
	floats.Sub(dV, v0)
	floats.Sub(dW, w0)
	return dV, dW
}

// ErrorRate is the share of rows whose first highest score is not their label.
func (d *Data) ErrorRate(v, w []float64) float64 {
	m := d.newModel(v, w)
	m.score()
	wrong := 0
	for i, label := range d.labels {
		if floats.MaxIdx(m.y.RawRowView(i)) != label {
			wrong++
		}
	}
	return float64(wrong) / float64(len(d.labels))
}

type model struct {
	*Data
	classes int
	w, v    *mat.Dense
	v1      mat.Matrix // V without its bias row
	z, h    *mat.Dense // H is Z without its column of ones
	y       mat.Dense
}

func (d *Data) newModel(v, w []float64) *model {
	rows, inputs := d.x.Dims()
	hidden := len(w) / inputs
	m := &model{Data: d, classes: len(v) / (hidden + 1), z: mat.NewDense(rows, hidden+1, nil)}
	m.w, m.v = mat.NewDense(inputs, hidden, slices.Clone(w)), mat.NewDense(hidden+1, m.classes, slices.Clone(v))
	m.v1 = m.v.Slice(1, hidden+1, 0, m.classes)
	m.h = m.z.Slice(0, rows, 1, hidden+1).(*mat.Dense)
	for i := range rows {
		m.z.Set(i, 0, 1)
	}
	return m
}

func (m *model) isClass(label int) bool { return label >= 0 && label < m.classes }

func (m *model) oneHot() *mat.Dense {
	r := mat.NewDense(len(m.labels), m.classes, nil)
	for i, label := range m.labels {
		if m.isClass(label) {
			r.Set(i, label, 1)
		}
	}
	return r
}

func (m *model) score() {
	m.h.Mul(m.x, m.w)
	m.y.Mul(m.z, m.v)
}

func (m *model) forward() (loss float64) {
	m.score()
	for i, label := range m.labels {
		y := m.y.RawRowView(i)
		highest := floats.Max(y)
		for c := range y {
			y[c] = math.Exp(y[c] - highest)
		}
		floats.Scale(1/floats.Sum(y), y)
		if m.isClass(label) {
			loss -= math.Log(y[label] + 1e-6)
		}
	}
	return loss
}

func (m *model) mask(i, j int, v float64) float64 {
	if m.h.At(i, j) >= 0 {
		return v
	}
	return v * 0 // NaN stays NaN
}
