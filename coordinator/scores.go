package coordinator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/explain"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/ml"
)

// Scores say how good a model is, beside the baseline of always guessing the commonest class or the mean.
type Scores = metric.Scores

// A judge scores a finished job's model, and says what its owner should doubt.
type judge struct {
	family  *family.Family
	weights family.Weights
	workers *ml.Workers
	// setup has the parameters that the job ended with, and training has the rows that it trained on.
	setup    family.Setup
	training *dataset.Set

	// latest is the last verdict, which the model file and the findings report.
	latest verdict
}

// A verdict is how a model did on the validation rows of some data.
type verdict struct {
	data   *dataset.Set
	scores Scores
	doubts []string
}

func (j *judge) measure(ctx context.Context, block ml.Block) (metric.Sums, error) {
	sums, err := j.family.Encoding.MeasureOn(ctx, j.workers, j.weights, j.setup.Target, block)
	if err != nil {
		return sums, fmt.Errorf("scoring the model: %w", err)
	}
	return sums, nil
}

// validate measures the model on data's validation rows, and on each site's if they are at sites.
func (j *judge) validate(ctx context.Context, data *dataset.Set) (sums metric.Sums, bySite []metric.Sums, err error) {
	if rows := validatingSites(data); rows != nil {
		return rows.Measure(ctx, j.weights)
	}
	sums, err = j.measure(ctx, data.Validation.Block)
	return sums, nil, err
}

// trainingRows is 0 if only nodes know.
func (j *judge) trainingRows() (rows int) {
	if j.training.Sites != nil {
		for _, own := range j.setup.ShardRows {
			rows += own
		}
		return rows
	}
	for _, shard := range j.training.Shards {
		if shard.Block == nil {
			return 0
		}
		rows += shard.Block.Rows()
	}
	return rows
}

// scores measures the model on data's validation rows. log may be nil.
func (j *judge) scores(ctx context.Context, data *dataset.Set, log *slog.Logger) (Scores, error) {
	sums, bySite, err := j.validate(ctx, data)
	if err != nil {
		return Scores{}, err
	}
	labels := data.Schema.WithClasses(j.weights.Outputs()).Labels
	scores := sums.Scores(labels)
	scores.TrainingRows = j.trainingRows()
	if rows := sitesOf(j.training); rows != nil {
		scores.Sites = rows.SiteScores(bySite, sums.Rarer())
	}
	if scores.OnTrainingRows = data.NoHoldout; data.NoHoldout {
		scores.ValidationRows = 0
		for site := range scores.Sites {
			scores.Sites[site].ValidationRows = 0
		}
	}
	j.latest = verdict{data: data, scores: scores}
	if log == nil {
		return scores, nil
	}
	j.latest.doubts, err = j.doubts(ctx, sums, labels)
	for _, doubt := range j.latest.doubts {
		log.Warn(doubt)
	}
	if rows := sitesOf(j.training); rows != nil {
		rows.AddBytes(scores.Sites) // The doubts may have taken some more.
	}
	return scores, err
}

func (j *judge) doubts(ctx context.Context, sums metric.Sums, labels []string) (doubts []string, err error) {
	if doubt := sums.TooFew(); doubt != "" && !j.latest.data.NoHoldout {
		doubts = append(doubts, doubt+"; give more rows, or a larger share of them with --holdout or --validate")
	}
	if doubt := sums.NoBetter(); doubt != "" {
		cause, err := j.likelyCause(ctx, sums)
		if err != nil {
			return nil, err
		}
		doubts = append(doubts, doubt+"; "+cause)
	}
	if doubt := sums.NeverPredicted(func(class int) string { return text.Quote(labels[class]) }); doubt != "" {
		doubts = append(doubts, doubt)
	}
	column, err := j.giveAway(ctx, sums, j.latest.scores)
	if column != "" {
		doubts = append(doubts, column+" alone all but gives the label away; if it is made from the label, or new rows will lack it, leave it out with --ignore")
	}
	return doubts, err
}

