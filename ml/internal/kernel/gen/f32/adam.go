package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

// adam fuses nothing, so it agrees to the bit with its twin in Go.
func adam(w vec.Width) {
	w.Function("adam", "func(weights, slopes, means, squares *float32, n int, rate, keep, meanShare, squareShare, floor float32)",
		"equals, for a positive multiple of 16 as n:", "",
		"\tfor i := range n {",
		"\t\tmeans[i] += meanShare * (slopes[i] - means[i])",
		"\t\tsquares[i] += squareShare * (slopes[i]*slopes[i] - squares[i])",
		"\t\tweights[i] = keep*weights[i] - rate*means[i]/(sqrt(squares[i])+floor)",
		"\t}")
	file := w.File()
	rate, keep, floor := scalar(file, "rate"), scalar(file, "keep"), scalar(file, "floor")
	meanShare, squareShare := scalar(file, "meanShare"), scalar(file, "squareShare")
	mean, square := file.One(), file.One()
	weights, slopes, means, squares := vec.Int("weights"), vec.Int("slopes"), vec.Int("means"), vec.Int("squares")
	// follow moves a running mean towards v, and leaves it in v.
	follow := func(running reg.Register, share, v reg.VecPhysical) {
		VSUBPS(vec.At(running, 0), v, v)
		VMULPS(share, v, v)
		VADDPS(vec.At(running, 0), v, v)
		VMOVUPS(v, vec.At(running, 0))
	}
	vec.Loop("vectors", vec.Int("n"), lanes(w), func() {
		VMOVUPS(vec.At(slopes, 0), mean)
		VMULPS(mean, mean, square)
		follow(means, meanShare, mean)
		follow(squares, squareShare, square)
		VSQRTPS(square, square)
		VADDPS(floor, square, square)
		VMULPS(rate, mean, mean)
		VDIVPS(square, mean, mean)
		VMULPS(vec.At(weights, 0), keep, square)
		VSUBPS(mean, square, square)
		VMOVUPS(square, vec.At(weights, 0))
		for _, pointer := range []reg.Register{weights, slopes, means, squares} {
			ADDQ(vec.Imm(w.Bytes), pointer)
		}
	})
	vec.Return()
}
