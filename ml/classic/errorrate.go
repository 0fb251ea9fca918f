package classic

import (
	"context"
	"errors"

	"github.com/gaggle/gaggle/ml"
)

func errorRate(ctx context.Context, workers *ml.Workers, w Weights, block *Block, p plan) (float64, error) {
	if block.Rows() == 0 {
		return 0, errors.New("there are no rows to measure the error on")
	}
	s, err := acquireWorkspace(ctx, workers)
	if err != nil {
		return 0, err
	}
	defer s.release()
	s.begin(ctx, p, block, w)
	s.deriveScoring(1)
	s.wrong = 0
	s.crew.Run((*scoring)(s), s.chunks(), s.worthHelpers(1))
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return float64(s.wrong) / float64(block.Rows()), nil
}

// scoring is a workspace as the crew.Work that counts wrong rows.
type scoring workspace

func (work *scoring) Compute(chunk, index, buffer int) {
	s := (*workspace)(work)
	t, fresh := s.worker(index)
	if fresh {
		t.sizeForScoring()
	}
	wrong := 0
	for i, end := s.chunk(chunk); i < end && s.ctx.Err() == nil; i++ {
		p, rows := s.panel(i)
		t.score(p)
		s.kernels.Argmax(&t.best, t.scores, s.classes)
		for r, label := range p.labels[:rows] {
			if t.best[r] != int64(label) {
				wrong++
			}
		}
	}
	t.wrongs[buffer] = wrong
}

func (work *scoring) Fold(_, index, buffer int) { work.wrong += work.workers[index].wrongs[buffer] }
