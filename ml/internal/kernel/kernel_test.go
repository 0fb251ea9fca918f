package kernel

import (
	"context"
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

func TestMultiply(t *testing.T) {
	eachSet(t, func(t trial) {
		rows, vectors, depth := t.between(1, 27, "rows"), t.between(1, 9, "vectors"), t.between(0, 12, "depth")
		checkProduct(t, t.Multiply, rows, vectors*t.lanes, depth)
		checkProduct(t, t.Multiply32, rows, vectors*t.lanes*2, depth)
	})
}

func TestMultiplyAcrossCalls(t *testing.T) {
	eachSet(t, func(t trial) {
		checkProduct(t, t.Multiply, callRows+t.between(-1, 2, "rows"), t.lanes, t.between(0, 2, "depth"))
		checkProduct(t, t.Multiply, 2, callCols+t.lanes*t.between(0, 1, "cols"), t.between(0, 2, "depth"))
		checkProduct(t, t.Multiply32, 2, 2*t.lanes, CallDepth*t.between(1, 2, "calls")+t.between(-1, 1, "depth"))
	})
}

func TestMultiplySkipsALargeProductOnceCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	set, c := For(Chosen()), make([]float64, 8)
	ones := slices.Repeat([]float64{1}, 8)
	set.Multiply(ctx, &Product[float64]{
		C: Matrix[float64]{Data: c}, A: Factor[float64]{Data: ones}, B: Matrix[float64]{Data: ones},
		Rows: 1, Cols: 8, Depth: math.MaxInt32,
	})
	require.Equal(t, make([]float64, 8), c)
}

func checkProduct[T float32 | float64](t trial, multiply func(context.Context, *Product[T]), rows, cols, depth int) {
	p := Product[T]{C: matrixOf[T](t, rows, cols), B: matrixOf[T](t, depth, cols), Rows: rows, Cols: cols, Depth: depth}
	p.Mode = Mode(t.between(0, 3, "mode"))
	steps := depth + int(p.Mode/Bias)
	if p.A = matrixOf[T](t, rows, steps).Factor(); t.between(0, 1, "transposed") == 1 {
		p.A = matrixOf[T](t, steps, rows).Transposed()
	}
	want := slices.Clone(p.C.Data)
	for i := range rows {
		for j := range cols {
			c := &want[i*p.C.Stride+j]
			if p.Mode&Add == 0 {
				*c = 0
			}
			for k := range depth {
				*c += p.A.Data[i*p.A.Row+k*p.A.Step] * p.B.Data[k*p.B.Stride+j]
			}
			if p.Mode&Bias != 0 {
				*c += p.A.Data[i*p.A.Row+depth*p.A.Step]
			}
		}
	}
	multiply(t.Context(), &p)
	requireSame(t, want, p.C.Data)
}

func TestSoftmax(t *testing.T) {
	eachSet(t, func(t trial) {
		classes := t.between(1, 12, "classes")
		spread := []float64{1e-20, 0.01, 1, 30, SmallScore, 1100, 1e15, 1e300}[t.between(0, 7, "spread")]
		scores := values[float64](t, classes*PanelRows)
		for i := range scores {
			scores[i] = spread * (2*t.random.Float64() - 1)
		}
		given, small := slices.Clone(scores), spread <= SmallScore && t.between(0, 1, "small") == 1
		var sums, scales [PanelRows]float64
		t.Softmax(make([]float64, PanelRows), 1, true, &sums, &scales)
		factor := sums[0]
		require.True(t, factor >= 1 && factor <= 1<<24)
		t.Softmax(scores, classes, small, &sums, &scales)
		for r := range PanelRows {
			highest, sum := given[r], 0.0
			for i := r; i < len(given); i += PanelRows {
				highest = max(highest, given[i])
			}
			if small {
				highest = 0
			}
			for i := r; i < len(given); i += PanelRows {
				if want := factor * math.Exp2(given[i]-highest); !(math.Abs(scores[i]-want) <= 5e-14*want+1e-300) {
					t.Fatalf("2^%v is %v, not %v", given[i]-highest, want, scores[i])
				}
				sum += scores[i]
			}
			requireSame(t, []float64{sum, -1 / sum}, []float64{sums[r], scales[r]})
		}
	})
}

func TestSoftmaxSpoilsOnlyTheRowThatIsNotFinite(t *testing.T) {
	eachSet(t, func(t trial) {
		scores := values[float64](t, 3*PanelRows)
		at := t.between(0, len(scores)-1, "at")
		scores[at] = []float64{math.NaN(), math.Inf(1)}[t.between(0, 1, "value")]
		var sums, scales [PanelRows]float64
		t.Softmax(scores, 3, false, &sums, &scales)
		for r, scale := range scales {
			require.Equal(t, r == at%PanelRows, math.IsNaN(scale))
		}
	})
}

func TestSubtractTruth(t *testing.T) {
	eachSet(t, func(t trial) {
		classes := t.between(1, 5, "classes")
		powers := values[float64](t, classes*PanelRows)
		want, wantProduct := slices.Clone(powers), 1.0
		var labels [PanelRows]int32
		var sums, scales [PanelRows]float64
		for r := range labels {
			labels[r] = []int32{-1, int32(classes), 1 << 27, math.MinInt32}[t.random.IntN(4)]
			sums[r], scales[r] = t.random.Float64(), t.random.Float64()
			if label := t.random.IntN(classes + 1); label < classes {
				labels[r] = int32(label)
				wantProduct *= 9 - want[label*PanelRows+r]*scales[r]
				want[label*PanelRows+r] -= sums[r]
			}
		}
		require.InEpsilon(t, wantProduct, t.SubtractTruth(powers, &labels, &sums, &scales, 9), 1e-13)
		requireSame(t, want, powers)
	})
}

