// Command f32neon writes the arm64 assembly of package f32. Run it with `go generate ./ml/...`.
//
// Every result is built by the operations of ../f32 in their order, so NEON agrees with AVX2 and
// AVX-512 to the bit. The stubs of those kernels say what each computes.
package main

import . "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"

const (
	f = Single
	// line is the vectors in f32.Lanes columns, of which every matrix has a whole number.
	line, lineFloats = 4, 16
	lineBytes        = line * VectorBytes
)

func main() {
	Generate(product, productGated, addProduct, transpose, columnSquares, softmax, blend, adam)
}

func kernel(name, signature string, body func()) {
	Function(name, signature, "gives the bits of "+name+"AVX2.", body)
}

// each calls do with the index of every vector of a line.
func each(do func(i int)) {
	for i := range line {
		do(i)
	}
}
