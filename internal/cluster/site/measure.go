package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/cluster/link/sitecalls"
	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/explain"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/predict"
)

// measure applies a model to some of the site's rows, and puts sums into the reply.
func (c *call) measure(ctx context.Context, request *link.Measure, model []byte, reply *link.Reply) error {
	r := c.job.opened(request.Rows)
	if r == nil && request.Scan == nil {
		return &sitecalls.Forgotten{Rows: true}
	}
	m, err := work.DecodeModel(model)
	if err != nil {
		return fmt.Errorf("the model cannot be read: %w", err)
	}
	explained := *cmp.Or(request.Explain, new(explain.Request))
	var evaluation *explain.Evaluation
	switch {
	case request.Scan != nil:
		evaluation = explain.NewEvaluation(m, request.Scan.Threshold, explained.Sampled())
		reply.Scanned, err = c.scan(ctx, m, request.Scan, evaluation)
	case m.Schema.Features() != r.schema.Features() || m.Schema.Outputs() != r.schema.Outputs():
		return errors.New("the model is for other rows than the job's")
	case request.Explain == nil:
		return c.sum(ctx, r, m, request, reply)
	default:
		evaluation = explain.NewEvaluation(m, nil, explained.Sampled())
		err = evaluation.AddBlock(ctx, c.config.Workers, r.family.Encoding, r.validation)
	}
	if err != nil {
		return err
	}
	binned, err := evaluation.Binned(ctx, c.config.Workers, explained)
	if err == nil {
		reply.Binned = *binned
	}
	return err
}

func (c *call) sum(ctx context.Context, r *rows, m predict.Model, request *link.Measure, reply *link.Reply) error {
	block, encoding, target := r.validation, r.family.Encoding, r.schema.Target
	if request.Sample {
		// The training rows are shuffled, so the first are a fair sample.
		const mostRows, mostValues = 2000, 4 << 20
		sample := make([]family.Row, min(r.training.Rows(), mostRows, mostValues/r.training.Features()))
		builder := encoding.NewBuilder(r.training.Features(), len(sample), target)
		for i := range sample {
			sample[i] = encoding.Row(r.training, i, target, make([]float64, r.training.Features()))
			builder.Append(sample[i])
		}
		block, reply.GiveAway = builder.Block(), r.schema.GiveAway(sample)
	}
	sums, err := encoding.MeasureOn(ctx, c.config.Workers, m.Weights, target, block)
	if request.Brief {
		sums = family.ScoreOf(family.ScoreAnswer(sums), target)
	}
	reply.Binned.Sums = sums.Binned()
	return err
}

// scan adds the whole table to an evaluation.
func (c *call) scan(ctx context.Context, m predict.Model, scan *link.Scan, evaluation *explain.Evaluation) (link.Scanned, error) {
	for i := range m.Schema.Columns {
		c.modelColumns = append(c.modelColumns, table.Title(&m.Schema.Columns[i]))
	}
	label := table.LabelTitle(m.Schema)
	c.modelColumns = append(c.modelColumns, label)
	c.job.note("job measures a model", label, c.modelColumns)
	options := predict.Options{KeepGoing: scan.KeepGoing, Threshold: scan.Threshold, CheckLabels: true}
	var remarks predict.Remarks
	var fingerprint uint64
	err := c.job.table.scan(ctx, scan.Encoding, m.Schema, func(source reader.Source) (err error) {
		remarks, err = m.Table(ctx, source, options, func(row predict.Row) error {
			if row.Target < 0 && !m.IsRegression() {
				row.Actual = explain.UnknownLabel // A label that the model lacks may be a rare one.
			}
			fingerprint = table.HashNumbers(fingerprint, row.Features)
			fingerprint = table.HashNumbers(fingerprint, []float64{row.Target})
			return evaluation.Add(row)
		})
		return err
	})
	quotable := c.quotable()
	for _, lines := range [][]string{remarks.Notes, remarks.Warnings} {
		for i := range lines {
			lines[i] = forCoordinator(lines[i], quotable)
		}
	}
	return link.Scanned{Fingerprint: fingerprint, Remarks: remarks}, err
}
