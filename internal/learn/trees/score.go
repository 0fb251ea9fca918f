package trees

import (
	"context"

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

	buffers := scratches.Get().(*scratch)
	defer scratches.Put(buffers)
	length := max(f.Classes, 1)
	for first, step := 0, MaxClasses/length; first < s.rows; first += step {
		targets := rows.targets[first:min(first+step, s.rows)]
		s.out = resized(s.out, len(targets)*length)
		s.predict(&f, first, s.out, buffers)
		each(targets, s.out)
	}
	return nil
}