func (j *judge) explain(ctx context.Context, m predict.Model) (*explain.Findings, error) {
	evaluation, err := j.evaluate(ctx, m)
	if err != nil {
		return nil, err
	}
	if evaluation.Rows() == 0 {
		return nil, errors.New("the model cannot be explained, as it has no prediction for any validation row")
	}
	findings, err := evaluation.Findings(ctx, j.workers)
	if err != nil {
		return nil, err
	}
	findings.Scores = j.latest.scores
	findings.Remarks = predict.Remarks{Notes: slices.Clone(j.latest.data.Notes), Warnings: slices.Clone(j.latest.doubts)}
	return findings, nil
}

func (j *judge) evaluate(ctx context.Context, m predict.Model) (explain.Evaluated, error) {
	if rows := validatingSites(j.latest.data); rows != nil {
		return rows.Explain(ctx, m)
	}
	evaluation := explain.NewEvaluation(m, nil, true)
	return evaluation, evaluation.AddBlock(ctx, j.workers, j.family.Encoding, j.latest.data.Validation.Block)
}

// measureSample has no rows if none can be read here.
func (j *judge) measureSample(ctx context.Context) (sums metric.Sums, err error) {
	if rows := sitesOf(j.training); rows != nil {
		sums, _, err = rows.MeasureSample(ctx, j.weights)
	} else if block := j.sample(); block.Rows() > 0 {
		sums, err = j.measure(ctx, block)
	}
	return sums, err
}

// sample bounds the rows that a doubt is looked into on.
func (j *judge) sample() ml.Block {
	const mostRows, mostValues = 2000, 4 << 20
	return j.training.Sample(min(mostRows, mostValues/max(1, j.training.Features)))
}

// giveAway looks only behind a good score, which such a column cannot fail to give.
func (j *judge) giveAway(ctx context.Context, sums metric.Sums, scores Scores) (column string, err error) {
	const good = 0.25
	if sums.Ratio() > good && (sums.IsRegression() || *scores.Metrics.Error > good**scores.Baseline.Error) {
		return "", nil
	}
	if rows := sitesOf(j.training); rows != nil {
		_, column, err = rows.MeasureSample(ctx, j.weights)
		return column, err
	}
	block := j.sample()
	rows := make([]family.Row, block.Rows())
	for i := range rows {
		rows[i] = j.family.Encoding.Row(block, i, j.setup.Target, make([]float64, block.Features()))
	}
	return j.training.Schema.GiveAway(rows), nil
}

// likelyCause explains a model that is no better than the baseline, by how its settings differ from
// the usual ones and by how it does on the rows that it was trained on.
func (j *judge) likelyCause(ctx context.Context, validation metric.Sums) (string, error) {
	const learnt, overshot = 0.85, 1.05
	usual := j.setup
	usual.Values, usual.Log = maps.Clone(usual.Values), slog.New(slog.DiscardHandler)
	delete(usual.Values, param.Eta.Name)
	delete(usual.Values, param.Rounds.Name)
	if _, err := j.family.NewLearner(usual); err != nil {
		return "", err
	}
	eta, usualEta := param.Eta.Get(j.setup.Values), param.Eta.Get(usual.Values)
	rounds, usualRounds := param.Rounds.Get(j.setup.Values), param.Rounds.Get(usual.Values)
	training, err := j.measureSample(ctx)
	if err != nil {
		return "", err
	} else if training.Rows == 0 {
		training = validation
	}
	switch ratio := training.Ratio(); {
	case rounds <= 0:
		return "it was trained for no rounds", nil
	case ratio < learnt:
		return "it does well on its training rows, so it has learnt those by heart or the validation rows are unlike them; try more rows or a smaller model", nil
	case eta > usualEta:
		return fmt.Sprintf("--eta %g is likely too high; the default for this data is %g", eta, usualEta), nil
	case eta < usualEta:
		return fmt.Sprintf("--eta %g is likely too low; the default for this data is %g", eta, usualEta), nil
	case rounds < usualRounds:
		return fmt.Sprintf("--rounds %d is likely too few; the default for this data is %d", rounds, usualRounds), nil
	case ratio > overshot && eta > 0:
		return fmt.Sprintf("it is as bad on its training rows, so its steps are likely too large for these columns; try an --eta below %g, or another --model", eta), nil
	}
	return "the columns may say too little about the label; check --label, or try another --model", nil
}
