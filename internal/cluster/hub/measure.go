package hub

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/internal/learn/explain"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/predict"
)

// Score is [family.Learner.Score] on the sites' validation rows.
func (r *Rows) Score(ctx context.Context, learner family.Learner) (total metric.Sums, err error) {
	add := func(site int, sums metric.Sums) bool {
		sound := r.isScore(site, sums)
		if sound {
			total.Add(sums)
		}
		return sound
	}
	if scorer, ok := learner.(family.TaskScorer); ok {
		if task := scorer.ScoreTask(); task != nil {
			err = r.exchange(ctx, task, true, func(shard int, answer family.Answer) bool {
				return add(r.validating[shard], family.ScoreOf(answer, r.Schema().Target))
			})
			return total, err
		}
	}
	err = r.measure(ctx, learner.Weights(), link.Measure{Brief: true}, func(site int, reply *link.Reply) bool { return add(site, reply.Binned.Sums) })
	return total, err
}

// isScore reports whether sums could be a site's for one round, which count no classes.
func (r *Rows) isScore(site int, sums metric.Sums) bool {
	return sums.Rows == r.opened[site].ValidationRows && sums.Wrong >= 0 && sums.Wrong <= sums.Rows && len(sums.Actual)+len(sums.Ranks.Bins) == 0 &&
		sums.Model.Squares >= 0 && sums.Model.Squares < 1e300 && sums.Unit == r.Schema().Target.Scale
}

func (r *Rows) measure(ctx context.Context, weights family.Weights, request link.Measure, fold func(site int, reply *link.Reply) bool) error {
	model, err := work.EncodeModel(predict.Model{Schema: r.Schema(), Weights: weights})
	if err != nil {
		return err
	}
	request.Rows = r.number
	return r.askAll(ctx, 0, func(ctx context.Context, site int) (*link.Reply, error) {
		return onRows(ctx, r, site, func(bool) (*link.Reply, error) { return r.ask(ctx, site, &link.Request{Measure: &request}, model) })
	}, fold)
}

func (r *Rows) fits(sums metric.Sums) bool {
	return sums.Fits(len(r.Schema().Labels), r.Schema().Target.Scale)
}

// Measure gives all the sums of a model on the validation rows, and those of each site.
func (r *Rows) Measure(ctx context.Context, weights family.Weights) (total metric.Sums, bySite []metric.Sums, err error) {
	err = r.measure(ctx, weights, link.Measure{}, func(site int, reply *link.Reply) bool {
		sums := reply.Binned.Sums
		if !r.fits(sums) || sums.Rows != r.opened[site].ValidationRows {
			return false
		}
		total.Add(sums)
		bySite = append(bySite, sums)
		return true
	})
	return total, bySite, err
}

// MeasureSample measures a model on some of the training rows. giveAway is what [table.Schema.GiveAway]
// finds at sites that have half of those rows between them.
func (r *Rows) MeasureSample(ctx context.Context, weights family.Weights) (total metric.Sums, giveAway string, err error) {
	rows := map[string]int{}
	err = r.measure(ctx, weights, link.Measure{Sample: true}, func(_ int, reply *link.Reply) bool {
		if !r.fits(reply.Binned.Sums) {
			return false
		}
		total.Add(reply.Binned.Sums)
		rows[reply.GiveAway] += reply.Binned.Sums.Rows
		return true
	})
	for _, column := range slices.Sorted(maps.Keys(rows)) {
		if 2*rows[column] >= total.Rows {
			giveAway = fmt.Sprintf("%.200s", column)
		}
	}
	return total, giveAway, err
}

// SiteScores describes each site's part in training on these rows. bySite is nil if the validation rows were elsewhere.
func (r *Rows) SiteScores(bySite []metric.Sums, positive int) []metric.SiteScores {
	scores := make([]metric.SiteScores, len(r.ids))
	for site, id := range r.ids {
		if scores[site].ID = id; bySite != nil {
			scores[site] = bySite[site].SiteScores(id, r.Schema().Labels, positive)
		}
		scores[site].TrainingRows = r.opened[site].TrainingRows
	}
	r.AddBytes(scores)
	return scores
}

// Explain evaluates a model on the validation rows.
func (r *Rows) Explain(ctx context.Context, m predict.Model) (*explain.Gathered, error) {
	return explain.Gather(ctx, m, nil, r.ids, func(ctx context.Context, request explain.Request, fold func(int, *explain.Binned) bool) error {
		return r.measure(ctx, m.Weights, link.Measure{Explain: &request}, func(site int, reply *link.Reply) bool { return fold(site, &reply.Binned) })
	})
}
