package classic

import (
	"context"
	"errors"

	"github.com/gaggle/gaggle/ml"
)

func errorRate(ctx context.Context, workers *ml.Workers, w Weights, shard *Shard, p plan) (float64, error) {
	if shard.Rows() == 0 {
		return 0, errors.New("there are no rows to measure the error on")
	}
	s, err := acquireWorkspace(ctx, workers)
	if err != nil {
		return 0, err
	}
	defer s.release()
	s.begin(ctx, p, shard, w)
	s.deriveScoring(1)
	s.wrong = 0
	s.crew.Run((*scoring)(s), s.chunks(), s.worthHelpers(1))
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return float64(s.wrong) / float64(shard.Rows()), nil
}

// scoring is a workspace as the crew.Job that counts wrong rows.
type scoring workspace

func (job *scoring) Compute(chunk, seat, slot int) {
	s := (*workspace)(job)
	t, fresh := s.seat(seat)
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
	t.wrongs[slot] = wrong
}

func (job *scoring) Fold(_, seat, slot int) { job.wrong += job.seats[seat].wrongs[slot] }
