package explain

import (
	"context"
	"iter"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gaggle/gaggle/internal/learn/npz"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/ml"
)

// A sample is a fair draw of at most so many rows. It is in random order, so that its first rows are
// a fair draw too, and neighbours are unrelated even if the file was sorted.
type sample struct {
	rows       []sampledRow
	most, seen int
	random     rand.PCG
}

type sampledRow struct {
	values []float64
	target float64
}

func (s *sample) add(values []float64, target float64) {
	s.seen++
	at := rand.New(&s.random).IntN(s.seen)
	switch {
	case len(s.rows) < s.most:
		s.rows = append(s.rows, sampledRow{slices.Clone(values), target})
		s.rows[at], s.rows[s.seen-1] = s.rows[s.seen-1], s.rows[at]
	case at < s.most:
		copy(s.rows[at].values, values)
		s.rows[at].target = target
	}
}

// A batch collects rows of features, to predict them together.
type batch struct {
	model                     predict.Model
	size, width, length, rows int
	features, outputs         []float64
}

func newBatch(m predict.Model) *batch {
	b := &batch{model: m, size: m.BatchRows(), width: m.Schema.Features(), length: m.Schema.Outputs()}
	b.features, b.outputs = make([]float64, b.size*b.width), make([]float64, b.size*b.length)
	return b
}

// next is the room for one more row.
func (b *batch) next() []float64 {
	b.rows++
	return b.row(b.rows - 1)
}

func (b *batch) row(i int) []float64 { return b.features[i*b.width:][:b.width] }

// predict yields the outputs of each row, and leaves the batch empty.
func (b *batch) predict() iter.Seq2[int, []float64] {
	rows := b.rows
	if b.rows = 0; rows > 0 {
		b.model.Weights.Predict(b.features[:rows*b.width], rows, b.outputs[:rows*b.length])
	}
	return func(yield func(int, []float64) bool) {
		for i := range rows {
			if !yield(i, b.outputs[i*b.length:][:b.length]) {
				return
			}
		}
	}
}

// inParallel does so many pieces of work, each on a worker and with an empty batch.
func inParallel(ctx context.Context, workers *ml.Workers, m predict.Model, pieces int, work func(piece int, b *batch)) error {
	var group errgroup.Group
	threads := min(workers.Threads(), pieces)
	for thread := range threads {
		group.Go(func() error {
			b := newBatch(m)
			for piece := thread; piece < pieces && ctx.Err() == nil; piece += threads {
				if err := workers.Acquire(ctx); err != nil {
					return err
				}
				work(piece, b)
				workers.Release()
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// affordable is about how many rows one core predicts in a second. It goes by the size of the
// weights, nearly all of which a prediction reads, since a clock would not give the same findings twice.
func affordable(m predict.Model) int {
	const bytesInASecond, bytesForAFeature = 100e9, 3000
	var stored byteCount
	archive := npz.NewWriter(&stored)
	m.Weights.Store(archive)
	_ = archive.Close() // Counting cannot fail.
	return int(bytesInASecond / (float64(stored) + bytesForAFeature*float64(m.Schema.Features()+m.Schema.Outputs())))
}

type byteCount int64

func (c *byteCount) Write(p []byte) (int, error) {
	*c += byteCount(len(p))
	return len(p), nil
}
