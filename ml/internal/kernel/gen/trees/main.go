// Command trees writes the assembly of the boosted trees' package kernel. Run it with `make gen-kernels`.
//
// No kernel fuses a multiply with an add, so each gives the bits of its twin in Go. They are made
// for AVX2 alone, which processors with AVX-512 run too: the time goes on memory, not on lanes.
package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

// lanes is the number of 32-bit values in a vector.
const lanes = 8

// The predicates of VCMPPS.
const equal, greater = operand.U8(0), operand.U8(0x1e)

// The kernels have the names of those in ../treesneon, so that one file can call either.
var avx2 = vec.Width{Name: "Assembly", Bytes: 32, Registers: 16}

func main() {
	ConstraintExpr("!purego")
	moveRows()
	powers()
	gradients()
	bestCut()
	pickRows()
	accumulate()
	addSums("add", "+=", VPADDQ)
	addSums("subtract", "-=", VPSUBQ)
	Generate()
}

// integers is a constant vector.
func integers(name string, value uint32) operand.Mem {
	return vec.Table(name, inEveryLane(operand.U32(value))...)
}

func floats(name string, value float32) operand.Mem {
	return vec.Table(name, inEveryLane(operand.F32(value))...)
}

func inEveryLane[T operand.Constant](value T) []T { return slices.Repeat([]T{value}, lanes) }

// broadcast fills a new register with 32 bits from memory.
func broadcast(file *vec.File, from operand.Mem) reg.VecPhysical {
	r := file.One()
	VPBROADCASTD(from, r)
	return r
}

// step moves pointers on.
func step(bytes int, pointers ...reg.Register) {
	for _, p := range pointers {
		ADDQ(vec.Imm(bytes), p)
	}
}
