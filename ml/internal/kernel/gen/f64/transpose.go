package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func transpose(w vec.Width, scaled bool) {
	name, params, body := "transpose", "dst, src", []string{"\t\t\tdst[j*dstStride+i] = src[i*srcStride+j]"}
	if scaled {
		name, params = "transposeScaled", "dst, src, scales, sums"
		body = []string{body[0] + " * scales[j] // srcStride is PanelRows", "\t\t\tsums[i] += dst[j*dstStride+i]"}
	}
	doc := []string{
		"equals " + name + "Go, which takes rows past the last as zeros:", "",
		"\tfor i := range Pad(rows) {",
		"\t\tfor j := range cols {",
	}
	w.Function(name, "func("+params+" []float64, dstStride, srcStride, rows, cols int)",
		append(append(doc, body...), "\t\t}", "\t}")...)
	file := w.File()
	square, spare, scale, sum := file.Take(lanes(w)), file.One(), file.One(), file.One()
	dstBand, srcBand, rows := vec.Pointer("dst"), vec.Pointer("src"), vec.Int("rows")
	dstStride, srcStride := vec.Bytes("dstStride", 8), vec.Bytes("srcStride", 8)
	dstStride3 := vec.Bytes("dstStride", 3*8)
	sums, scales := GP64(), GP64()
	if scaled {
		Load(Param("sums").Base(), sums)
	}

	vec.Loop("band", rows, lanes(w), func() {
		dst, src := vec.Copy(dstBand), vec.Copy(srcBand)
		if scaled {
			Load(Param("scales").Base(), scales)
			VMOVUPD(vec.At(sums, 0), sum)
		}
		vec.Loop("square", vec.Int("cols"), lanes(w), func() {
			row := vec.Copy(src)
			load := func(i int) {
				if scaled {
					VMULPD(vec.At(row, i*8*panelRows), scale, square[i])
				} else {
					VMOVUPD(vec.At(row, 0), square[i])
					ADDQ(srcStride, row)
				}
			}
			if scaled {
				VMOVUPD(vec.At(scales, 0), scale)
				ADDQ(vec.Imm(w.Bytes), scales)
			}
			loadSquare(w, rows, load, func(i int) { w.Zero(square[i]) })
			columns := transposeSquare(w, square, spare)
			for four := range slices.Chunk(columns, 4) {
				at := vec.At(dst, 0)
				for i, place := range []Mem{at, at.Idx(dstStride, 1), at.Idx(dstStride, 2), at.Idx(dstStride3, 1)} {
					VMOVUPD(four[i], place)
				}
				LEAQ(at.Idx(dstStride, 4), dst)
			}
			if scaled {
				addAll(columns, sum)
			}
			ADDQ(vec.Imm(w.Bytes), src)
		})
		if scaled {
			VMOVUPD(sum, vec.At(sums, 0))
			ADDQ(vec.Imm(w.Bytes), sums)
		}
		ADDQ(vec.Imm(w.Bytes), dstBand)
		LEAQ(vec.At(srcBand, 0).Idx(srcStride, uint8(lanes(w))), srcBand)
	})
	vec.Return()
}

// addAll adds vectors to sum as a tree, whose latency is short. It overwrites them.
func addAll(vectors []reg.VecPhysical, sum reg.VecPhysical) {
	for n := len(vectors) / 2; n > 0; n /= 2 {
		for i := range n {
			VADDPD(vectors[i+n], vectors[i], vectors[i])
		}
	}
	VADDPD(vectors[0], sum, sum)
}

// loadSquare loads one row for each lane, or zeros once the rows have run out.
func loadSquare(w vec.Width, rows Op, load, zero func(i int)) {
	CMPQ(rows, vec.Imm(lanes(w)))
	JGE(LabelRef("whole"))
	for i := range lanes(w) {
		zero(i)
	}
	for i := range lanes(w) - 1 {
		load(i)
		CMPQ(rows, vec.Imm(i+1))
		JE(LabelRef("loaded"))
	}
	Label("whole")
	for i := range lanes(w) {
		load(i)
	}
	Label("loaded")
}
