package trees

import (
	"context"
	"math"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

const (
	// An exchange of counts cuts each range that it asks about into 16 parts.
	partBits = 4
	parts    = 1 << partBits
	// One more count is of the rows right at the range's start. If that is all of them, no more need be asked.
	rangeCells = parts + 1
)

// A rank is a float64's place among all of them. Ranges of values are ranges of ranks. A round
// number of either sign has a rank that ends in zeros.
type rank uint64

const signBit = 1 << 63

func rankOf(value float64) rank {
	bits := math.Float64bits(value)
	negative := uint64(int64(bits) >> 63)
	return rank(signBit + (bits&^signBit ^ negative) - negative)
}

func (r rank) value() float64 {
	if r < signBit {
		return -math.Float64frombits(uint64(signBit - r))
	}
	return math.Float64frombits(uint64(r - signBit))
}

// A countTask asks how many of a sample of the rows have a value in each part of some ranges.
type countTask struct {
	seed uint64
	// One row in so many is sampled.
	every int
	// A part holds 1<<shift ranks.
	shift int
	// starts has the rising starts of the ranges, for the columns from first on.
	first  int
	starts [][]rank
}

// counts are in the order of the columns, their ranges and those ranges' parts.
type counts []int32

func (t *countTask) cells() (cells int) {
	for _, starts := range t.starts {
		cells += rangeCells * len(starts)
	}
	return cells
}

func (t *countTask) Run(ctx context.Context, workers *ml.Workers, block ml.Block, _ int, spare family.Answer) (family.Answer, error) {
	rows, err := begin(ctx, workers, block)
	if err != nil {
		return nil, err
	}
	defer workers.Release()
	if t.first+len(t.starts) > rows.Features() {
		return nil, errOtherColumns
	}
	sample := make([]int32, 0, rows.Rows()/t.every)
	for row, hash := range rows.hashes {
		if rowKey(hash, t.seed)%uint32(t.every) == 0 {
			sample = append(sample, int32(row))
		}
	}
	answer, _ := spare.(counts)
	answer = resized(answer, t.cells())
	clear(answer)
	rest := answer
	for i, starts := range t.starts {
		if len(starts) > 0 && ctx.Err() == nil {
			t.count(rest, &rows.columns[t.first+i], sample, starts)
		}
		rest = rest[rangeCells*len(starts):]
	}
	return answer, ctx.Err()
}

func (t *countTask) count(cells counts, c *column, sample []int32, starts []rank) {
	for _, row := range sample {
		value := c.at(int(row))
		r, at := rankOf(value), 0
		for n := len(starts); n > 1; n -= n / 2 {
			at += n / 2 & -oneIf(starts[at+n/2] <= r)
		}
		if part := (r - starts[at]) >> t.shift; part < parts && !math.IsNaN(value) {
			cells[at*rangeCells+int(part)]++
			cells[at*rangeCells+parts] += int32(oneIf(r == starts[at]))
		}
	}
}

func (t *countTask) Kind() ml.Kind    { return Kind }
func (t *countTask) AnswerBytes() int { return 4 * t.cells() }

func (t *countTask) AppendBinary(b []byte) ([]byte, error) {
	b = appendInts(le.AppendUint64(append(b, taskVersion, countForm), t.seed), t.every-1, t.shift, t.first, len(t.starts))
	for _, starts := range t.starts {
		b = appendInts(b, len(starts))
		for _, start := range starts {
			b = le.AppendUint64(b, uint64(start))
		}
	}
	return b, nil
}

func decodeCountTask(d *decoder) *countTask {
	t := &countTask{seed: d.uint64(), every: 1 + d.upTo(MaxRows), shift: d.upTo(64 - partBits), first: d.upTo(maxFeatures)}
	t.starts = make([][]rank, d.count(maxFeatures, 1))
	room := maxAnswerCells / rangeCells
	for i := range t.starts {
		t.starts[i] = make([]rank, d.count(room, 8))
		for j := range t.starts[i] {
			t.starts[i][j] = rank(d.uint64())
		}
		room -= len(t.starts[i])
	}
	return t
}

func (c counts) Finite() bool                          { return true }
func (c counts) AppendBinary(b []byte) ([]byte, error) { return appendInts(b, c...), nil }

func (t *countTask) DecodeAnswer(b []byte, _ family.Answer) (family.Answer, error) {
	d, answer := &decoder{rest: b}, make(counts, t.cells())
	for i := range answer {
		answer[i] = int32(d.upTo(MaxRows))
	}
	return answer, answerError(d)
}
