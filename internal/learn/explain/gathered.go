package explain

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/ml"
	"gonum.org/v1/gonum/floats"
)

// An Asker has every site evaluate a model on its rows, and calls fold in their order. fold returns false for an answer that is malformed.
type Asker func(ctx context.Context, r Request, fold func(site int, b *Binned) (sound bool)) error

// Gathered is an [Evaluation] of rows that stay at sites. Its findings are drawn from what is [Binned].
type Gathered struct {
	*Evaluation
	ask    Asker
	ids    []string
	bySite []metric.Sums
}

// Gather gets the scores and the classes. threshold may be nil.
func Gather(ctx context.Context, m predict.Model, threshold *predict.Threshold, ids []string, ask Asker) (*Gathered, error) {
	g, labels := &Gathered{Evaluation: NewEvaluation(m, threshold, false), ask: ask, ids: ids}, m.Schema.Labels
	return g, ask(ctx, Request{}, func(_ int, b *Binned) bool {
		if !b.Sums.Fits(len(labels), m.Schema.Target.Scale) || b.Unlabelled < 0 || !areSound(b.Confusions) {
			return false
		}
		g.sums.Add(b.Sums)
		g.bySite, g.unlabelled = append(g.bySite, b.Sums), g.unlabelled+b.Unlabelled
		for _, bin := range b.Confusions {
			if bin.X < -1 || bin.Y < 0 || max(bin.X, bin.Y) >= len(labels) {
				return false
			}
			actual := UnknownLabel
			if bin.X >= 0 {
				actual = labels[bin.X]
			}
			_ = g.tally.AddRows(actual, labels[bin.Y], bin.Rows) // It fails only for many unknown labels.
		}
		return true
	})
}

func areSound(lists ...[]Bin) bool {
	return !slices.ContainsFunc(slices.Concat(lists...), func(b Bin) bool {
		return b.Rows < 1 || b.Rows > math.MaxInt32 || max(b.X, b.Y) > probabilitySteps || min(b.X, b.Y) < -probabilitySteps
	})
}

func areFinite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(value float64) bool { return !(math.Abs(value) < 1e300) })
}

// Scores has those of each site too.
func (g *Gathered) Scores() metric.Scores {
	scores := g.Evaluation.Scores()
	for site, sums := range g.bySite {
		scores.Sites = append(scores.Sites, sums.SiteScores(g.ids[site], g.model.Schema.Labels, g.positive()))
	}
	return scores
}

// share is a site's part in the rows that have a label of the model's.
func (g *Gathered) share(site int) float64 {
	if g.model.IsRegression() {
		return float64(g.bySite[site].Rows) / float64(g.sums.Rows)
	}
	return float64(g.bySite[site].Known()) / float64(max(g.sums.Known(), 1))
}

// Importance shuffles each column among the rows of each site, since no cell may go to another.
func (g *Gathered) Importance(ctx context.Context, _ *ml.Workers) ([]Importance, error) {
	ranked, _, err := g.importance(ctx)
	return ranked, err
}

func (g *Gathered) importance(ctx context.Context) (ranked []Importance, rows int, err error) {
	loss, rises := 0.0, make([]Rise, len(g.model.Schema.Columns))
	err = g.ask(ctx, Request{Shuffle: true}, func(site int, b *Binned) bool {
		if len(b.Rises) != len(rises) || !areFinite(b.Loss) || slices.ContainsFunc(b.Rises, func(r Rise) bool { return !areFinite(r.Mean, math.Sqrt(r.Variance)) }) {
			return false
		}
		share := g.share(site)
		loss, rows = loss+share*b.Loss, rows+b.Shuffled
		for i, rise := range b.Rises {
			rises[i] = Rise{rises[i].Mean + share*rise.Mean, rises[i].Variance + share*share*rise.Variance}
		}
		return true
	})
	return rank(g.model, loss, rises), rows, err
}

