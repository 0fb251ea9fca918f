package f32

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/guardpage"
	"github.com/gaggle/gaggle/ml/internal/kernel"
)

// A fixture makes matrices that are surrounded by NaN, between their rows too.
// A stray read spoils a result, and a stray write replaces a NaN. Every other one ends at a guard page.
type fixture struct {
	*testing.T
	isa     kernel.ISA
	random  *rand.Rand
	results *[]uint32
}

const margin = 2 * Lanes

var nan = float32(math.NaN())

// onRandomShapes runs a trial many times on each instruction set, with the same
// numbers. The vector ones must agree to the bit.
func onRandomShapes(t *testing.T, trial func(f fixture)) {
	var vectorResults [][]uint32
	for _, isa := range kernel.Supported() {
		t.Run(string(isa), func(t *testing.T) {
			f := fixture{t, isa, rand.New(rand.NewPCG(1, 2)), new([]uint32)}
			for range 120 {
				trial(f)
			}
			if isa != kernel.Go {
				vectorResults = append(vectorResults, *f.results)
				require.True(t, slices.Equal(vectorResults[0], *f.results), "the vector kernels disagree")
			}
		})
	}
}

func (f fixture) count(most int) int { return 1 + f.random.IntN(most) }

// guarded is a matrix and all the memory around it.
type guarded struct {
	Matrix
	memory []float32
	start  int
}

func (f fixture) matrix(rows, cols int) guarded {
	return f.strided(rows, cols, cols+f.random.IntN(20))
}

func (f fixture) strided(rows, cols, stride int) guarded {
	start, size := margin+f.random.IntN(Lanes), (rows-1)*stride+cols
	memory := guardpage.Before[float32](f, start+size+margin*f.random.IntN(2))
	for i := range memory {
		memory[i] = nan
	}
	m := Matrix{memory[start : start+size], rows, cols, stride}
	for i := range rows {
		for j := range cols {
			m.Row(i)[j] = 2*f.random.Float32() - 1
		}
	}
	return guarded{m, memory, start}
}

// expect runs change, and compares g with what want gave beforehand.
func (f fixture) expect(g guarded, tolerance float64, want func(i, j int) float64, change func()) {
	f.Helper()
	wanted := slices.Repeat([]float64{math.NaN()}, len(g.memory))
	for i := range g.Rows {
		for j := range g.Cols {
			wanted[g.start+i*g.Stride+j] = want(i, j)
		}
	}
	change()
	for at, want := range wanted {
		*f.results = append(*f.results, math.Float32bits(g.memory[at]))
		if got := float64(g.memory[at]); math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > tolerance {
			f.Fatalf("%d×%d with stride %d: offset %d is %v, want %v", g.Rows, g.Cols, g.Stride, at-g.start, got, want)
		}
	}
}

func (g guarded) at(i, j int) float64 { return float64(g.Row(i)[j]) }

// factors returns the operands of a product, and its naive twin.
func (f fixture) factors() (c guarded, a Factor, b Matrix, sum func(i, j int) float64) {
	rows, cols, depth := f.count(27), Lanes*f.count(5), f.count(20)
	right, left := f.matrix(depth, cols), f.matrix(rows, depth)
	a, element := left.Plain(), left.at
	if f.random.IntN(2) == 0 {
		turned := f.matrix(depth, rows)
		a, element = turned.Transposed(), func(i, p int) float64 { return turned.at(p, i) }
	}
	return f.matrix(rows, cols), a, right.Matrix, func(i, j int) (sum float64) {
		for p := range depth {
			sum += element(i, p) * right.at(p, j)
		}
		return sum
	}
}

func TestProduct(t *testing.T) {
	onRandomShapes(t, func(f fixture) {
		c, a, b, sum := f.factors()
		floor := []float64{0, math.Inf(-1)}[f.random.IntN(2)]
		f.expect(c, 1e-5, func(i, j int) float64 { return max(floor, sum(i, j)) },
			func() { product(f.isa, c.Matrix, a, b, float32(floor)) })
	})
}

