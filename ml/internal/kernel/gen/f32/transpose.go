package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

// transpose turns tiles of one vector's height and four columns. Loading the
// rows into the right 128 bits leaves only the cheap shuffles within those.
func transpose(w vec.Width) {
	w.Function("transpose", "func(dst *float32, dstStride int, src *float32, srcStride, rows, cols int, scale *float32)",
		"equals, for a positive multiple of 16 as rows:", "",
		"\tfor i := range rows {",
		"\t\tfor j := range cols {",
		"\t\t\tdst[j*dstStride+i] = src[i*srcStride+j] * scale[j]",
		"\t\t}",
		"\t}")
	file := w.File()
	tile, spare, factor := file.Take(4), file.Take(4), file.One()
	dst, dstRows := vec.Int("dst"), newFourRows("dstStride")
	src, srcRows := vec.Int("src"), newFourRows("srcStride")
	vec.Loop("strip", vec.Int("rows"), lanes(w), func() {
		from, to, scale := vec.Copy(src), vec.Copy(dst), vec.Int("scale")
		vec.Loop("tile", vec.Int("cols"), 4, func() {
			loadFours(w, from, srcRows, tile)
			turnFours(tile, spare)
			for j, column := range tile {
				VBROADCASTSS(vec.At(scale, j*floatBytes), factor)
				VMULPS(factor, column, column)
				VMOVUPS(column, dstRows.row(to, j))
			}
			ADDQ(vec.Imm(4*floatBytes), from)
			ADDQ(vec.Imm(4*floatBytes), scale)
			LEAQ(dstRows.row(to, 4), to)
		})
		skipRows(src, "srcStride", lanes(w))
		ADDQ(vec.Imm(w.Bytes), dst)
	})
	vec.Return()
}

// loadFours puts four numbers of row 4q+i into the q-th 128 bits of tile[i].
func loadFours(w vec.Width, from reg.Register, rows fourRows, tile []reg.VecPhysical) {
	group := vec.Copy(from)
	for i, v := range tile {
		VMOVUPS(rows.row(group, i), v.AsX())
	}
	for q := 1; q < lanes(w)/4; q++ {
		LEAQ(rows.row(group, 4), group)
		for i, v := range tile {
			if w.Wide() {
				VINSERTF32X4(U8(q), rows.row(group, i), v, v)
			} else {
				VINSERTF128(U8(q), rows.row(group, i), v, v)
			}
		}
	}
}

// turnFours transposes the 4×4 numbers in each 128 bits of four vectors.
func turnFours(v, spare []reg.VecPhysical) {
	low01, high01, low23, high23 := spare[0], spare[1], spare[2], spare[3]
	VUNPCKLPS(v[1], v[0], low01)
	VUNPCKHPS(v[1], v[0], high01)
	VUNPCKLPS(v[3], v[2], low23)
	VUNPCKHPS(v[3], v[2], high23)
	VUNPCKLPD(low23, low01, v[0])
	VUNPCKHPD(low23, low01, v[1])
	VUNPCKLPD(high23, high01, v[2])
	VUNPCKHPD(high23, high01, v[3])
}
