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
		want, wantDoubts := Pairs{[]uint8{}, []int32{}}, make([]bool, units)
		names := values[int32](t, units)
		for unit := range units {
			share, doubtful := float64(t.between(0, 4, "share"))/4, t.between(-rows, rows-1, "doubtful")
			for row := range rows {
				sign := &signs.Data[unit*signs.Stride+row]
				switch {
				case row == doubtful:
					*sign, wantDoubts[unit] = float32(t.between(-2, 2, "sign"))/2, true
				case t.random.Float64() < share:
					*sign, want.Rows = 1.0000001, append(want.Rows, uint8(row))
				default:
					*sign = -1.0000001
				}
			}
			for len(want.Rows)%PairGroup != 0 {
				want.Rows = append(want.Rows, uint8(signs.Stride))
			}
			for len(want.Units) < len(want.Rows)/PairGroup {
				want.Units = append(want.Units, names[unit])
			}
			doubts[unit] = !wantDoubts[unit]
		}
		forRows, forUnits := PairsRoom(units, rows)
		got := Pairs{values[uint8](t, forRows), values[int32](t, forUnits)}
		doubt := t.SelectPairs(&got, names, doubts, signs, rows)
		requireSame(t, want.Rows, got.Rows)
		requireSame(t, want.Units, got.Units)
		requireSame(t, wantDoubts, doubts)
		require.Equal(t, slices.Contains(wantDoubts, true), doubt)
	})
}

func randomPairs(t trial, units, rows int) *Pairs {
	var groups []int32
	for unit := range units {
		groups = append(groups, slices.Repeat([]int32{int32(unit)}, t.between(0, 3, "groups"))...)
	}
	pairs := &Pairs{values[uint8](t, len(groups)*PairGroup), append(values[int32](t, len(groups))[:0], groups...)}
	for p := range pairs.Rows {
		pairs.Rows[p] = uint8(t.random.IntN(rows))
	}
	return pairs
}

func TestPairDots(t *testing.T) {
	eachSet(t, func(t trial) {
		units, cols := t.between(1, 5, "units"), t.lanes*t.between(1, 19, "vectors")
		rows := matrixOf[float64](t, t.between(1, 129, "rows"), cols)
		weights := Matrix[float64]{values[float64](t, (units-1)*rows.Stride+cols), rows.Stride}
		pairs := randomPairs(t, units, (len(rows.Data)-cols)/rows.Stride+1)
		dots, sums := values[float64](t, len(pairs.Rows)), values[float64](t, units*t.lanes)
		want, wantSums := make([]float64, len(pairs.Rows)), slices.Clone(sums)
		for p := range pairs.Rows {
			unit, row := int(pairs.Units[p/PairGroup]), int(pairs.Rows[p])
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
		factors, want := values[float64](t, len(pairs.Rows)), slices.Clone(sums.Data)
		for p, row := range pairs.Rows {
			for j := range cols {
				want[int(pairs.Units[p/PairGroup])*sums.Stride+j] += factors[p] * rows.Data[int(row)*rows.Stride+j]
			}
		}
		t.AddPairs(sums, factors, pairs, rows, cols)
		requireSame(t, want, sums.Data)
	})
}
