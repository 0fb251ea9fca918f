package toyfamily

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/npz"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/ml"
)

// The toy predicts the class with the nearest centre. A round has two exchanges: the first
// measures how far each class's rows lie from its centre, and the second counts which classes the
// same centres predict too often. A node keeps the centres from the first for the second.

const toyName ml.Kind = "toy"

var nudge = param.NewNumber("nudge", "how far a class's bias moves for each surplus prediction", 0, 1)

func init() {
	families.Register(&family.Family{
		Name: toyName, Tag: 't',
		Parameters: []param.Definition{param.Rounds.WithDefault(6), nudge.WithDefault(0.01).Searched("0.001..0.1")},
		Check:      func(param.Values) error { return nil },
		Encoding: family.Encoding{
			Standardise: true,
			Shards:      func(int, int) int { return 3 },
			NewBuilder:  func(features, _ int, _ family.Target) family.Builder { return &block{Width: features} },
			Row: func(b ml.Block, row int, _ family.Target, features []float64) family.Row {
				copy(features, b.(*block).X[row])
				return family.Row{Features: features, Target: float64(b.(*block).Classes[row])}
			},
		},
		NewLearner: func(setup family.Setup) (family.Learner, error) {
			param.Rounds.Settle(setup.Values, 6)
			return &learner{nudge.Settle(setup.Values, 0.01), centres{setup.Classes, make([]float64, setup.Classes*(setup.Features+1))}}, nil
		},
		DecodeTask: func(b []byte, _ int) (family.Task, error) { return decode[task](b) },
		ReadBlock: func(r io.Reader, size int64) (ml.Block, error) {
			b := new(block)
			return b, json.NewDecoder(io.LimitReader(r, size)).Decode(b)
		},
		LoadWeights: func(archive *npz.Reader, manifest []byte, _ *table.Schema) (family.Weights, error) {
			described, err := decode[toyManifest](manifest)
			if err != nil {
				return nil, err
			}
			values, _, err := archive.Matrix("centres", described.Classes)
			return centres{described.Classes, values}, err
		},
	})
}

func decode[T any](b []byte) (*T, error) {
	value := new(T)
	return value, json.Unmarshal(b, value)
}

func appendJSON(b []byte, value any) ([]byte, error) {
	encoded, err := json.Marshal(value)
	return append(b, encoded...), err
}

type block struct {
	Width   int
	X       [][]float64
	Classes []int

	kept atomic.Pointer[task] // the latest that had centres
}

func (b *block) Append(row family.Row) {
	b.X, b.Classes = append(b.X, slices.Clone(row.Features)), append(b.Classes, int(row.Target))
}

func (b *block) Block() ml.Block { return b }
func (b *block) Kind() ml.Kind   { return toyName }
func (b *block) Rows() int       { return len(b.X) }
func (b *block) Features() int   { return b.Width }
func (b *block) Size() int64     { return int64(8 * len(b.X) * b.Width) }

func (b *block) WriteTo(w io.Writer) (int64, error) {
	encoded, _ := json.Marshal(b)
	n, err := w.Write(encoded)
	return int64(n), err
}

// centres has a row for each class: its centre, then its bias.
type centres struct {
	Classes int
	Values  []float64
}

type toyManifest struct {
	Classes int `json:"classes"`
}

func (c centres) row(class int) []float64 {
	width := len(c.Values) / c.Classes
	return c.Values[class*width:][:width]
}

func (c centres) nearest(x []float64) (best int) {
	lowest := math.Inf(1)
	for class := range c.Classes {
		if distance := floats.Distance(x, c.row(class)[:len(x)], 2) + c.row(class)[len(x)]; distance < lowest {
			best, lowest = class, distance
		}
	}
	return best
}

func (c centres) Kind() ml.Kind { return toyName }
func (c centres) Outputs() int  { return c.Classes }
func (c centres) Manifest() any { return toyManifest{c.Classes} }

func (c centres) Store(archive *npz.Writer) {
	npz.Put(archive, "centres", mat.NewDense(c.Classes, len(c.row(0)), c.Values))
}

func (c centres) Predict(features []float64, rows int, out []float64) {
	clear(out)
	width := len(features) / rows
	for row := range rows {
		out[row*c.Classes+c.nearest(features[row*width:][:width])] = 1
	}
}

