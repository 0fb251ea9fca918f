package hub

import (
	"context"
	"fmt"
	"slices"

	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/explain"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/ml"
)

// Ask makes the job a [table.Sites].
func (j *Job) Ask(ctx context.Context, question func(site int) *table.Question, fold func(site int, answer *table.Answer) bool) error {
	return j.askAll(ctx, weigh(question(0)), func(ctx context.Context, site int) (*link.Reply, error) {
		reply, err := j.ask(ctx, site, &link.Request{Question: question(site)}, nil)
		if err != nil {
			return nil, err
		}
		return reply, j.checkRows(site, reply.Answer.Fingerprint)
	}, func(site int, reply *link.Reply) bool { return fold(site, &reply.Answer) })
}

// weigh estimates the memory that a question and its answer take.
func weigh(q *table.Question) (bytes int) {
	const ofBound, ofValues = 32, 1 << 20
	if q.Values != nil {
		return ofValues
	}
	if q.Counts != nil {
		for _, bounds := range q.Counts.Bounds {
			bytes += ofBound * len(bounds)
		}
	}
	return bytes
}

func (j *Job) offers(ctx context.Context, encoding string) (offers []table.Offer, err error) {
	request := &link.Request{Offer: &link.OfferRequest{Encoding: encoding}}
	err = j.askAll(ctx, 0, func(ctx context.Context, site int) (*link.Reply, error) { return j.ask(ctx, site, request, nil) },
		func(_ int, reply *link.Reply) bool {
			offer := reply.Offer
			offers = append(offers, offer)
			return offer.MinCount > 0 && max(offer.Width, len(offer.Names)) <= text.MaxColumns && (!offer.Headerless || offer.Width > 0) &&
				!slices.Contains(offer.Names, "") && len(slices.Compact(slices.Sorted(slices.Values(offer.Names)))) == len(offer.Names)
		})
	if i := slices.IndexFunc(offers, func(offer table.Offer) bool { return len(offer.Names) == 0 }); err == nil && i >= 0 {
		err = fmt.Errorf("site %s withholds every column of %s", j.ids[i], j.table)
	}
	return offers, err
}

// Inspect says what training would make of the table, and where the sites differ.
func (j *Job) Inspect(ctx context.Context) (table.Inspection, error) {
	f, err := families.Named(j.params.Model)
	if err != nil {
		return table.Inspection{}, err
	}
	rules, _ := j.params.ColumnRules() // They have been checked.
	offers, err := j.offers(ctx, rules.Encoding)
	if err != nil {
		return table.Inspection{}, err
	}
	options := f.Encoding.TableOptions()
	options.Task = j.params.Task()
	return table.InspectSites(ctx, j, offers, j.params.Data, rules, options)
}

// An Evaluation is a model's on all rows of the sites' table.
type Evaluation struct {
	*explain.Gathered
	// OfTables are the remarks that the sites have made in reading.
	OfTables predict.Remarks
	job      *Job
}

// Evaluate has every site read its table as 'gaggle eval' would.
func (j *Job) Evaluate(ctx context.Context, m predict.Model, scan link.Scan) (*Evaluation, error) {
	model, err := work.EncodeModel(m)
	if err != nil {
		return nil, err
	}
	e := &Evaluation{job: j}
	e.Gathered, err = explain.Gather(ctx, m, scan.Threshold, j.ids, func(ctx context.Context, r explain.Request, fold func(int, *explain.Binned) bool) error {
		return j.askAll(ctx, 0, func(ctx context.Context, site int) (*link.Reply, error) {
			reply, err := j.ask(ctx, site, &link.Request{Measure: &link.Measure{Scan: &scan, Explain: &r}}, model)
			if err != nil {
				return nil, err
			}
			return reply, j.checkRows(site, reply.Scanned.Fingerprint) // A report takes several scans.
		}, func(site int, reply *link.Reply) bool {
			if !r.Sampled() {
				e.OfTables.Add(predict.Remarks{Notes: j.fromSite(site, reply.Scanned.Remarks.Notes), Warnings: j.fromSite(site, reply.Scanned.Remarks.Warnings)})
				if reply.Binned.Sums.Rows == 0 {
					e.OfTables.Warnings = append(e.OfTables.Warnings, fmt.Sprintf("site %s has no row with a label, or withholds that column, so the scores are without it", j.ids[site]))
				}
			}
			return fold(site, &reply.Binned)
		})
	})
	return e, err
}

func (j *Job) fromSite(site int, lines []string) []string {
	lines = table.FewNotes(lines)
	for i, line := range lines {
		lines[i] = fmt.Sprintf("site %s: %.2000s", j.ids[site], text.Printable(line))
	}
	return lines
}

// Scores has the bytes that each site has sent so far.
func (e *Evaluation) Scores() metric.Scores {
	scores := e.Gathered.Scores()
	e.job.AddBytes(scores.Sites)
	return scores
}

// Findings counts the bytes that the sites have sent for them too.
func (e *Evaluation) Findings(ctx context.Context, workers *ml.Workers) (*explain.Findings, error) {
	findings, err := e.Gathered.Findings(ctx, workers)
	if err == nil {
		e.job.AddBytes(findings.Scores.Sites)
	}
	return findings, err
}
