package trees

import (
	"context"
	"math"

	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
)

// bound is the one that scales the gradients of the round to come.
func (l *Learner) bound() float32 {
	if n := len(l.past.rounds); n > 0 {
		return l.past.rounds[n-1].bound
	}
	return l.past.plan.firstBound()
}

// grow makes the next round's trees, as many at a time as the plan allows.
func (l *Learner) grow(ctx context.Context, exchange family.Exchange) (round, error) {
	p, bound := l.past.plan, l.bound()
	scales := p.scales(bound)
	r := round{trees: make([]Tree, 0, p.width())}
	for first := 0; first < p.width(); first += p.wave() {
		l.saplings = resized(l.saplings, p.wave())[:min(p.wave(), p.width()-first)]
		for i := range l.saplings {
			l.saplings[i].plant(l.splitter(first+i, scales.HessianScale))
		}
		for level := range l.settings.Depth {
			measured, asked, err := l.askLevel(ctx, exchange, first)
			if err != nil {
				return r, err
			}
			if asked == 0 {
				break
			}
			r.loss, r.bound = float64(measured.loss)/lossUnit, max(measured.bound, leastBound)
			c := borrow(l.settings.Workers, len(l.saplings), 2*asked*p.cells())
			c.each(len(l.saplings), func(i int, _ *scratch) { l.saplings[i].deepen(level, level == l.settings.Depth-1) })
			c.release()
		}
		for i := range l.saplings {
			r.trees = append(r.trees, l.saplings[i].tree(l.settings.Eta, float64(scales.HessianScale)/float64(scales.GradientScale)))
		}
	}
	if p.Classes == 0 {
		r.loss *= float64(bound) * float64(bound)
	}
	return r, nil
}

func (l *Learner) splitter(tree int, hessianScale float32) splitter {
	p, s := l.past.plan, l.settings
	round := l.past.length()
	return splitter{
		plan: p, seed: draw(^p.seed, round, tree), hessianScale: hessianScale, tuning: s.tuning,
		penalty: kernel.Penalty{L2: s.tuning.l2 * hessianScale, Least: max(1, int32(s.tuning.least*hessianScale))},
		tried:   int(math.Ceil(s.ColumnShare * float64(len(p.Columns)))),
		sets:    s.tuning.sets && (round+tree)%2 == 0,
	}
}

// askLevel gets the histograms that the saplings await. That is one exchange, unless its answers would be too large.
func (l *Learner) askLevel(ctx context.Context, exchange family.Exchange, firstTree int) (total measure, asked int, _ error) {
	p := l.past.plan
	var tasks []*levelTask
	for tree := range l.saplings {
		for _, awaited := range l.saplings[tree].awaited {
			if asked%(maxAnswerCells/p.cells()) == 0 {
				tasks = append(tasks, &levelTask{past: l.past, cells: p.cells(), offsets: p.offsets, firstTree: firstTree, requests: make([]request, len(l.saplings))})
			}
			r := &tasks[len(tasks)-1].requests[tree]
			r.moves, r.leaves = l.saplings[tree].moves, append(r.leaves, awaited.lighter)
			asked++
		}
	}
	for _, task := range tasks {
		total = measure{}
		err := exchange(ctx, task, func(_, _ int, answer family.Answer) {
			total.add(answer.(*level).measure)
			cells := answer.(*level).cells
			for tree, r := range task.requests {
				for _, leaf := range r.leaves {
					l.saplings[tree].receive(leaf, cells[:task.cells])
					cells = cells[task.cells:]
				}
			}
		})
		if err != nil {
			return total, asked, err
		}
	}
	return total, asked, nil
}
