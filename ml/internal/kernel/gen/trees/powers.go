package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

// powers writes the kernels that raise e.
func powers() {
	const l = math.Ln2
	lowest, highest := floats("expLowest", -40), floats("expHighest", 40)
	log2E, rounder, sign := floats("log2E", math.Log2E), floats("expRounder", 0x1.8p23+127), integers("sign", 1<<31)
	var terms []operand.Mem
	for i, term := range []float32{l * l * l * l * l * l / 720, l * l * l * l * l / 120, l * l * l * l / 24, l * l * l / 6, l * l / 2, l, 1} {
		terms = append(terms, floats(fmt.Sprint("expTerm", i), term))
	}
	one := terms[len(terms)-1]

	exp := func(file *vec.File, x reg.VecPhysical) {
		rounded, power := file.One(), file.One()
		VMAXPS(lowest, x, x)
		VMINPS(highest, x, x)
		VMULPS(log2E, x, x)
		VADDPS(rounder, x, rounded)
		VSUBPS(rounder, rounded, power)
		VSUBPS(power, x, x)
		VMOVUPS(terms[0], power)
		for _, term := range terms[1:] {
			VMULPS(x, power, power)
			VADDPS(term, power, power)
		}
		VPSLLD(operand.U8(23), rounded, rounded)
		VMULPS(rounded, power, x)
	}

	avx2.Function("exp", "func(values *float32, n int)", "equals expGo, for whole vectors.")
	file, values := avx2.File(), vec.Int("values")
	x := file.One()
	vec.Loop("values", vec.Int("n"), lanes, func() {
		VMOVUPS(vec.At(values, 0), x)
		exp(file, x)
		VMOVUPS(x, vec.At(values, 0))
		step(avx2.Bytes, values)
	})
	vec.Return()

	avx2.Function("logistic", "func(probabilities, scores *float32, n int)", "equals logisticGo, for whole vectors.")
	file, out, scores := avx2.File(), vec.Int("probabilities"), vec.Int("scores")
	x, ones := file.One(), broadcast(file, one)
	vec.Loop("scores", vec.Int("n"), lanes, func() {
		VMOVUPS(vec.At(scores, 0), x)
		VXORPS(sign, x, x)
		exp(file, x)
		VADDPS(ones, x, x)
		VDIVPS(x, ones, x)
		VMOVUPS(x, vec.At(out, 0))
		step(avx2.Bytes, out, scores)
	})
	vec.Return()
}
