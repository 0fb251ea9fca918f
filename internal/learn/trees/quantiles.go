package trees

import (
	"cmp"
	"context"
	"slices"

	"github.com/gaggle/gaggle/internal/learn/family"
)

// A stretch is a range of values that holds some of the sampled rows.
type stretch struct {
	first, last rank
	rows        int
}

// A census is what is known of a column's values: stretches in rising order, which grow finer.
type census struct {
	stretches []stretch
	// bins is the most that its values may have, and rows the size of the sample.
	bins, rows int
}

// coarse reports whether a stretch that was just counted is worth cutting up. While there are few,
// all are, so that a rare value can get its own bin.
func (c *census) coarse(s stretch, shift int) bool {
	return (s.last-s.first)>>shift == parts-1 && (len(c.stretches) <= 2*c.bins || s.rows > max(1, c.rows/(3*c.bins)))
}

func (c *census) starts(shift int) (starts []rank) {
	for _, s := range c.stretches {
		if c.coarse(s, shift) {
			starts = append(starts, s.first)
		}
	}
	// Only false counts could give more.
	return starts[:min(len(starts), 8*c.bins)]
}

// refine replaces the stretches that begin at starts by their parts.
func (c *census) refine(starts []rank, shift int, cells counts) {
	finer := make([]stretch, 0, len(c.stretches)+len(starts))
	for _, s := range c.stretches {
		if len(starts) == 0 || s.first != starts[0] {
			finer = append(finer, s)
			continue
		}
		for part, rows := range cells[:parts] {
			switch first := s.first + rank(part)<<shift; {
			case rows <= 0:
			case part == 0 && rows == cells[parts]:
				finer = append(finer, stretch{first, first, int(rows)})
			default:
				finer = append(finer, stretch{first, first + (1<<shift - 1), int(rows)})
			}
		}
		starts, cells = starts[1:], cells[rangeCells:]
	}
	c.stretches = finer
}

// findBins narrows down every column's quantiles at once, by 4 bits of their ranks a step. It
// looks at one of the rows in every.
func findBins(ctx context.Context, exchange family.Exchange, s Settings, rows, every int) ([]Binning, error) {
	room := maxCells/len(s.Categorical) - 2
	all := make([]census, len(s.Categorical))
	for i, categorical := range s.Categorical {
		all[i] = census{[]stretch{{0, ^rank(0), rows}}, min(s.Bins, room), rows / every}
		if categorical {
			all[i].bins = min(MaxBins-1, room)
		}
	}
	for shift := 64 - partBits; shift >= 0; shift -= partBits {
		for first := 0; first < len(all); {
			task := &countTask{seed: s.Seed, every: every, shift: shift, first: first}
			for cells := 0; first < len(all) && cells < maxAnswerCells/2; first++ {
				starts := all[first].starts(shift)
				task.starts, cells = append(task.starts, starts), cells+rangeCells*len(starts)
			}
			if err := task.refine(ctx, exchange, all[task.first:]); err != nil {
				return nil, err
			}
		}
	}
	binnings := make([]Binning, len(all))
	for i, c := range all {
		if s.Categorical[i] {
			binnings[i] = Binning{Categorical: true, Values: c.commonest()}
		} else {
			binnings[i].Values = c.edges()
		}
	}
	return binnings, nil
}

func (t *countTask) refine(ctx context.Context, exchange family.Exchange, columns []census) error {
	total := make(counts, t.cells())
	if len(total) == 0 {
		return nil
	}
	if err := exchange(ctx, t, func(_, _ int, answer family.Answer) { addInts(total, answer.(counts)) }); err != nil {
		return err
	}
	for i, starts := range t.starts {
		columns[i].refine(starts, t.shift, total)
		total = total[rangeCells*len(starts):]
	}
	return nil
}

// commonest lists the categories that get a bin of their own.
func (c *census) commonest() (codes []float64) {
	single := slices.DeleteFunc(c.stretches, func(s stretch) bool { return s.first != s.last || !usable(s.first.value()) })
	slices.SortStableFunc(single, func(a, b stretch) int { return cmp.Compare(b.rows, a.rows) })
	for _, s := range single[:min(len(single), c.bins)] {
		codes = append(codes, s.first.value())
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

// edges gives the bins equal numbers of rows, but for values that are common enough to fill one alone.
func (c *census) edges() (edges []float64) {
	size := c.binSize()
	filled := 0
	for i := 1; i < len(c.stretches) && len(edges) < c.bins-1; i++ {
		below, above := c.stretches[i-1], c.stretches[i]
		if filled += below.rows; closes(filled, above.rows, size) {
			edge := sharpen(float64(below.last.value()/2) + float64(above.first.value()/2))
			if filled = 0; usable(edge) && (len(edges) == 0 || edge > edges[len(edges)-1]) {
				edges = append(edges, edge)
			}
		}
	}
	return edges
}

// closes reports whether a bin is nearer to its size without the next stretch.
func closes(filled, next, size int) bool { return 2*filled+next > 2*size }

// binSize is about the least at which the bins are few enough.
func (c *census) binSize() int {
	low, high := 0, 2*c.rows+1
	for low < high {
		size, bins, filled := (low+high)/2, 1, 0
		for i := 1; i < len(c.stretches); i++ {
			if filled += c.stretches[i-1].rows; closes(filled, c.stretches[i].rows, size) {
				bins, filled = bins+1, 0
			}
		}
		if bins <= c.bins {
			high = size
		} else {
			low = size + 1
		}
	}
	return low
}

// sharpen moves an edge up to the last number that [coarsen] leaves at or below it. A value then
// has the same bin before and after it is coarsened, so that predicting needs no such step.
func sharpen(edge float64) float64 {
	low, high := rankOf(-maxMagnitude), rankOf(maxMagnitude)
	for low < high {
		if middle := high - (high-low)/2; coarsen(middle.value()) <= edge {
			low = middle
		} else {
			high = middle - 1
		}
	}
	return low.value()
}
