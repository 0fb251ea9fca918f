package explain

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/ml"
)

// Importance says how much a model relies on one of the user's columns.
type Importance struct {
	Column string `json:"column"`
	// Loss is the rise in the log loss, or in a regression's RMSE, when the column is shuffled among the rows.
	Loss float64 `json:"loss"`
	// Margin is about how far Loss could differ on other rows: two standard errors.
	Margin float64 `json:"-"`

	// index is the column's place in the schema.
	index int
}

// LossMetric is the score that [Importance.Loss] is a rise in. The error would not do for classes,
// since a good model of a rare class may seldom find that class the likeliest.
func LossMetric(m predict.Model) metric.Metric {
	name := "log_loss"
	if m.IsRegression() {
		name = "rmse"
	}
	found, _ := metric.Named(name)
	return found
}

// mostPairs bounds the rows that one column is shuffled in. Fewer rows are shuffled several times.
const mostPairs = 10_000

// Importance ranks all the model's columns, the greatest loss first. Where there are too many to
// measure closely, each gets a few rows, and those that move the predictions most get more.
func (e *Evaluation) Importance(ctx context.Context, workers *ml.Workers) ([]Importance, error) {
	return e.importance(ctx, workers, importanceSeconds*affordable(e.model))
}

const importanceSeconds = 4

func (e *Evaluation) importance(ctx context.Context, workers *ml.Workers, predictions int) ([]Importance, error) {
	s, columns, err := e.shuffleAll(ctx, workers, predictions)
	if err != nil {
		return nil, err
	}
	rises := make([]Rise, len(columns))
	for _, c := range columns {
		rises[c.index] = s.riseOf(c)
	}
	return rank(e.model, s.loss, rises), nil
}

func (e *Evaluation) shuffleAll(ctx context.Context, workers *ml.Workers, predictions int) (*shuffler, []*shuffled, error) {
	const finalists, thinning, fewestRows, fewestFinalRows = 16, 6, 24, 400
	s, err := newShuffler(ctx, workers, e.model, e.features.rows)
	if err != nil {
		return nil, nil, err
	}
	var columns []*shuffled
	for index, span := range table.Spans(e.model.Schema) {
		columns = append(columns, &shuffled{index: index, span: span})
	}
	stages := []int{len(columns)}
	for count := len(columns); count > 2*finalists; stages = append(stages, count) {
		count = max(finalists, count/thinning)
	}
	for stage, count := range stages {
		rows := max(fewestRows, predictions/len(stages)/count)
		if stage == len(stages)-1 {
			rows = max(rows, fewestFinalRows)
		}
		if err := inParallel(ctx, workers, e.model, count, func(i int, b *batch) { s.shuffle(columns[i], rows, b) }); err != nil {
			return nil, nil, err
		}
		slices.SortStableFunc(columns[:count], func(a, b *shuffled) int { return cmp.Compare(b.mean(b.moved), a.mean(a.moved)) })
	}

	return s, columns, nil
}

// A shuffler pairs each row with another, whose cell in one column it takes.
type shuffler struct {
	model predict.Model
	rows  []sampledRow
	// losses are those of the rows as they are, and loss is their mean.
	losses []float64
	loss   float64
}

// shuffled sums what shuffling one column has done to the rows' losses so far.
type shuffled struct {
	index                int
	span                 table.Span
	pairs                int
	rise, squares, moved float64
}

func (c *shuffled) mean(sum float64) float64 { return sum / float64(max(c.pairs, 1)) }

func newShuffler(ctx context.Context, workers *ml.Workers, m predict.Model, rows []sampledRow) (*shuffler, error) {
	s, size := &shuffler{model: m, rows: rows, losses: make([]float64, len(rows))}, m.BatchRows()
	err := inParallel(ctx, workers, m, (len(rows)+size-1)/size, func(piece int, b *batch) {
		first := piece * size
		for _, row := range rows[first:min(first+size, len(rows))] {
			copy(b.next(), row.values)
		}
		for i, outputs := range b.predict() {
			s.losses[first+i] = s.lossOf(outputs, first+i)
		}
	})
	for _, loss := range s.losses {
		s.loss += loss / float64(len(rows))
	}
	return s, err
}

// lossOf is the log loss, or the squared error in deviations of the target.
func (s *shuffler) lossOf(outputs []float64, row int) float64 {
	const farthest = 1e70 // The square of its square is still finite.
	target := s.rows[row].target
	if !s.model.IsRegression() {
		return metric.RowLoss(outputs[int(target)])
	}
	miss := math.Abs(outputs[0]-target) / s.model.Schema.Target.Scale
	if !(miss < farthest) {
		miss = farthest
	}
	return miss * miss
}

// shuffle goes on through the column's pairs until it has made so many more predictions. A pair with
// equal cells needs none, so a column that is nearly always the same gets many pairs.
func (s *shuffler) shuffle(c *shuffled, predictions int, b *batch) {
	count := len(s.rows)
	most := min(mostPairs, count*(count-1))
	for predictions > 0 && c.pairs < most {
		var changed []int
		for ; len(changed) < min(b.size, predictions) && c.pairs < most; c.pairs++ {
			row := c.pairs % count
			own, other := s.rows[row].values, s.rows[(row+1+c.pairs/count)%count].values[c.span.First:c.span.End]
			if slices.Compare(own[c.span.First:c.span.End], other) != 0 { // Compare takes two NaNs as equal.
				features := b.next()
				copy(features, own)
				copy(features[c.span.First:], other)
				changed = append(changed, row)
			}
		}
		for i, outputs := range b.predict() {
			rise := s.lossOf(outputs, changed[i]) - s.losses[changed[i]]
			c.rise, c.squares, c.moved = c.rise+rise, c.squares+rise*rise, c.moved+math.Abs(rise)
		}
		predictions -= len(changed)
	}
}

// A Rise is what shuffling a column adds to the mean loss, and the variance of that estimate.
type Rise struct{ Mean, Variance float64 }

func (s *shuffler) riseOf(c *shuffled) Rise {
	rise := c.mean(c.rise)
	return Rise{rise, max(0, c.mean(c.squares)-rise*rise) / float64(max(1, min(c.pairs, len(s.rows))))}
}

// rank is given the mean loss, and a rise for each of the schema's columns.
func rank(m predict.Model, loss float64, rises []Rise) []Importance {
	score := func(loss float64) float64 { return loss }
	if m.IsRegression() {
		score = func(loss float64) float64 { return m.Schema.Target.Scale * math.Sqrt(max(0, loss)) }
	}
	ranked := make([]Importance, len(rises))
	for index, rise := range rises {
		ranked[index] = Importance{
			Column: table.Title(&m.Schema.Columns[index]), index: index,
			Loss: score(loss+rise.Mean) - score(loss), Margin: score(loss+rise.Mean) - score(loss+rise.Mean-2*math.Sqrt(rise.Variance)),
		}
	}
	slices.SortStableFunc(ranked, func(a, b Importance) int { return cmp.Compare(b.Loss, a.Loss) })
	return ranked
}