type task struct {
	Counting bool
	// ID names the centres, which an abridged task leaves out.
	ID      uint32
	Centres *centres
}

// The two exchanges have answers of different types, and neither is a delta.
type (
	offsets struct{ centres } // with the class's rows in place of its bias
	surplus []int
)

func (o offsets) Finite() bool                          { return !floats.HasNaN(o.Values) }
func (o offsets) AppendBinary(b []byte) ([]byte, error) { return appendJSON(b, o) }
func (s surplus) Finite() bool                          { return true }
func (s surplus) AppendBinary(b []byte) ([]byte, error) { return appendJSON(b, s) }

func (t *task) Kind() ml.Kind                         { return toyName }
func (t *task) AnswerBytes() int                      { return 1 << 10 }
func (t *task) AppendBinary(b []byte) ([]byte, error) { return appendJSON(b, t) }

func (t *task) Abridged() family.Task {
	if t.Counting {
		return &task{Counting: true, ID: t.ID}
	}
	return t
}

func (t *task) DecodeAnswer(b []byte, _ family.Answer) (family.Answer, error) {
	if t.Counting {
		answer, err := decode[surplus](b)
		return *answer, err
	}
	answer, err := decode[offsets](b)
	return *answer, err
}

// What became of abridged tasks, and a switch that makes nodes forget.
var (
	stateFound, stateMissed atomic.Int64
	forgetful               atomic.Bool
)

func (t *task) Run(_ context.Context, _ *ml.Workers, rows ml.Block, _ int, _ family.Answer) (family.Answer, error) {
	b, c := rows.(*block), t.Centres
	switch kept := b.kept.Load(); {
	case c != nil:
		b.kept.Store(t)
	case kept == nil || kept.ID != t.ID || forgetful.Load():
		stateMissed.Add(1)
		return nil, family.ErrMissingState
	default:
		stateFound.Add(1)
		c = kept.Centres
	}
	counts, sums := make(surplus, c.Classes), offsets{centres{c.Classes, make([]float64, len(c.Values))}}
	for i, x := range b.X {
		class := b.Classes[i]
		counts[c.nearest(x)]++
		counts[class]--
		floats.Add(sums.row(class)[:len(x)], x)
		floats.Sub(sums.row(class)[:len(x)], c.row(class)[:len(x)])
		sums.row(class)[len(x)]++
	}
	if t.Counting {
		return counts, nil
	}
	return sums, nil
}

type learner struct {
	nudge float64
	centres
}

func (l *learner) Round(ctx context.Context, _ ml.Position, exchange family.Exchange) error {
	before, total := l.Weights().(centres), centres{l.Classes, make([]float64, len(l.Values))}
	id := crc32.ChecksumIEEE(fmt.Append(nil, before))
	err := exchange(ctx, &task{ID: id, Centres: &before}, func(_, _ int, answer family.Answer) {
		floats.Add(total.Values, answer.(offsets).Values)
	})
	if err != nil {
		return err
	}
	bias := len(l.row(0)) - 1
	for class := range l.Classes {
		floats.AddScaled(l.row(class)[:bias], 0.5/total.row(class)[bias], total.row(class)[:bias])
	}
	return exchange(ctx, &task{Counting: true, ID: id, Centres: &before}, func(_, rows int, answer family.Answer) {
		for class, count := range answer.(surplus) {
			l.row(class)[bias] += l.nudge * float64(count) / float64(rows)
		}
	})
}

func (l *learner) Score(_ context.Context, _ *ml.Workers, rows ml.Block) (sums metric.Sums, _ error) {
	for i, x := range rows.(*block).X {
		if sums.Rows++; l.nearest(x) != rows.(*block).Classes[i] {
			sums.Wrong++
		}
	}
	return sums, nil
}

func (l *learner) Done() bool                     { return false }
func (l *learner) Weights() family.Weights        { return centres{l.Classes, slices.Clone(l.Values)} }
func (l *learner) MarshalBinary() ([]byte, error) { return json.Marshal(l.centres) }
func (l *learner) UnmarshalBinary(b []byte) error { return json.Unmarshal(b, &l.centres) }
