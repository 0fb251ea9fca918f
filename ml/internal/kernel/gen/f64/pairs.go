package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

// eachVector runs body for every vector of the parameter cols, with its offset
// from the pointers. Only the first has the offset 0. The loop is unrolled,
// since it is mostly short and moving the pointers would cost as much as body.
func eachVector(w vec.Width, label string, pointers []reg.Register, body func(offset int)) {
	const unrolled = 8
	left := vec.Int("cols")
	body(0)
	Label(label)
	for v := 1; v <= unrolled; v++ {
		SUBQ(vec.Imm(lanes(w)), left)
		JZ(LabelRef(label + "_done"))
		body(v * w.Bytes)
	}
	for _, pointer := range pointers {
		ADDQ(vec.Imm(unrolled*w.Bytes), pointer)
	}
	JMP(LabelRef(label))
	Label(label + "_done")
}

// A pairCursor walks along the parameters pairRows and pairUnits, a group at a time.
type pairCursor struct {
	rows, units reg.Register
	end         Mem // of rows
}

func newPairCursor() pairCursor {
	rows, end := vec.Pointer("pairRows"), vec.Len("pairRows")
	ADDQ(rows, end)
	return pairCursor{rows, vec.Pointer("pairUnits"), vec.Spill(end)}
}

func (c pairCursor) advance() {
	ADDQ(vec.Imm(pairGroup), c.rows)
	ADDQ(vec.Imm(4), c.units)
}

// rowAddresses returns where the group has its rows in the parameter rows.
// One load brings all eight, since loads are what these kernels wait for.
func (c pairCursor) rowAddresses(stride Mem) (rows []reg.Register) {
	held, first, numbers := vec.Copy(stride), vec.Pointer("rows"), GP64()
	MOVQ(vec.At(c.rows, 0), numbers)
	for p := range pairGroup {
		row := numbers
		if p < pairGroup-1 {
			row = GP64()
			MOVBLZX(numbers.As8(), row.As32())
			SHRQ(U8(8), numbers)
		}
		IMULQ(held, row)
		ADDQ(first, row)
		rows = append(rows, row)
	}
	return rows
}

// unitAddress returns the address of a row in a matrix parameter: that of the
// unit of the pairs so many groups back.
func (c pairCursor) unitAddress(groupsBack int, matrix string, stride Op) reg.Register {
	address := GP64()
	MOVL(vec.At(c.units, -4*groupsBack), address.As32())
	IMULQ(stride, address)
	ADDQ(vec.Pointer(matrix), address)
	return address
}
