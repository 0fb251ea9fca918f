package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func softmax(w vec.Width) {
	w.Function("softmax", "func(scores, sums, scales []float64, small bool)",
		"equals softmaxGo, but for a constant factor in the powers:", "",
		"\tfor r := range PanelRows {",
		"\t\thighest := 0.0",
		"\t\tif !small {",
		"\t\t\thighest = max(scores[r], scores[r+PanelRows], ...)",
		"\t\t}",
		"\t\tsums[r] = 0",
		"\t\tfor i := r; i < len(scores); i += PanelRows {",
		"\t\t\tscores[i] = math.Exp2(scores[i] - highest)",
		"\t\t\tsums[r] += scores[i]",
		"\t\t}",
		"\t\tscales[r] = -1 / sums[r]",
		"\t}")
	const vectors = 4 // independent chains, which hide the polynomial's latency
	file := w.File()
	ts, sums := file.Take(vectors), file.Take(vectors)
	raise := newExp2(w, file, vectors)
	minusOne := vec.Table("minusOne"+w.Name, bitsOf([]float64{-1})...)
	scores, sumsOut, scales := vec.Pointer("scores"), vec.Pointer("sums"), vec.Pointer("scales")
	eachClass := func(label string, body func(places []Mem)) {
		at := vec.Copy(scores)
		vec.Loop(label, vec.Len("scores"), panelRows, func() {
			var places []Mem
			for v := range vectors {
				places = append(places, vec.At(at, v*w.Bytes))
			}
			body(places)
			ADDQ(vec.Imm(8*panelRows), at)
		})
	}
	// The highest scores wait in scales, since AVX2 has no registers to spare.
	highest := func(v int) Mem { return vec.At(scales, v*w.Bytes) }
	findHighest := func() {
		for v, t := range ts {
			VMOVUPD(vec.At(scores, v*w.Bytes), t)
		}
		eachClass("highest", func(places []Mem) {
			for v, t := range ts {
				VMAXPD(places[v], t, t)
			}
		})
		for v, t := range ts {
			VMOVUPD(t, highest(v))
		}
	}
	raiseAll := func(label string, small bool) {
		eachClass(label, func(places []Mem) {
			for v, t := range ts {
				VMOVUPD(places[v], t)
				if !small {
					VSUBPD(highest(v), t, t)
				}
			}
			raise(ts, places, small)
			for v, t := range ts {
				VMOVUPD(t, places[v])
				VADDPD(t, sums[v], sums[v])
			}
		})
	}

	vec.Loop("rows", vec.Copy(vec.Imm(panelRows)), vectors*lanes(w), func() {
		w.Zero(sums...)
		CMPB(vec.Address("small"), U8(0))
		JNE(LabelRef("small"))
		findHighest()
		raiseAll("raise", false)
		JMP(LabelRef("raised"))
		Label("small")
		raiseAll("raise_small", true)
		Label("raised")
		VBROADCASTSD(minusOne, ts[0])
		for v, sum := range sums {
			VMOVUPD(sum, vec.At(sumsOut, v*w.Bytes))
			VDIVPD(sum, ts[0], sum)
			VMOVUPD(sum, vec.At(scales, v*w.Bytes))
		}
		for _, pointer := range []Op{scores, sumsOut, scales} {
			ADDQ(vec.Imm(vectors*w.Bytes), pointer)
		}
	})
	vec.Return()
}