// Findings has no effect for a column of dates.
func (g *Gathered) Findings(ctx context.Context, _ *ml.Workers) (f *Findings, err error) {
	f = g.newFindings()
	f.Scores, f.Binned = g.Scores(), true
	if f.Importance, f.ShuffledRows, err = g.importance(ctx); err != nil {
		return nil, err
	}
	r := Request{Charts: true, Classes: g.curvedClasses()}
	for _, found := range leaders(f.Importance) {
		if table.TypeOf(&g.model.Schema.Columns[found.index]) != table.Date {
			r.Columns = append(r.Columns, found.index)
		}
	}
	total, err := g.sumBins(ctx, r)
	switch {
	case err != nil:
		return nil, err
	case g.model.IsRegression():
		f.Predictions, f.BinWidth = g.points(total.Pairs), g.model.Schema.Target.Scale/targetSteps
	case g.sums.Known() > 0:
		g.addClaims(f, func(class int) []claim { return claimsOf(total.Claims[slices.Index(r.Classes, class)]) }, claimsOf(total.Claims[len(r.Classes)]))
		if auc := f.Scores.Metrics.AUC; auc != nil && len(f.Curves) == 1 {
			f.Curves[0].AUC = *auc // Its bins are finer.
		}
	}
	f.Effects, err = g.effects(ctx, r.Columns, total.Columns)
	return f, err
}

// Predictions is that of [Findings] alone.
func (g *Gathered) Predictions(ctx context.Context) ([]Point, error) {
	total, err := g.sumBins(ctx, Request{Charts: true})
	return g.points(total.Pairs), err
}

func (g *Gathered) sumBins(ctx context.Context, r Request) (total Binned, err error) {
	claims := len(r.Classes) + 1
	if g.model.IsRegression() {
		claims = 0
	}
	sums := make([]bins, 1+claims+len(r.Columns))
	for i := range sums {
		sums[i] = bins{}
	}
	err = g.ask(ctx, r, func(_ int, b *Binned) bool {
		lists := slices.Concat([][]Bin{b.Pairs}, b.Claims, b.Columns)
		if len(b.Claims) != claims || len(lists) != len(sums) || !areSound(lists...) || claims == 0 && len(b.Pairs) == 0 && b.Sums.Rows > 0 {
			return false
		}
		for i, list := range lists {
			sums[i].add(list)
		}
		return true
	})
	lists := make([][]Bin, len(sums))
	for i, sum := range sums {
		lists[i] = sum.list(nil)
	}
	return Binned{Pairs: lists[0], Claims: lists[1:][:claims], Columns: lists[1+claims:]}, err
}

func claimsOf(binned []Bin) (claims []claim) {
	for _, bin := range binned {
		claims = append(claims, claim{float64(max(bin.X, 0)) / probabilitySteps, bin.Y == 1, bin.Rows})
	}
	return claims
}

// points puts a bin's rows at its middle, and thins them out if they are many.
func (g *Gathered) points(pairs []Bin) (points []Point) {
	const most = 100_000
	target, every, passed := g.model.Schema.Target, 1+g.sums.Rows/most, 0
	for _, bin := range pairs {
		for passed += bin.Rows; len(points)*every < passed && len(points) < 2*most; {
			points = append(points, Point{targetOf(target, bin.X), targetOf(target, bin.Y)})
		}
	}
	table.Shuffle(rand.New(rand.NewPCG(0, 0)), points)
	return points
}

// effects tries the levels that the bins of some columns show.
func (g *Gathered) effects(ctx context.Context, columns []int, values [][]Bin) (effects []Effect, err error) {
	var r Request
	var tried []*Level
	for i, index := range columns {
		levels := g.levelsOf(index, values[i])
		if len(levels) < 2 {
			continue
		}
		effects = append(effects, Effect{Column: &g.model.Schema.Columns[index], Levels: levels})
		for at := range levels {
			levels[at].Outputs = make([]float64, g.model.Schema.Outputs())
			r.Levels, tried = append(r.Levels, TriedLevel{table.Spans(g.model.Schema)[index].First, levels[at].features}), append(tried, &levels[at])
		}
	}
	if tried == nil {
		return nil, nil
	}
	return effects, g.ask(ctx, r, func(site int, b *Binned) bool {
		if !slices.EqualFunc(b.Outputs, tried, func(own []float64, level *Level) bool { return len(own) == len(level.Outputs) && areFinite(own...) }) {
			return false
		}
		for i, level := range tried {
			floats.AddScaled(level.Outputs, g.share(site), b.Outputs[i])
		}
		return true
	})
}

func (g *Gathered) levelsOf(index int, values []Bin) (levels []Level) {
	column, rows := &g.model.Schema.Columns[index], 0
	step := valueStep(column)
	for _, bin := range values {
		value := (math.Round(column.Mean/step) + float64(bin.X)) * step
		if features := table.FeaturesOf(column, value); features != nil {
			levels, rows = append(levels, Level{Value: value, features: features, rows: bin.Rows}), rows+bin.Rows
		}
	}
	return fewLevels(levels, table.TypeOf(column), rows)
}
