package trees

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
	"github.com/gaggle/gaggle/ml"
)

// A levelTask asks for the histograms of some leaves, in trees of the round that follows past.
type levelTask struct {
	past history
	// cells is the length of a histogram.
	cells int
	// requests are for the round's trees from firstTree on.
	firstTree int
	requests  []request

	// offsets are the plan's, on the learner's side, where they serve to check answers.
	offsets []int
}

// A request has a tree's moves so far, and the leaves that are wanted.
type request struct {
	moves  []Move
	leaves []uint8
}

// A level is the answer to a [levelTask].
type level struct {
	measure
	// cells has the histograms, in the order of the requests.
	cells []kernel.Sum
}

// overhang follows the last histogram in memory, for [kernel.Cells].
const overhang = 256

func (t *levelTask) histograms() (n int) {
	for _, r := range t.requests {
		n += len(r.leaves)
	}
	return n
}

func (t *levelTask) newLevel(spare family.Answer) *level {
	l, ok := spare.(*level)
	if !ok {
		l = new(level)
	}
	n := t.histograms() * t.cells
	l.cells = resized(l.cells, n+overhang)[:n]
	return l
}

func (t *levelTask) Kind() ml.Kind    { return Kind }
func (t *levelTask) AnswerBytes() int { return 8 * t.histograms() * t.cells }

// Abridged leaves out the plan and all but the latest rounds.
func (t *levelTask) Abridged() family.Task {
	short := *t
	short.past = t.past.abridged()
	return &short
}

func (t *levelTask) Run(ctx context.Context, workers *ml.Workers, block ml.Block, _ int, spare family.Answer) (family.Answer, error) {
	rows, err := begin(ctx, workers, block)
	if err != nil {
		return nil, err
	}
	defer workers.Release()
	c := borrow(workers, len(t.requests)*chunks(rows.Rows()), len(t.requests)*rows.Rows()*(rows.Features()+8)/4)
	defer c.release()
	answer := t.newLevel(spare)
	err = rows.kept.use(ctx, c, rows, &t.past, func(s *state) error {
		if s.plan.rows < rows.Rows() {
			return fmt.Errorf("the task is for %d rows in all, and this shard has %d", s.plan.rows, rows.Rows())
		}
		if !t.fits(s.plan) {
			return errOtherTrees
		}
		answer.measure = s.measure(c)
		return s.fill(ctx, c, t, answer.cells)
	})
	if err != nil {
		return nil, err
	}
	return answer, nil
}

func (t *levelTask) fits(p *plan) bool {
	return t.cells == p.cells() && len(t.requests) <= p.wave() && t.firstTree+len(t.requests) <= p.width() &&
		!slices.ContainsFunc(t.requests, func(r request) bool { return !validMoves(r.moves, len(p.Columns), MaxLeaves) })
}

func (t *levelTask) AppendBinary(b []byte) ([]byte, error) {
	b = appendInts(append(b, taskVersion, levelForm), t.cells, t.firstTree, len(t.requests))
	for _, r := range t.requests {
		b = append(appendInts(appendMoves(b, r.moves), len(r.leaves)), r.leaves...)
	}
	return t.past.append(b), nil
}

func decodeLevelTask(d *decoder, maxWeights int) *levelTask {
	t := &levelTask{cells: d.upTo(maxCells), firstTree: d.upTo(MaxMembers * MaxClasses)}
	t.requests = make([]request, d.count(MaxMembers*MaxClasses, 2))
	for i := range t.requests {
		r := request{moves: decodeMoves(d), leaves: slices.Clone(d.take(d.count(MaxLeaves, 1)))}
		d.require(!slices.Contains(r.leaves, kernel.Nowhere))
		t.requests[i] = r
	}
	d.require(t.histograms()*t.cells <= maxAnswerCells)
	if t.past = decodeHistory(d, maxWeights); t.past.plan != nil {
		t.offsets = t.past.plan.offsets
	}
	return t
}

func (l *level) Finite() bool { return true }

// AppendBinary leaves out empty cells, of which deep leaves have many. A word before every 64 says which follow.
func (l *level) AppendBinary(b []byte) ([]byte, error) {
	b = appendFloat32s(appendInts(b, l.loss), l.bound)
	at := len(b)
	b = slices.Grow(b, 8*(len(l.cells)+len(l.cells)/64+2))
	b = b[:cap(b)]
	for cells := range slices.Chunk(l.cells, 64) {
		present, start := uint64(0), at
		at += 8
		for i, cell := range cells {
			filled := oneIf(cell != 0)
			le.PutUint64(b[at:], uint64(cell))
			present, at = present|uint64(filled)<<(i&63), at+8*filled
		}
		le.PutUint64(b[start:], present)
	}
	return b[:at], nil
}

func (t *levelTask) DecodeAnswer(b []byte, spare family.Answer) (family.Answer, error) {
	d, l := &decoder{rest: b}, t.newLevel(spare)
	l.loss, l.bound = d.upTo(MaxRows*maxLoss*lossUnit*MaxMembers/Folds), d.float32(maxValue)
	for cells := range slices.Chunk(l.cells, 64) {
		present := d.uint64()
		if d.require(bits.Len64(present) <= len(cells)); d.failed {
			break
		}
		clear(cells)
		for filled := d.take(8 * bits.OnesCount64(present)); present != 0; present, filled = present&(present-1), filled[8:] {
			cells[bits.TrailingZeros64(present)] = kernel.Sum(le.Uint64(filled))
		}
	}
	// Every column holds the same rows.
	for histogram := range slices.Chunk(l.cells, max(t.cells, 1)) {
		var first kernel.Sum
		for column := range len(t.offsets) - 1 {
			total := kernel.Total(histogram[t.offsets[column]:t.offsets[column+1]])
			if column == 0 {
				first = total
			}
			d.require(total == first)
		}
	}
	return l, answerError(d)
}