func TestProductGated(t *testing.T) {
	onRandomShapes(t, func(f fixture) {
		c, a, b, sum := f.factors()
		gate := f.strided(c.Rows, c.Cols, c.Stride)
		gate.Data[0] = 0
		f.expect(c, 1e-5, func(i, j int) float64 {
			if gate.at(i, j) > 0 {
				return sum(i, j)
			}
			return 0
		}, func() { productGated(f.isa, c.Matrix, a, b, gate.Data) })
	})
}

func TestAddProduct(t *testing.T) {
	onRandomShapes(t, func(f fixture) {
		c, a, b, sum := f.factors()
		f.expect(c, 1e-5, func(i, j int) float64 { return 0.75*c.at(i, j) + sum(i, j) },
			func() { addProduct(f.isa, c.Matrix, a, b, 0.75) })
	})
}

func TestTranspose(t *testing.T) {
	onRandomShapes(t, func(f fixture) {
		src := f.matrix(Lanes*f.count(3), Lanes*f.count(3))
		dst, scale := f.matrix(src.Cols, src.Rows), f.matrix(1, src.Cols)
		f.expect(dst, 1e-7, func(j, i int) float64 { return src.at(i, j) * scale.at(0, j) },
			func() { transpose(f.isa, dst.Matrix, src.Matrix, scale.Data) })
	})
}

func TestColumnSquares(t *testing.T) {
	onRandomShapes(t, func(f fixture) {
		m := f.matrix(f.count(20), Lanes*f.count(4))
		sums := f.matrix(1, m.Cols)
		f.expect(sums, 1e-5, func(_, j int) (sum float64) {
			for i := range m.Rows {
				sum += m.at(i, j) * m.at(i, j)
			}
			return sum
		}, func() { columnSquares(f.isa, sums.Data, m.Matrix) })
	})
}

func TestSoftmax(t *testing.T) {
	onRandomShapes(t, func(f fixture) {
		m := f.matrix(f.count(12), Lanes*f.count(3))
		spread := []float32{1, 10, 100, 1e30}[f.random.IntN(4)]
		for at := range m.Data {
			m.Data[at] *= spread
		}
		f.expect(m, 1e-6, func(i, j int) float64 {
			sum := 0.0
			for other := range m.Rows {
				sum += math.Exp(m.at(other, j) - m.at(i, j))
			}
			return 1/sum - 0.25
		}, func() { softmax(f.isa, m.Matrix, 0.25) })
	})
}

func TestSmallProbabilitiesArePreciseAndNeverSubnormal(t *testing.T) {
	onRandomShapes(t, func(f fixture) {
		m := f.matrix(2, Lanes)
		clear(m.Row(0))
		for j := range Lanes {
			m.Row(1)[j] = -120 * f.random.Float32()
		}
		scores := slices.Clone(m.Row(1))
		softmax(f.isa, m.Matrix, 0)
		for j, score := range scores {
			require.InEpsilon(f, 1/(1+math.Exp(-float64(max(score, lowestScore)))), m.Row(1)[j], 2e-6)
		}
	})
}

func TestBlend(t *testing.T) {
	onRandomShapes(t, func(f fixture) {
		n := f.count(70)
		x, y := f.matrix(1, n), f.matrix(1, n)
		dst := []guarded{x, y, f.matrix(1, n)}[f.random.IntN(3)]
		f.expect(dst, 1e-6, func(_, j int) float64 { return 0.5*x.at(0, j) - 3*y.at(0, j) },
			func() { blend(f.isa, dst.Data, 0.5, x.Data, -3, y.Data) })
	})
	require.NotPanics(t, func() { Blend(nil, 1, nil, 1, nil) })
}

