// Command f64neon writes the arm64 assembly of package kernel. Run it with `go generate ./ml/...`.
//
// What that package calls a vector is four float64 values here, in two registers. That is the
// width of its Go twins, which say what each kernel computes.
package main

import . "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"

const (
	f = Double
	// A vector of package kernel has so many values and bytes.
	lanes, wideBytes = 4, 2 * VectorBytes

	panelRows   = 32  // kernel.PanelRows
	pairGroup   = 8   // kernel.PairGroup
	maxPairRows = 128 // kernel.MaxPairRows
)

func main() {
	Generate(
		func() { multiply(Double) }, func() { multiply(Single) }, softmax, func() { transpose(false) }, func() { transpose(true) },
		narrow, narrowScaled, weigh, selectPairs, pairDots, addPairs, gate, addScaled, argmax, peak,
	)
}

func kernel(name, signature string, body func()) {
	Function(name, signature, "equals "+name+"Go.", body)
}
