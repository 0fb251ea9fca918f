package kernel

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSelectPairs(t *testing.T) {
	eachSet(t, func(t trial) {
		units, rows := t.between(1, 5, "units"), PanelRows*t.between(1, 4, "panels")
		signs, doubts := matrixOf[float32](t, units, rows), make([]bool, units)
		want, wantDoubts := []uint32{}, make([]bool, units)
		for unit := range units {
			share, doubtful := float64(t.between(0, 4, "share"))/4, t.between(-rows, rows-1, "doubtful")
			for row := range rows {
				sign := &signs.Data[unit*signs.Stride+row]
				switch {
				case row == doubtful:
					*sign, wantDoubts[unit] = float32(t.between(-2, 2, "sign"))/2, true
				case t.random.Float64() < share:
					*sign, want = 1.0000001, append(want, uint32(unit<<8|row))
				default:
					*sign = -1.0000001
				}
			}
			for len(want)%PairGroup != 0 {
				want = append(want, uint32(unit<<8|signs.Stride))
			}
			doubts[unit] = !wantDoubts[unit]
		}
		got, doubt := t.SelectPairs(values[uint32](t, PairsRoom(units, rows)), doubts, signs, rows)
		requireSame(t, want, got)
		requireSame(t, wantDoubts, doubts)
		require.Equal(t, slices.Contains(wantDoubts, true), doubt)
	})
}

func randomPairs(t trial, units, rows int) []uint32 {
	var pairs []uint32
	for unit := range units {
		for range PairGroup * t.between(0, 3, "groups") {
			pairs = append(pairs, uint32(unit<<8|t.random.IntN(rows)))
		}
	}
	return append(values[uint32](t, len(pairs))[:0], pairs...)
}

func TestPairDots(t *testing.T) {
	eachSet(t, func(t trial) {
		units, cols := t.between(1, 5, "units"), t.lanes*t.between(1, 19, "vectors")
		rows := matrixOf[float64](t, t.between(1, 129, "rows"), cols)
		weights := Matrix[float64]{values[float64](t, (units-1)*rows.Stride+cols), rows.Stride}
		pairs := randomPairs(t, units, (len(rows.Data)-cols)/rows.Stride+1)
		dots, sums := values[float64](t, len(pairs)), values[float64](t, units*t.lanes)
		want, wantSums := make([]float64, len(pairs)), slices.Clone(sums)
		for p, pair := range pairs {
			unit, row := int(pair>>8), int(pair&255)
			for j := range cols {
				want[p] += rows.Data[row*rows.Stride+j] * weights.Data[unit*rows.Stride+j]
			}
			wantSums[unit*t.lanes+p%t.lanes] += want[p]
		}
		t.PairDots(dots, sums, pairs, rows, weights, cols)
		requireSame(t, want, dots)
		requireSame(t, wantSums, sums)
	})
}

func TestAddPairs(t *testing.T) {
	eachSet(t, func(t trial) {
		units, height, cols := t.between(1, 5, "units"), t.between(1, 129, "rows"), t.lanes*t.between(1, 19, "vectors")
		rows, sums, pairs := matrixOf[float64](t, height, cols), matrixOf[float64](t, units, cols), randomPairs(t, units, height)
		factors, want := values[float64](t, len(pairs)), slices.Clone(sums.Data)
		for p, pair := range pairs {
			for j := range cols {
				want[int(pair>>8)*sums.Stride+j] += factors[p] * rows.Data[int(pair&255)*rows.Stride+j]
			}
		}
		t.AddPairs(sums, factors, pairs, rows, cols)
		requireSame(t, want, sums.Data)
	})
}
