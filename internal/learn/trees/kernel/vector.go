//go:build (amd64 || arm64) && !purego

package kernel

import (
	"math/bits"
	"unsafe"

	"github.com/gaggle/gaggle/ml"
)

// Each function here does as much as fits whole vectors, and returns how much that was.

var vectors = ml.Kernel() != "go"

// whole rounds n down to a multiple of unit, or to 0 without vectors.
func whole(n, unit int) int {
	if !vectors {
		return 0
	}
	return n / unit * unit
}

func moveRowsVector(leaves, bins []uint8, stride int, moves []Move) int {
	n := whole(len(leaves), Tile)
	if n > 0 && len(moves) > 0 {
		var last uint32
		for _, m := range moves {
			last = max(last, m.Column)
		}
		_ = bins[int(last)*stride+n-1]
		moveRowsAssembly(&leaves[0], &bins[0], n, stride, &moves[0].Column, len(moves))
	}
	return n
}

func expVector(values []float32) int {
	n := whole(len(values), 8)
	if n > 0 {
		expAssembly(&values[0], n)
	}
	return n
}

func logisticVector(probabilities, scores []float32) int {
	n := whole(len(scores), 8)
	if n > 0 {
		logisticAssembly(&probabilities[0], &scores[0], n)
	}
	return n
}

func gradientsVector(sums []Sum, leaves []uint8, predictions, targets []float32, keys []uint32, r *Rounding) int {
	n := whole(len(sums), 8)
	if n > 0 {
		gradientsAssembly((*uint64)(&sums[0]), &leaves[0], &predictions[0], &targets[0], &keys[0], n, &r.Class, r.Class >= 0)
	}
	return n
}

func accumulateVector(cells *Cells, columns *Columns, rows []uint16, sums []Sum, ahead int) int {
	n := whole(len(rows), Group)
	if n > 0 {
		accumulateAssembly((*[Group]*[256]uint64)(unsafe.Pointer(cells)), (*[Group]*[Reach]uint8)(columns), &rows[0], (*uint64)(&sums[0]), n, ahead)
	}
	return n
}

func addVector(sums, other []Sum) int {
	n := whole(len(sums), 8)
	if n > 0 {
		addAssembly((*uint64)(&sums[0]), (*uint64)(&other[0]), n)
	}
	return n
}

func subtractVector(sums, other []Sum) int {
	n := whole(len(sums), 8)
	if n > 0 {
		subtractAssembly((*uint64)(&sums[0]), (*uint64)(&other[0]), n)
	}
	return n
}

// places lists the set bits of each byte.
var places = func() (places [256][8]uint16) {
	for set := range places {
		for i, rest := 0, uint8(set); rest != 0; i, rest = i+1, rest&(rest-1) {
			places[set][i] = uint16(bits.TrailingZeros8(rest))
		}
	}
	return places
}()

func pickRowsVector(room []uint16, leaves []uint8, wanted *LeafSet) (rows, picked int) {
	if rows = whole(len(leaves), 32); rows > 0 {
		picked = pickRowsAssembly(&room[0], &leaves[0], rows, (*[32]uint8)(wanted), &places)
	}
	return rows, picked
}

// bestCutVector does all or nothing. It needs the slice's capacity to reach to the end of a vector.
func bestCutVector(cells []Sum, start, total Sum, p Penalty) (merit float32, cut int, done bool) {
	const fewest = 4
	if len(cells) < fewest || whole(cap(cells), 8) < len(cells) {
		return 0, 0, false
	}
	merit, at := bestCutAssembly((*uint64)(&cells[0]), len(cells), uint64(start), uint64(total), p.L2, p.Least)
	return merit, int(at), true
}
