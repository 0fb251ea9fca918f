package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

// The three products share their loops, and differ in how a finished sum meets c.

// An adjustment changes one vector of sums just before it is stored at c.
type adjustment func(sum reg.VecPhysical, c Mem)

// A finish loads what its adjustment needs, once for each tile.
type finish func(file *vec.File) adjustment

func product(w vec.Width) {
	tiled(w, "product", "floor float32", "max(floor, sum)", func(file *vec.File) adjustment {
		floor := scalar(file, "floor")
		// In this order of operands a NaN survives.
		return func(sum reg.VecPhysical, _ Mem) { VMAXPS(sum, floor, sum) }
	})
}

func addProduct(w vec.Width) {
	tiled(w, "addProduct", "keep float32", "keep*c[i*cStride+j] + sum", func(file *vec.File) adjustment {
		keep := scalar(file, "keep")
		return func(sum reg.VecPhysical, c Mem) { VFMADD231PS(c, keep, sum) }
	})
}

func productGated(w vec.Width) {
	tiled(w, "productGated", "gate *float32", "sum // or 0, unless gate[i*cStride+j] > 0", func(file *vec.File) adjustment {
		const lessThan = U8(0x11)
		zero, open, distance := file.One(), file.One(), vec.Int("gate")
		w.Zero(zero)
		SUBQ(vec.Address("c"), distance)
		return func(sum reg.VecPhysical, c Mem) {
			if gate := c.Idx(distance, 1); w.Wide() {
				mask := K()
				VCMPPS(lessThan, gate, zero, mask)
				VMOVAPS_Z(sum, mask, sum)
			} else {
				VCMPPS(lessThan, gate, zero, open)
				VANDPS(open, sum, sum)
			}
		}
	})
}

// tileSizes lists the rows and the vectors of a tile: first what keeps the
// multipliers busy within the registers, then smaller ones for what is left.
func tileSizes(w vec.Width) (heights, vectors []int) {
	heights, vectors = []int{6, 2, 1}, []int{2}
	if w.Registers >= 32 {
		heights[0] = 8
	}
	if 2*lanes(w) > lineFloats {
		vectors = append(vectors, 1)
	}
	return heights, vectors
}

// A cursor is what lives in general registers throughout a product.
type cursor struct {
	a, c           reg.Register // the first row of the strip
	aRows          fourRows
	aStep, bStride reg.Register
	column         reg.Register // of the tile, in bytes
}

// tiled walks c in strips of rows, and each strip in tiles from left to right.
// The weights are a or c, so they pass through the cache only once.
func tiled(w vec.Width, name, parameter, result string, finish finish) {
	w.Function(name,
		"func(c *float32, cStride int, a *float32, aStride, aStep int, b *float32, bStride, rows, cols, depth int, "+parameter+")",
		"equals, for a positive depth:", "",
		"\tfor i := range rows {",
		"\t\tfor j := range cols {",
		"\t\t\tvar sum float32",
		"\t\t\tfor p := range depth {",
		"\t\t\t\tsum += a[i*aStride+p*aStep] * b[p*bStride+j]",
		"\t\t\t}",
		"\t\t\tc[i*cStride+j] = "+result,
		"\t\t}",
		"\t}")
	at := cursor{
		a: vec.Int("a"), c: vec.Int("c"),
		aRows: newFourRows("aStride"),
		aStep: vec.Bytes("aStep", floatBytes), bStride: vec.Bytes("bStride", floatBytes),
		column: GP64(),
	}
	rowsLeft := vec.Int("rows")
	heights, widths := tileSizes(w)
	for _, height := range heights {
		while(fmt.Sprintf("strip%d", height), rowsLeft, height, func() {
			colsLeft := vec.Int("cols")
			MOVQ(vec.Imm(0), at.column)
			for _, vectors := range widths {
				label := fmt.Sprintf("tile%dx%d", height, vectors)
				while(label, colsLeft, vectors*lanes(w), func() {
					file := w.File()
					sums := make([][]reg.VecPhysical, height)
					for i := range sums {
						sums[i] = file.Take(vectors)
						w.Zero(sums[i]...)
					}
					// The copy of the file frees its registers for the finish.
					accumulate(w, *file, at, label+"Depth", sums)
					store(w, at, sums, finish(file))
					ADDQ(vec.Imm(vectors*w.Bytes), at.column)
				})
			}
			skipRows(at.a, "aStride", height)
			skipRows(at.c, "cStride", height)
		})
	}
	vec.Return()
}

// accumulate computes a tile in registers. Each turn of its loop takes one row
// of b, and one number from each row of a.
func accumulate(w vec.Width, file vec.File, at cursor, label string, sums [][]reg.VecPhysical) {
	left, right := file.One(), file.Take(len(sums[0]))
	a := []reg.Register{vec.Copy(at.a)} // a pointer for every four rows
	if len(sums) > 4 {
		a = append(a, GP64())
		LEAQ(at.aRows.row(at.a, 4), a[1])
	}
	b := vec.Int("b")
	ADDQ(at.column, b)

	vec.Loop(label, vec.Int("depth"), 1, func() {
		for j, v := range right {
			VMOVUPS(vec.At(b, j*w.Bytes), v)
		}
		for i, row := range sums {
			VBROADCASTSS(at.aRows.row(a[i/4], i%4), left)
			for j, sum := range row {
				VFMADD231PS(right[j], left, sum)
			}
		}
		for _, pointer := range a {
			ADDQ(at.aStep, pointer)
		}
		ADDQ(at.bStride, b)
	})
}

func store(w vec.Width, at cursor, sums [][]reg.VecPhysical, adjust adjustment) {
	c, cStride := vec.Copy(at.c), vec.Bytes("cStride", floatBytes)
	ADDQ(at.column, c)
	for i, row := range sums {
		if i > 0 {
			ADDQ(cStride, c)
		}
		for j, sum := range row {
			adjust(sum, vec.At(c, j*w.Bytes))
			VMOVUPS(sum, vec.At(c, j*w.Bytes))
		}
	}
}
