package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

// deal shares out the pieces of a and b, each of so many float64 lanes: those
// at even places go to even, and those at odd places replace b. Dealing pieces
// of 1, 2 and then 4 lanes transposes a square of vectors.
func deal(w vec.Width, piece int, a, b, even reg.VecPhysical) {
	switch {
	case piece == 1:
		VUNPCKLPD(b, a, even)
		VUNPCKHPD(b, a, b)
	case w.Wide():
		VSHUFF64X2(U8(0b10_00_10_00), b, a, even)
		VSHUFF64X2(U8(0b11_01_11_01), b, a, b)
	default:
		VPERM2F128(U8(0x20), b, a, even)
		VPERM2F128(U8(0x31), b, a, b)
	}
}

// transposeSquare returns the registers that hold the columns of rows. They
// are among rows and spare.
func transposeSquare(w vec.Width, rows []reg.VecPhysical, spare reg.VecPhysical) []reg.VecPhysical {
	square := append([]reg.VecPhysical(nil), rows...)
	for piece := 1; piece < len(square); piece *= 2 {
		for i := range square {
			if i&piece == 0 {
				deal(w, piece, square[i], square[i+piece], spare)
				square[i], spare = spare, square[i]
			}
		}
	}
	return square
}

// sumPieces adds neighbouring pieces of a and of b into sum, and overwrites b.
// Doing so for pieces of 1, 2 and then 4 lanes leaves each vector's total in a lane.
func sumPieces(w vec.Width, piece int, a, b, spare, sum reg.VecPhysical) {
	deal(w, piece, a, b, spare)
	VADDPD(spare, b, sum)
}
