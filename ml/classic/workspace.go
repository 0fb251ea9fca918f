package classic

import (
	"context"

	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/internal/crew"
	"github.com/gaggle/gaggle/ml/internal/kernel"
)

type (
	matrix  = kernel.Matrix[float64]
	product = kernel.Product[float64]
)

// A workspace is the memory of one running task. Workers keep it for the next,
// which overwrites every value before it reads it.
type workspace struct {
	pool    *crew.Pool
	crew    *crew.Crew
	workers []*worker // made when first used

	plan
	ctx   context.Context // the running task's
	block *Block
	last  panel // the block's last rows, filled up with zeros whose label is no class

	kept      copies // of the whole block, if the plan says so
	firstPass bool

	layout
	signs    signs
	total    gradient
	backward backward
	wrong    int // rows, when scoring
}

// acquireWorkspace waits for a thread. release gives back both.
func acquireWorkspace(ctx context.Context, workers *ml.Workers) (*workspace, error) {
	pool := (*crew.Pool)(workers)
	if err := pool.Acquire(ctx); err != nil {
		return nil, err
	}
	if s, ok := pool.Buffers.Get().(*workspace); ok {
		return s, nil
	}
	return &workspace{
		pool: pool, crew: crew.New(pool), workers: make([]*worker, pool.Threads()),
		last: panel{labels: new([panelRows]int32)},
	}, nil
}

func (s *workspace) release() {
	s.crew.Dismiss()
	pool := s.pool
	s.ctx, s.block = nil, nil
	pool.Buffers.Put(s)
	pool.Release()
}

func (s *workspace) begin(ctx context.Context, p plan, block *Block, w Weights) {
	s.plan, s.ctx, s.block = p, ctx, block
	if len(block.lastLabels) > 0 {
		s.last.x = zeros(s.last.x, p.features*panelRows)
		for r := range s.last.labels {
			s.last.labels[r] = -1
		}
		s.last.fill(block.lastX, block.lastLabels)
	}
	for _, t := range s.workers {
		if t != nil {
			t.ready = false
		}
	}
	s.load(w)
}

func (s *workspace) panels() int { return ceilDiv(s.block.Rows(), panelRows) }

func (s *workspace) chunks() int { return ceilDiv(s.panels(), s.chunkPanels) }

// chunk gives the range of panels in chunk i.
func (s *workspace) chunk(i int) (first, end int) {
	return i * s.chunkPanels, min((i+1)*s.chunkPanels, s.panels())
}

// panel returns panel i, and how many of its rows are real.
func (s *workspace) panel(i int) (p panel, rows int) {
	if i < len(s.block.panels) {
		return s.block.panels[i], panelRows
	}
	return s.last, len(s.block.lastLabels)
}

func (s *workspace) multiply(p *product) { s.kernels.Multiply(s.ctx, p) }

// affine computes a panel of so many outputs from one of so many inputs.
// weights has a row for each output, which ends with its bias.
func (s *workspace) affine(out []float64, outputs int, weights kernel.Factor[float64], in []float64, inputs int) {
	var p product
	p.C, p.A, p.B = asPanel(out), weights, asPanel(in)
	p.Rows, p.Cols, p.Depth, p.Mode = outputs, panelRows, inputs, kernel.Bias
	s.multiply(&p)
}

// asPanel views a panel as a matrix with a row for each of its columns.
func asPanel(values []float64) matrix { return matrix{Data: values, Stride: panelRows} }

// reuse returns n aligned values, in buffer if they fit, for a caller that overwrites them.
func reuse[T any](buffer []T, n int) []T {
	if cap(buffer) < n {
		return kernel.Aligned[T](n)
	}
	return buffer[:n]
}

func zeros[T any](buffer []T, n int) []T {
	clear(buffer[:min(n, cap(buffer))])
	return reuse(buffer, n)
}

func reuseMatrix[T float32 | float64](m kernel.Matrix[T], rows, stride int) kernel.Matrix[T] {
	return kernel.Matrix[T]{Data: reuse(m.Data, rows*stride), Stride: stride}
}

func zeroMatrix(m matrix, rows, stride int) matrix {
	return matrix{Data: zeros(m.Data, rows*stride), Stride: stride}
}
