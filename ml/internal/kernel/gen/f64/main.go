// Command f64 writes the assembly of package kernel. Run it with `go generate ./ml/...`.
//
// Each file here makes the kernel of the file with the same name there, where
// its twin in Go says what it computes.
package main

import (
	. "github.com/mmcloughlin/avo/build"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

const (
	panelRows   = 32  // kernel.PanelRows
	pairGroup   = 8   // kernel.PairGroup
	maxPairRows = 128 // kernel.MaxPairRows
)

func main() {
	ConstraintExpr("!purego")
	for _, w := range vec.Widths() {
		multiply(w, double())
		multiply(w, single())
		softmax(w)
		subtractTruth(w)
		transpose(w, false)
		transpose(w, true)
		narrow(w)
		narrowScaled(w)
		weigh(w)
		selectPairs(w)
		pairDots(w)
		addPairs(w)
		gate(w)
		addScaled(w)
		argmax(w)
		peak(w)
	}
	Generate()
}

// lanes is the number of float64 values in a vector.
func lanes(w vec.Width) int { return w.Bytes / 8 }
