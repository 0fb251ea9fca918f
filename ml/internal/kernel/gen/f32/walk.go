package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

// while emits a loop that runs body, and takes size off left, as long as left
// is at least size. A loop with a smaller size can then take what is left.
func while(label string, left reg.Register, size int, body func()) {
	CMPQ(left, vec.Imm(size))
	JL(LabelRef(label + "Done"))
	Label(label)
	body()
	SUBQ(vec.Imm(size), left)
	CMPQ(left, vec.Imm(size))
	JGE(LabelRef(label))
	Label(label + "Done")
}

// skipRows moves pointer down a matrix whose stride is the named parameter.
func skipRows(pointer reg.Register, stride string, rows int) {
	ADDQ(vec.Bytes(stride, rows*floatBytes), pointer)
}

// fourRows addresses neighbouring rows from one pointer.
type fourRows struct{ stride, triple reg.Register }

func newFourRows(stride string) fourRows {
	return fourRows{vec.Bytes(stride, floatBytes), vec.Bytes(stride, 3*floatBytes)}
}

// row is the address of row i, from 0 to 4.
func (f fourRows) row(base reg.Register, i int) Mem {
	switch i {
	case 0:
		return Mem{Base: base}
	case 3:
		return Mem{Base: base, Index: f.triple, Scale: 1}
	default:
		return Mem{Base: base, Index: f.stride, Scale: uint8(i)}
	}
}

// scalar fills a new register with a float32 parameter.
func scalar(file *vec.File, param string) reg.VecPhysical {
	v := file.One()
	VBROADCASTSS(vec.Address(param), v)
	return v
}
