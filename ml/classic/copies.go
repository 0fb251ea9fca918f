package classic

import "github.com/gaggle/gaggle/ml/internal/kernel"

// stripWidth is how many features of a band are used as rows at a time, so
// that they stay in the first-level cache.
const stripWidth = 32

// copies holds X in the two other forms that a pass needs: as rows, for the
// gradients, and in float32, for the signs. A block that fits the second-level
// cache is copied whole in a task's first pass. Of a larger one, each thread
// copies the band at hand.
type copies struct {
	strips []float64 // each ends with the spare row of zeros that pairs need
	narrow []float32
}

func (p *plan) stripStride() int { return min(stripWidth, p.kernels.Pad(p.features)) }

func (p *plan) stripSize() int { return (p.bandRows() + 1) * p.stripStride() }

func (p *plan) stripsPerBand() int { return ceilDiv(p.features, stripWidth) }

func (c *copies) size(p *plan, bands, strips int) {
	c.strips = reuse(c.strips, strips*p.stripSize())
	if p.shortcut {
		c.narrow = reuse(c.narrow, bands*p.features*p.bandRows())
	}
}

func (s *workspace) mustCopy() bool { return s.firstPass || !s.keepCopies }

// strip returns the features from feature on, as rows, of the band of panels from first to end.
func (t *worker) strip(first, end, feature int) (rows matrix, cols int) {
	rows, cols = matrix{Data: t.own.strips, Stride: t.stripStride()}, min(stripWidth, t.features-feature)
	if t.keepCopies {
		rows.Data = t.kept.strips[(first/t.bandPanels*t.stripsPerBand()+feature/stripWidth)*t.stripSize():]
	}
	if t.mustCopy() {
		for i := first; i < end; i++ {
			p, _ := t.panel(i)
			t.kernels.Transpose(rows.From((i-first)*panelRows, 0), asPanel(p.x[feature*panelRows:]), cols, panelRows)
		}
		clear(rows.Row(t.bandRows()))
	}
	return rows, t.kernels.Pad(cols)
}

// narrow returns that band in float32, with a row for each feature.
func (t *worker) narrow(first, end int) kernel.Matrix[float32] {
	x := kernel.Matrix[float32]{Data: t.own.narrow, Stride: t.bandRows()}
	if t.keepCopies {
		x.Data = t.kept.narrow[first*panelRows*t.features:]
	}
	for i := first; i < end && t.mustCopy() && t.features > 0; i++ {
		p, _ := t.panel(i)
		t.kernels.Narrow(x.From(0, (i-first)*panelRows), p.x, t.features)
	}
	return x
}
