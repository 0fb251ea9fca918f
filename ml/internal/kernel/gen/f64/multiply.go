package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gaggle/gaggle/ml/internal/kernel/gen/vec"
)

// The bits of kernel.Mode.
const (
	modeAdd  = 1
	modeBias = 2
)

// A precision is the instructions for one element type.
type precision struct {
	bits                int
	broadcast, fma, add func(...Op)
}

func double() precision { return precision{64, VBROADCASTSD, VFMADD231PD, VADDPD} }
func single() precision { return precision{32, VBROADCASTSS, VFMADD231PS, VADDPS} }

// A strip is so many vectors of columns, cut into tiles of at most height rows
// whose sums stay in registers.
type strip struct{ vectors, height int }

func strips(w vec.Width) []strip {
	if w.Wide() {
		return []strip{{4, 6}, {2, 10}, {1, 10}}
	}
	return []strip{{2, 6}, {1, 10}}
}

// A product holds the state of the multiply kernel. Strides are in bytes.
type product struct {
	vec.Width
	precision
	aRow, aRow3, aStep, bStride, cStride reg.Register
	a, c                                 reg.Register // at the current tile
	rows                                 reg.Register // left in this strip
	bStrip, depth, mode                  Mem
	toBias                               Mem // from the start of a row of a
}

func multiply(w vec.Width, p precision) {
	w.Function(fmt.Sprint("multiply", p.bits),
		fmt.Sprintf("func(c, a, b []float%d, cStride, aRow, aStep, bStride, rows, cols, depth, mode int)", p.bits),
		"equals multiplyGo:", "",
		"\tfor i := range rows {",
		"\t\tfor j := range cols {",
		"\t\t\tsum := 0.0",
		"\t\t\tfor k := range depth {",
		"\t\t\t\tsum += a[i*aRow+k*aStep] * b[k*bStride+j]",
		"\t\t\t}",
		"\t\t\tif mode&Bias != 0 {",
		"\t\t\t\tsum += a[i*aRow+depth*aStep]",
		"\t\t\t}",
		"\t\t\tif mode&Add != 0 {",
		"\t\t\t\tsum += c[i*cStride+j]",
		"\t\t\t}",
		"\t\t\tc[i*cStride+j] = sum",
		"\t\t}",
		"\t}")
	size := p.bits / 8
	cStrip, cols := vec.Spill(vec.Pointer("c")), vec.Spill(vec.Bytes("cols", size))
	m := product{
		Width: w, precision: p,
		bStrip: vec.Spill(vec.Pointer("b")), depth: vec.Spill(vec.Int("depth")), mode: vec.Spill(vec.Int("mode")),
		aRow: vec.Bytes("aRow", size), aRow3: vec.Bytes("aRow", 3*size), aStep: vec.Bytes("aStep", size),
		bStride: vec.Bytes("bStride", size), cStride: vec.Bytes("cStride", size),
	}
	toBias := vec.Int("depth")
	IMULQ(m.aStep, toBias)
	m.toBias = vec.Spill(toBias)
	for _, s := range strips(w) {
		name, bytes := fmt.Sprint("strip", s.vectors), vec.Imm(s.vectors*w.Bytes)
		Label(name)
		CMPQ(cols, bytes)
		JL(LabelRef(name + "_end"))
		m.a, m.c, m.rows = vec.Pointer("a"), vec.Copy(cStrip), vec.Int("rows")
		m.strip(name, s)
		ADDQ(bytes, cStrip)
		ADDQ(bytes, m.bStrip)
		SUBQ(bytes, cols)
		JMP(LabelRef(name))
		Label(name + "_end")
	}
	vec.Return()
}

