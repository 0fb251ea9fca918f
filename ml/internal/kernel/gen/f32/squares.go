package main

import (
	. "github.com/mmcloughlin/avo/build"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func columnSquares(w vec.Width) {
	w.Function("columnSquares", "func(sums, m *float32, stride, rows, cols int)",
		"equals, but for the order of the additions:", "",
		"\tfor j := range cols {",
		"\t\tsums[j] = 0",
		"\t\tfor i := range rows {",
		"\t\t\tsums[j] += m[i*stride+j] * m[i*stride+j]",
		"\t\t}",
		"\t}")
	file := w.File()
	partial, v := file.Take(4), file.One() // four sums hide the latency of the additions
	sums, m, rows := vec.Int("sums"), vec.Int("m"), newFourRows("stride")
	vec.Loop("columns", vec.Int("cols"), lanes(w), func() {
		w.Zero(partial...)
		row, rowsLeft := vec.Copy(m), vec.Int("rows")
		add := func(count int) {
			for i := range count {
				VMOVUPS(rows.row(row, i), v)
				VFMADD231PS(v, v, partial[i])
			}
			LEAQ(rows.row(row, count), row)
		}
		while("fourRows", rowsLeft, 4, func() { add(4) })
		while("oneRow", rowsLeft, 1, func() { add(1) })
		for _, other := range partial[1:] {
			VADDPS(other, partial[0], partial[0])
		}
		VMOVUPS(partial[0], vec.At(sums, 0))
		ADDQ(vec.Imm(w.Bytes), sums)
		ADDQ(vec.Imm(w.Bytes), m)
	})
	vec.Return()
}
