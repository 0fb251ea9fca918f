//go:build (!amd64 && !arm64) || purego

package kernel

// Without assembly, everything is left to the loops in Go.

func moveRowsVector(_, _ []uint8, _ int, _ []Move) int                                { return 0 }
func expVector([]float32) int                                                         { return 0 }
func logisticVector(_, _ []float32) int                                               { return 0 }
func gradientsVector(_ []Sum, _ []uint8, _, _ []float32, _ []uint32, _ *Rounding) int { return 0 }
func accumulateVector(*Cells, *Columns, []uint16, []Sum, int) int                     { return 0 }
func addVector(_, _ []Sum) int                                                        { return 0 }
func subtractVector(_, _ []Sum) int                                                   { return 0 }
func pickRowsVector([]uint16, []uint8, *LeafSet) (rows, picked int)                   { return 0, 0 }
func bestCutVector(_ []Sum, _, _ Sum, _ Penalty) (merit float32, cut int, done bool) {
	return 0, 0, false
}
