package trees

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/ml"
)

// scored is the block that a learner last predicted, as far as it got.
type scored struct {
	running
	block  *Block
	plan   *plan
	rounds int
	out    []float64
}

// Score counts the errors. On the same block as last time, it only adds the new trees.
func (l *Learner) Score(ctx context.Context, workers *ml.Workers, block ml.Block) (metric.Sums, error) {
	f := l.frame()
	sums := metric.ForNumbers(f.Target.Mean, f.Target.Scale)
	err := l.Predict(ctx, workers, block, func(targets, predictions []float64) { f.countErrors(&sums, targets, predictions) })
	return sums, err
}

// countErrors takes the first class on a tie.
func (f *Frame) countErrors(sums *metric.Sums, targets, predictions []float64) {
	for row, target := range targets {
		if f.Classes == 0 {
			sums.AddNumber(predictions[row], target)
		} else if sums.Rows++; float64(floats.MaxIdx(predictions[row*f.Classes:][:f.Classes])) != target {
			sums.Wrong++
		}
	}
}

// Predict gives what [Learner.Model] would for a block, some rows at a time and in order. On the
// same block again, it only adds the trees that are new.
func (l *Learner) Predict(ctx context.Context, workers *ml.Workers, block ml.Block, each func(targets, predictions []float64)) error {
	rows, err := begin(ctx, workers, block)
	if err != nil {
		return err
	}
	defer workers.Release()
	f, rounds, s := l.frame(), l.rounds(), &l.scored
	if rows.Features() != len(f.Columns) {
		return errOtherColumns
	}
	c := borrow(workers, chunks(rows.Rows())*f.width(), 3*rows.Rows()*f.width())
	defer c.release()
	if s.block != rows || s.plan != l.past.plan || s.rounds > len(rounds) {
		s.block = nil
		if err := s.bin(ctx, c, &f, rows); err != nil {
			return err
		}
		s.block, s.plan, s.rounds = rows, l.past.plan, 0
	}
	for ; s.rounds < len(rounds); s.rounds++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		s.advance(c, rounds[s.rounds].trees)
	}

	s.out = s.predictAll(&f, rows.targets, s.out, each)
	return nil
}

// predictAll predicts some rows at a time into out, which it returns for its memory.
func (r *running) predictAll(f *Frame, all, out []float64, each func(targets, predictions []float64)) []float64 {
	buffers := scratches.Get().(*scratch)
	defer scratches.Put(buffers)
	length := max(f.Classes, 1)
	for first, step := 0, MaxClasses/length; first < r.rows; first += step {
		targets := all[first:min(first+step, r.rows)]
		out = resized(out, len(targets)*length)
		r.predict(f, first, out, buffers)
		each(targets, out)
	}
	return out
}
