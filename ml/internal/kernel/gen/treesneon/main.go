// Command treesneon writes the arm64 assembly of the boosted trees' package kernel. Run it with `make gen-kernels`.
//
// The kernels have the names and signatures of those in ../trees. None fuses a multiply with an add.
package main

import . "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"

const (
	f = Single
	// lanes is the number of 32-bit values in a vector.
	lanes = 4
)

func main() {
	Generate(moveRows, exp, logistic, gradients, bestCut, pickRows, accumulate, addSums("add", "+=", "VADD"), addSums("subtract", "-=", "VSUB"))
}

// clamp brings x within lowest and highest, and turns NaN into the lowest.
func clamp(x, lowest, highest V) {
	f.MaxNumber(x, x, lowest)
	f.Min(x, x, highest)
}
