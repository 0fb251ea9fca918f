package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

// subtractTruth is scalar, because gathers and scatters are slow on Zen.
func subtractTruth(w vec.Width) {
	w.Function("subtractTruth", "func(powers []float64, labels []int32, sums, scales []float64, floor float64) float64",
		"equals subtractTruthGo:", "",
		"\tproduct := 1.0",
		"\tfor r := range PanelRows {",
		"\t\tif at := uint32(labels[r])*PanelRows + r; at < len(powers) {",
		"\t\t\tproduct *= floor - powers[at]*scales[r]",
		"\t\t\tpowers[at] -= sums[r]",
		"\t\t}",
		"\t}")
	file := w.File()
	chains, power, reduced, floor := file.Take(4), file.One().AsX(), file.One().AsX(), file.One().AsX()
	one := vec.Table("emptyProduct"+w.Name, bitsOf([]float64{1})...)
	for _, chain := range chains {
		VMOVSD(one, chain.AsX())
	}
	VMOVSD(vec.Address("floor"), floor)
	powers, count := vec.Pointer("powers"), vec.Len("powers")
	labels, sums, scales := vec.Pointer("labels"), vec.Pointer("sums"), vec.Pointer("scales")
	for r := range panelRows {
		column, skip, chain := GP64(), fmt.Sprint("skip", r), chains[r%len(chains)].AsX()
		MOVL(vec.At(labels, 4*r), column.As32())
		IMUL3Q(vec.Imm(panelRows), column, column)
		CMPQ(column, count)
		JAE(LabelRef(skip))
		place := vec.At(powers, 8*r).Idx(column, 8)
		VMOVSD(place, power)
		VSUBSD(vec.At(sums, 8*r), power, reduced)
		VMOVSD(reduced, place)
		VFNMADD132SD(vec.At(scales, 8*r), floor, power)
		VMULSD(power, chain, chain)
		Label(skip)
	}
	product := chains[0].AsX()
	for _, chain := range chains[1:] {
		VMULSD(chain.AsX(), product, product)
	}
	Store(product, ReturnIndex(0))
	vec.Return()
}
