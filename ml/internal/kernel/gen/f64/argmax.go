package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

func argmax(w vec.Width) {
	w.Function("argmax", "func(classes []int64, scores []float64)",
		"equals argmaxGo:", "",
		"\tfor r := range PanelRows {",
		"\t\tclasses[r] = 0",
		"\t\tfor c := range len(scores) / PanelRows {",
		"\t\t\tif scores[c*PanelRows+r] > scores[classes[r]*PanelRows+r] {",
		"\t\t\t\tclasses[r] = c",
		"\t\t\t}",
		"\t\t}",
		"\t}")
	const vectors = 4
	file := w.File()
	highest, best := file.Take(vectors), file.Take(vectors)
	score, class, one, higher := file.One(), file.One(), file.One(), file.One()
	VPBROADCASTQ(vec.Table("one"+w.Name, U64(1)), one)
	classes, scores := vec.Pointer("classes"), vec.Pointer("scores")

	vec.Loop("rows", vec.Copy(vec.Imm(panelRows)), vectors*lanes(w), func() {
		at := vec.Copy(scores)
		w.Zero(class)
		w.Zero(best...)
		for v := range vectors {
			VMOVUPD(vec.At(at, v*w.Bytes), highest[v])
		}
		vec.Loop("class", vec.Len("scores"), panelRows, func() {
			for v := range vectors {
				VMOVUPD(vec.At(at, v*w.Bytes), score)
				if w.Wide() {
					mask := K()
					VCMPPD(U8(greaterThan), highest[v], score, mask)
					VMOVAPD(class, mask, best[v])
				} else {
					VCMPPD(U8(greaterThan), highest[v], score, higher)
					VBLENDVPD(higher, class, best[v], best[v])
				}
				VMAXPD(highest[v], score, highest[v]) // in this order, a NaN score loses
			}
			VPADDQ(one, class, class)
			ADDQ(vec.Imm(8*panelRows), at)
		})
		for v := range vectors {
			VMOVUPD(best[v], vec.At(classes, v*w.Bytes))
		}
		ADDQ(vec.Imm(vectors*w.Bytes), classes)
		ADDQ(vec.Imm(vectors*w.Bytes), scores)
	})
	vec.Return()
}
