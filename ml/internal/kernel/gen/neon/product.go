package neon

import "fmt"

// A Product writes the loops of C = A·B, for a kernel with the parameters cStride, aStep, bStride,
// rows, cols and depth. Each sum takes its terms in order, so the tiles' sizes never change a bit.
type Product struct {
	Float
	// A, B and C point to the first elements. ARow is the distance between A's rows, in bytes.
	A, B, C, ARow R
	// Widths lists the vectors in a tile's row, the widest first. The last divides cols.
	Widths []int
	// Start, if set, may replace the zeros from which the sums of the row of A at a begin.
	Start func(a R, sums []V)
	// Finish may load what it needs for a tile. What it returns adjusts a row's sums, before they go to c.
	Finish func() func(c R, sums []V)
}

// Write walks C in strips of rows, and each strip in tiles from left to right. The largest tile has
// 24 sums, which keep four multipliers busy and leave eight registers for their factors.
func (p Product) Write() {
	aStep, bStride, cStride := p.Bytes("aStep"), p.Bytes("bStride"), p.Bytes("cStride")
	rowsLeft := Int("rows")
	for _, height := range []int{6, 4, 2, 1} {
		While(rowsLeft, height, func() {
			var aRows []R
			for range height {
				aRows = append(aRows, Copy(p.A))
				Op("ADD %v, %v", p.ARow, p.A)
			}
			b, c, colsLeft := Copy(p.B), Copy(p.C), Int("cols")
			for _, width := range p.Widths {
				While(colsLeft, width*p.Lanes(), func() {
					sums := p.start(aRows, width)
					scoped(func() { p.accumulate(sums, aRows, Copy(b), aStep, bStride) })
					adjust, row := p.Finish(), Copy(c)
					for _, rowSums := range sums {
						scoped(func() { adjust(row, rowSums) })
						Store(row, rowSums...)
						Op("ADD %v, %v", cStride, row)
					}
					Advance(width*VectorBytes, b, c)
				})
			}
			Op("MADD %v, %v, %v, %[2]v", cStride, p.C, Copy(fmt.Sprint("$", height)))
		})
	}
}

func (p Product) start(aRows []R, width int) (sums [][]V) {
	for i, a := range aRows {
		if sums = append(sums, Zeros(width)); p.Start != nil {
			scoped(func() { p.Start(a, sums[i]) })
		}
	}
	return sums
}

// accumulate multiplies by a lane, since a load that broadcasts would take a multiplier's turn on Neoverse.
func (p Product) accumulate(sums [][]V, aRows []R, b, aStep, bStride R) {
	right, left := NewVs(len(sums[0])), NewVs(4)
	along, depth := Copy("$0"), Int("depth")
	Unless(fmt.Sprintf("CBZ %v,", depth), func() {
		Loop(depth, 1, func() {
			Load(b, right...)
			for i, row := range sums {
				factor := left[i%len(left)]
				p.LoadOne(factor, fmt.Sprintf("(%v)(%v)", aRows[i], along))
				for j, sum := range row {
					p.MulAddLane(sum, right[j], factor, 0)
				}
			}
			Op("ADD %v, %v", aStep, along)
			Op("ADD %v, %v", bStride, b)
		})
	})
}
