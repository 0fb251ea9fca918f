package classic

import "github.com/gaggle/gaggle/ml/internal/kernel"

// A plan says how a pass over a block is computed. It follows from the task
// and the block alone, so threads cannot change a result.
type plan struct {
	kernels                   kernel.Set
	features, hidden, classes int
	// scored is the number of classes whose scores are computed. Softmax ignores
	// a shift of all scores, so the last class can always score 0; and if every
	// label is a class, a row's errors sum to 0 and give the last one's.
	scored int
	// shortcut takes the scores straight from the features, through M = W·V.
	shortcut bool
	// A band of rows goes forward and backward while it is in the cache. A chunk
	// of bands is what one thread takes at a time.
	bandPanels, chunkPanels int
	// keepCopies is explained at [copies].
	keepCopies bool
	// cost is that of one pass, in multiply-adds or the time of as many.
	cost float64
}

func planTraining(isa kernel.ISA, w Weights, block *Block) plan {
	p := plan{kernels: kernel.For(isa), features: w.Features, hidden: w.Hidden, classes: w.Classes, scored: w.Classes}
	if w.Classes > 1 && block.lowestLabel >= 0 && int(block.highestLabel) < w.Classes {
		p.scored--
	}
	n, d, h, k := float64(block.Rows()), float64(p.features), float64(p.hidden), float64(p.scored)
	paddedD, paddedK := float64(p.kernels.Pad(p.features)), float64(p.kernels.Pad(p.scored))
	// What is not a plain product is weighed by BenchmarkShapes. A pair takes
	// over twice the time of its multiply-adds, and a third of them are listed.
	const perClass, perGate, perSign, perPairTerm, perFeature, perWeight = 15, 20, 12, 0.85, 10, 60
	plain := n * (h*(d+paddedD+2*k+paddedK+perGate) + perClass*k)
	shortcut := n*(k*(d+paddedD+perClass)+h*(d/2+perSign+perPairTerm*(paddedD+paddedK))+perFeature*d) + d*h*(3*k+perWeight)
	p.choose(plain, shortcut, block.Rows())
	p.shortcut = p.shortcut && signsFitFloat32(block)
	p.keepCopies = n*paddedD <= 1<<15
	return p
}

func planScoring(isa kernel.ISA, w Weights, block *Block) plan {
	p := plan{kernels: kernel.For(isa), features: w.Features, hidden: w.Hidden, classes: w.Classes, scored: w.Classes}
	n, d, h, k := float64(block.Rows()), float64(p.features+1), float64(p.hidden), float64(p.classes)
	p.choose(n*h*(d+k), (n+h)*d*k, block.Rows())
	return p
}

// choose takes the cheaper order and cuts up the rows.
func (p *plan) choose(plainCost, shortcutCost float64, rows int) {
	const (
		widest     = 4096    // for full bands: the buffers grow with the model's width
		leastCost  = 900_000 // of a chunk, so that handing it out costs little
		leastBands = 2       // in a chunk, so that adding up its gradient costs little
		mostChunks = 256
	)
	p.shortcut, p.cost = shortcutCost < plainCost, min(shortcutCost, plainCost)
	p.bandPanels = kernel.MaxPairRows / panelRows
	if max(p.features, p.hidden, p.classes) > widest {
		p.bandPanels = 1
	}
	bands := ceilDiv(rows, p.bandRows())
	chunks := min(ceilDiv(bands, leastBands), int(min(p.cost/leastCost, mostChunks)))
	p.chunkPanels = max(ceilDiv(bands, max(chunks, 1)), 1) * p.bandPanels
}

func (p *plan) bandRows() int { return p.bandPanels * panelRows }

// worthHelpers reports whether so many passes take longer than waking a thread does.
func (p *plan) worthHelpers(passes int) bool { return p.cost*float64(passes) > 5e6 }

func ceilDiv(a, b int) int { return (a + b - 1) / b }