func TestTranspose(t *testing.T) {
	eachSet(t, func(t trial) {
		rows, cols := t.between(1, 26, "rows"), t.lanes*t.between(1, 4, "vectors")
		src, dst := matrixOf[float64](t, rows, cols), matrixOf[float64](t, cols, t.Pad(rows))
		want := slices.Clone(dst.Data)
		for j := range cols {
			clear(want[j*dst.Stride:][:t.Pad(rows)])
			for i := range rows {
				want[j*dst.Stride+i] = src.Data[i*src.Stride+j]
			}
		}
		t.Transpose(dst, src, rows, cols)
		requireSame(t, want, dst.Data)
	})
}

func TestTransposeScaled(t *testing.T) {
	eachSet(t, func(t trial) {
		columns := t.between(1, 26, "columns")
		panel, scales := values[float64](t, columns*PanelRows), values[float64](t, PanelRows)
		dst, sums := matrixOf[float64](t, PanelRows, t.Pad(columns)), values[float64](t, t.Pad(columns))
		want, wantSums := slices.Clone(dst.Data), slices.Clone(sums)
		for r, scale := range scales {
			clear(want[r*dst.Stride:][:t.Pad(columns)])
			for c := range columns {
				want[r*dst.Stride+c] = panel[c*PanelRows+r] * scale
				wantSums[c] += panel[c*PanelRows+r] * scale
			}
		}
		t.TransposeScaled(dst, panel, columns, (*[PanelRows]float64)(scales), sums)
		requireSame(t, want, dst.Data)
		requireSame(t, wantSums, sums)
	})
}

func TestNarrow(t *testing.T) {
	eachSet(t, func(t trial) {
		columns := t.between(0, 9, "columns")
		panel, dst := values[float64](t, columns*PanelRows), matrixOf[float32](t, columns, PanelRows)
		want := slices.Clone(dst.Data)
		for i := range panel {
			panel[i] = t.random.NormFloat64()
			want[i/PanelRows*dst.Stride+i%PanelRows] = float32(panel[i])
		}
		t.Narrow(dst, panel, columns)
		requireSame(t, want, dst.Data)
	})
}

func TestNarrowScaled(t *testing.T) {
	eachSet(t, func(t trial) {
		rows, cols := t.between(1, 5, "rows"), t.lanes*t.between(1, 5, "vectors")
		src, scales := values[float64](t, rows*cols), values[float64](t, rows)
		got, want := values[float32](t, len(src)), make([]float32, len(src))
		for i := range src {
			src[i] /= 3
			want[i] = float32(src[i] * scales[i/cols])
		}
		t.NarrowScaled(got, Matrix[float64]{src, cols}, scales)
		requireSame(t, want, got)
	})
}

func TestWeigh(t *testing.T) {
	eachSet(t, func(t trial) {
		rows, cols := t.between(1, 5, "rows"), t.lanes*t.between(1, 5, "vectors")
		m, weights, got := matrixOf[float64](t, rows, cols), values[float64](t, cols), values[float64](t, rows)
		want, wantMagnitudes := make([]float64, rows), make([]float64, rows)
		for i := range rows {
			for j, weight := range weights {
				want[i] += m.Data[i*m.Stride+j] * weight
				wantMagnitudes[i] += math.Abs(m.Data[i*m.Stride+j]) * weight
			}
		}
		t.Weigh(got, m, weights)
		requireSame(t, want, got)
		t.WeighMagnitudes(got, m, weights)
		requireSame(t, wantMagnitudes, got)
	})
}

func TestGate(t *testing.T) {
	eachSet(t, func(t trial) {
		n := t.lanes * t.between(1, 9, "vectors")
		got, gates := values[float64](t, n), values[float64](t, n)
		gates[0], gates[1] = math.NaN(), math.Copysign(0, -1)
		want := make([]float64, n)
		for i, gate := range gates {
			if gate >= 0 {
				want[i] = got[i]
			}
		}
		t.Gate(got, gates)
		requireSame(t, want, got)
	})
}

func TestAddScaled(t *testing.T) {
	eachSet(t, func(t trial) {
		n := t.lanes * t.between(1, 9, "vectors")
		dst, src := values[float64](t, n), values[float64](t, n)
		want := slices.Clone(dst)
		for i, v := range src {
			want[i] += 2.5 * v
		}
		t.AddScaled(dst, 2.5, src)
		requireSame(t, want, dst)
	})
}

func TestArgmaxTakesTheFirstOfATie(t *testing.T) {
	eachSet(t, func(t trial) {
		classes := t.between(1, 30, "classes")
		scores, got := values[float64](t, classes*PanelRows), values[int64](t, PanelRows)
		t.Argmax((*[PanelRows]int64)(got), scores, classes)
		want, row := make([]int64, PanelRows), make([]float64, classes)
		for r := range want {
			for c := range row {
				row[c] = scores[c*PanelRows+r]
			}
			want[r] = int64(slices.Index(row, slices.Max(row)))
		}
		requireSame(t, want, got)
	})
}

func TestAlignedBeginsOnACacheLine(t *testing.T) {
	for n := range 600 {
		values := Aligned[float32](n)
		require.Len(t, values, n)
		require.Zero(t, uintptr(unsafe.Pointer(unsafe.SliceData(values)))%64)
	}
}

func TestPeakIsMeasured(t *testing.T) {
	if testing.Short() {
		t.Skip("makes half a billion multiply-adds")
	}
	for _, isa := range Supported() {
		set := For(isa)
		peak := set.PeakFLOPS()
		require.Positive(t, peak)
		require.Less(t, peak, 1e12, "no core is this fast, so the work was optimised away")
	}
}
