package trees

import (
	"context"

	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
)

// running is rows with their scores after some rounds, so that a round costs the same however many came before.
type running struct {
	binned
	// scores has all rows for each tree of a round.
	scores []float32
	// passed has the outcomes of a [walker]'s tests for one row.
	passed []uint64
}

func (r *running) scoresOf(tree int) []float32 { return r.scores[tree*r.rows:][:r.rows] }

// bin takes a block's rows.
func (r *running) bin(ctx context.Context, c crew, f *Frame, block *Block) error {
	r.resize(block.Rows(), block.Features(), kernel.Reach)
	c.each(block.Features(), func(feature int, _ *scratch) {
		if ctx.Err() != nil {
			return
		}
		b := &newBinners(f.Columns[feature : feature+1])[0]
		if column := block.columns[feature]; column.wide != nil {
			binValues(b, r.column(feature), column.wide, 1)
		} else {
			binValues(b, r.column(feature), column.narrow, 1)
		}
	})
	r.restart(f)
	return ctx.Err()
}

// restart sets the scores to those before the first round.
func (r *running) restart(f *Frame) {
	r.scores = resized(r.scores, f.width()*r.rows)
	for tree := range f.width() {
		scores, start := r.scoresOf(tree), f.Start[tree%len(f.Start)]
		for row := range scores {
			scores[row] = start
		}
	}
}

// advance adds a round's trees.
func (r *running) advance(c crew, trees []Tree) {
	c.each(chunks(r.rows)*len(trees), func(piece int, s *scratch) {
		tree := piece % len(trees)
		first, end := chunk(piece/len(trees), r.rows)
		trees[tree].addTo(r.scoresOf(tree)[first:end], &r.binned, first, s)
	})
}

// predict turns the members' mean scores for a row into a number, or a probability for each class.
// It fills out, from the row first on.
func (r *running) predict(f *Frame, first int, out []float64, s *scratch) {
	width, length := len(f.Start), max(f.Classes, 1)
	for len(out) > 0 {
		rows := min(len(out)/length, len(s.floats)/length)
		means := s.floats[:rows*length]
		clear(means)
		for tree := range f.width() {
			// With two classes, the first keeps the score 0.
			at := tree%width + length - width
			for row, score := range r.scoresOf(tree)[first:][:rows] {
				means[row*length+at] += score
			}
		}
		for i := range means {
			means[i] /= float32(f.Members)
		}
		if f.Classes > 0 {
			softmax(out, means, length)
		} else {
			for row, mean := range means {
				out[row] = f.Target.Bounded(f.Target.Restored(float64(mean)))
			}
		}
		first, out = first+rows, out[len(means):]
	}
}

// softmax overwrites the scores.
func softmax(probabilities []float64, scores []float32, classes int) {
	for at := 0; at < len(scores); at += classes {
		row := scores[at:][:classes]
		highest := row[0]
		for _, score := range row {
			highest = max(highest, score)
		}
		for class := range row {
			row[class] -= highest
		}
	}
	kernel.Exp(scores)
	for at := 0; at < len(scores); at += classes {
		sum := 0.0
		for _, power := range scores[at:][:classes] {
			sum += float64(power)
		}
		for class, power := range scores[at:][:classes] {
			probabilities[at+class] = float64(power) / sum
		}
	}
}
