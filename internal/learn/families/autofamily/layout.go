package autofamily

import (
	"errors"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/trees"
	"github.com/gaggle/gaggle/ml/mlp"
)

const maxMembers = trees.MaxMembers

// A layout is all that the networks of a job share: their design, and how a row is scaled for it.
type layout struct {
	mlp.Design
	// A column's feature is (value − centre) / spread. Categories have 0 and 1.
	Centres []float64 `json:"centres"`
	Spreads []float64 `json:"spreads"`
}

func (l *layout) check() error {
	if len(l.Centres) != len(l.Columns) || len(l.Spreads) != len(l.Columns) || slices.ContainsFunc(l.Spreads, func(s float64) bool { return s <= 0 }) {
		return errors.New("the scales of its columns are damaged")
	}
	if l.Classes > trees.MaxClasses {
		return errors.New("it has too many classes")
	}
	return l.Check()
}

// fits also checks the layout.
func (l *layout) fits(features, classes int) error {
	if len(l.Columns) != features || l.Classes != classes {
		return errors.New("its networks are for other columns or classes")
	}
	return l.check()
}

func (l *layout) outputs() int { return max(l.Classes, 1) }

// scale appends whole rows, scaled.
func (l *layout) scale(scaled []float32, features []float64) []float32 {
	for row := range slices.Chunk(features, len(l.Columns)) {
		for i, value := range row {
			scaled = append(scaled, narrow((value-l.Centres[i])/l.Spreads[i]))
		}
	}
	return scaled
}

// narrow keeps NaN, and cuts down what is too far for float32 to work with.
func narrow(value float64) float32 {
	const far = 1e15
	if math.Abs(value) > far {
		value = math.Copysign(far, value)
	}
	return float32(value)
}

// A split says which rows each member trains on, and what they are to learn.
type split struct {
	Seed    uint64        `json:"seed"`
	Members int           `json:"members"`
	HoldOut bool          `json:"hold_out"`
	Target  family.Target `json:"target"`
}

func (s split) holdsOut(member int, hash uint64) bool {
	return s.HoldOut && trees.Fold(hash, s.Seed) == member%trees.Folds
}

// targetOf gives a row's class, or its number standardised, unless it is none that could be learnt.
func (s split) targetOf(row family.Row, classes int) (target float64, ok bool) {
	if classes > 0 {
		return row.Target, row.Target >= 0 && row.Target < float64(classes)
	}
	// No row of up to trees.MaxRows is further from their mean.
	const farthest = 1e5
	target = s.Target.Standardised(row.Target)
	return target, math.Abs(target) < farthest
}

// sampled picks one in so many rows by its place. Its content would pick all of a row's copies or none.
func sampled(row, every int) bool { return every <= 1 || row%every == 0 }