func TestAdam(t *testing.T) {
	onRandomShapes(t, func(f fixture) {
		n := Lanes * f.count(5)
		weights, slopes, means, squares := f.matrix(1, n), f.matrix(1, n), f.matrix(1, n), f.matrix(1, n)
		for i, v := range squares.Data {
			squares.Data[i] = v*v + 0.01
		}
		twin := [][]float32{slices.Clone(weights.Data), slices.Clone(means.Data), slices.Clone(squares.Data)}
		adamGo(twin[0], slopes.Data, twin[1], twin[2], 0.25, 0.75)
		f.expect(weights, 1e-5, func(_, j int) float64 {
			slope := slopes.at(0, j)
			mean, square := 0.9*means.at(0, j)+0.1*slope, 0.95*squares.at(0, j)+0.05*slope*slope
			return 0.75*weights.at(0, j) - 0.25*mean/(math.Sqrt(square)+adamFloor)
		}, func() { adam(f.isa, weights.Data, slopes.Data, means.Data, squares.Data, 0.25, 0.75) })
		require.Equal(f, twin, [][]float32{weights.Data, means.Data, squares.Data})
	})
}

// A ReLU or a softmax that swallowed NaN would hide a divergence.
func TestNaNSurvives(t *testing.T) {
	onRandomShapes(t, func(f fixture) {
		c, a, b, _ := f.factors()
		a.data[0] = nan
		product(f.isa, c.Matrix, a, b, 0)
		require.True(f, math.IsNaN(c.at(0, 0)))
		softmax(f.isa, c.Matrix, 0)
		require.True(f, math.IsNaN(c.at(c.Rows-1, 0)))
	})
}

func TestBadShapesPanic(t *testing.T) {
	m := func(rows, cols int) Matrix { return Matrix{make([]float32, rows*cols), rows, cols, cols} }
	for name, call := range map[string]func(){
		"unpadded":      func() { Softmax(m(2, 17), 0) },
		"no rows":       func() { Softmax(m(0, 16), 0) },
		"short data":    func() { Softmax(m(2, 16).Corner(3, 16), 0) },
		"other columns": func() { Product(m(2, 32), m(2, 3).Plain(), m(3, 16)) },
		"short factor":  func() { ProductReLU(m(2, 16), m(2, 2).Plain(), m(3, 16)) },
		"short result":  func() { AddProduct(m(1, 16).Corner(2, 16), m(2, 3).Plain(), m(3, 16), 1) },
		"short gate":    func() { ProductGated(m(2, 16), m(2, 3).Plain(), m(3, 16), make([]float32, 31)) },
		"short target":  func() { Transpose(m(16, 16), m(16, 32), make([]float32, 32)) },
		"short scale":   func() { Transpose(m(16, 16), m(16, 16), make([]float32, 15)) },
		"short sums":    func() { ColumnSquares(make([]float32, 15), m(1, 16)) },
		"unpadded step": func() { v := make([]float32, 15); Adam(v, v, v, v, 1, 1) },
		"short blend":   func() { Blend(make([]float32, 16), 1, make([]float32, 16), 1, make([]float32, 15)) },
	} {
		require.Panics(t, call, name)
	}
}

// BenchmarkProducts times the three products of a square layer on a batch of 32.
func BenchmarkProducts(b *testing.B) {
	const batch = 32
	for _, isa := range kernel.Supported() {
		for _, width := range []int{128, 256} {
			m := func(rows, cols, stride int) Matrix {
				return Matrix{kernel.Aligned[float32](rows * stride), rows, cols, stride}
			}
			weights, steps := m(width, width, width+Lanes), m(batch, width, width+Lanes)
			in, out := m(width, batch, batch), m(width, batch, batch)
			run := func(name string, call func()) {
				b.Run(fmt.Sprintf("%s/%d/%s", isa, width, name), func(b *testing.B) {
					for b.Loop() {
						call()
					}
					b.ReportMetric(2*batch*float64(width*width*b.N)/float64(b.Elapsed()), "GFLOP/s")
				})
			}
			run("forward", func() { product(isa, out, weights.Transposed(), in, 0) })
			run("backward", func() { productGated(isa, in, weights.Plain(), out, in.Data) })
			run("update", func() { addProduct(isa, weights, in.Plain(), steps, 1) })
		}
	}
}