// strip runs down all rows. The last two tiles share theirs evenly, because a
// tile of very few rows would wait on the latency of its sums.
func (m product) strip(name string, s strip) {
	Label(name + "_next")
	height := vec.Copy(m.rows)
	CMPQ(m.rows, vec.Imm(s.height))
	JLE(LabelRef(name + "_choose"))
	INCQ(height)
	SHRQ(U8(1), height)
	Label(name + "_choose")
	for rows := s.height; rows >= 1; rows-- {
		CMPQ(height, vec.Imm(rows))
		JGE(LabelRef(fmt.Sprintf("%s_rows%d", name, rows)))
	}
	JMP(LabelRef(name + "_done"))
	for rows := s.height; rows >= 1; rows-- {
		label := fmt.Sprintf("%s_rows%d", name, rows)
		Label(label)
		m.tile(label, rows, s.vectors)
		SUBQ(vec.Imm(rows), m.rows)
		JMP(LabelRef(name + "_next"))
	}
	Label(name + "_done")
}

// tile computes rows × vectors of c, and moves a and c on to the next tile.
func (m product) tile(name string, rows, vectors int) {
	file := m.File()
	bs, factors := file.Take(vectors), file.Take(2)
	sums := make([][]reg.VecPhysical, rows)
	for i := range sums {
		sums[i] = file.Take(vectors)
	}
	bases := m.rowBases(rows)
	// withC combines each sum with its place in c, and leaves c below the tile.
	withC := func(c reg.Register, combine func(place Mem, sum reg.VecPhysical)) {
		for i := range rows {
			for v, sum := range sums[i] {
				combine(vec.At(c, v*m.Bytes), sum)
			}
			ADDQ(m.cStride, c)
		}
	}

	m.startSums(name, sums, bases)
	b, depth := vec.Copy(m.bStrip), vec.Copy(m.depth)
	TESTQ(depth, depth)
	JZ(LabelRef(name + "_add"))
	vec.Loop(name+"_step", depth, 1, func() {
		for v := range bs {
			VMOVUPD(vec.At(b, v*m.Bytes), bs[v])
		}
		for i := range rows {
			m.broadcast(m.element(bases, i), factors[i%2])
			for v, sum := range sums[i] {
				m.fma(bs[v], factors[i%2], sum)
			}
		}
		ADDQ(m.bStride, b)
		for _, base := range bases {
			ADDQ(m.aStep, base)
		}
	})

	Label(name + "_add")
	TESTQ(vec.Imm(modeAdd), m.mode)
	JZ(LabelRef(name + "_store"))
	withC(vec.Copy(m.c), func(place Mem, sum reg.VecPhysical) { m.add(place, sum, sum) })

	Label(name + "_store")
	withC(m.c, func(place Mem, sum reg.VecPhysical) { VMOVUPD(sum, place) })
}

// startSums sets each row's sums to its bias, or to zero.
func (m product) startSums(name string, sums [][]reg.VecPhysical, bases []reg.Register) {
	TESTQ(vec.Imm(modeBias), m.mode)
	JNZ(LabelRef(name + "_bias"))
	m.Zero(slices.Concat(sums...)...)
	JMP(LabelRef(name + "_started"))
	Label(name + "_bias")
	biases := make([]reg.Register, len(bases))
	for i, base := range bases {
		biases[i] = vec.Copy(base)
		ADDQ(m.toBias, biases[i])
	}
	for i, row := range sums {
		for _, sum := range row {
			m.broadcast(m.element(biases, i), sum)
		}
	}
	Label(name + "_started")
}

// rowsPerBase is how many rows of a the addressing modes reach from one register.
const rowsPerBase = 5

// rowBases returns pointers that reach so many rows of a, and moves a past them.
func (m product) rowBases(rows int) (bases []reg.Register) {
	for ; rows > 0; rows -= rowsPerBase {
		bases = append(bases, vec.Copy(m.a))
		LEAQ(m.element([]reg.Register{m.a}, min(rows, rowsPerBase)-1), m.a)
		ADDQ(m.aRow, m.a)
	}
	return bases
}

func (m product) element(bases []reg.Register, row int) Mem {
	at := vec.At(bases[row/rowsPerBase], 0)
	switch n := row % rowsPerBase; n {
	case 0:
		return at
	case 3:
		return at.Idx(m.aRow3, 1)
	default:
		return at.Idx(m.aRow, uint8(n))
	}
}
