// Command f32 writes the assembly of package f32. Run it with `go generate ./ml/...`.
//
// Every result is built by the same operations in the same order at each width,
// so AVX-512 and AVX2 agree to the bit.
package main

import (
	. "github.com/mmcloughlin/avo/build"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

const (
	floatBytes = 4
	lineFloats = 16 // f32.Lanes: columns come in multiples of it
)

func main() {
	ConstraintExpr("!purego")
	for _, w := range vec.Widths() {
		product(w)
		productGated(w)
		addProduct(w)
		transpose(w)
		columnSquares(w)
		softmax(w)
		blend(w)
		adam(w)
	}
	Generate()
}

// lanes is the number of float32 values in a vector.
func lanes(w vec.Width) int { return w.Bytes / floatBytes }
