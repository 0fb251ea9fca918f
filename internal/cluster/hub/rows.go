package hub

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/cluster/link/sitecalls"
	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/family"
)

// Rows are a job's training and validation rows, each at its site. They are safe for concurrent use.
type Rows struct {
	*Job
	agreement *table.Agreement
	family    *family.Family
	number    int32
	// watched has, for each site, how many of its training rows stand in for validation rows.
	watched []int
	opened  []link.Opened
	// training and validating are the sites that have such rows.
	training, validating []int
	// ctx is the job's.
	ctx context.Context
}

// Load agrees on the table's schema with the sites, and has them make their blocks. If watched is above 0,
// about so many training rows in all stand in for validation rows.
func (j *Job) Load(ctx context.Context, rules table.Rules, options table.Options, watched int) (*Rows, error) {
	f, err := families.Named(j.params.Model)
	if err != nil {
		return nil, err
	}
	offers, err := j.offers(ctx, rules.Encoding)
	if err != nil {
		return nil, err
	}
	agreement, err := table.Agree(ctx, j, offers, j.params.Data, rules, options)
	if err != nil {
		return nil, err
	}
	if features := agreement.Schema.Features(); features == 0 || features > text.MaxColumns {
		return nil, fmt.Errorf("%s: its columns give %d features, where a model takes from 1 to %d; 'gaggle inspect' shows why", j.params.Data, features, text.MaxColumns)
	}
	r := &Rows{Job: j, agreement: agreement, family: f, watched: make([]int, len(j.ids)), ctx: ctx}
	for site := range r.watched {
		if rows, all := agreement.Rows(site); watched > 0 {
			r.watched[site] = 1 + watched*rows/all
		}
	}
	return r, r.openAll(ctx)
}

// HoldOut returns rows whose validation rows are a share of these training rows.
func (r *Rows) HoldOut(share float64, seed uint64) (dataset.SiteRows, error) {
	agreement, err := r.agreement.HoldOut(r.ctx, share, seed)
	if err != nil {
		return nil, err
	}
	rest := &Rows{Job: r.Job, agreement: agreement, family: r.family, watched: make([]int, len(r.ids)), ctx: r.ctx}
	return rest, rest.openAll(r.ctx)
}

func (r *Rows) openAll(ctx context.Context) error {
	r.number = r.lastRows.Add(1)
	err := r.askAll(ctx, 0, r.open, func(site int, reply *link.Reply) bool {
		o := reply.Opened
		if rows, _ := r.agreement.Rows(site); !fitsSchema(o, rows, r.Schema()) {
			return false
		}
		if r.opened = append(r.opened, o); o.TrainingRows > 0 {
			r.training = append(r.training, site)
		} else {
			r.log.Warn(fmt.Sprintf("site %s has no rows to train on, since all of its rows are held out or have no label that is used", r.ids[site]))
		}
		if o.ValidationRows > 0 {
			r.validating = append(r.validating, site)
		}
		return true
	})
	if err == nil && r.training == nil {
		err = fmt.Errorf("%s: no site has a row to train on", r.params.Data)
	}
	return err
}

// fitsSchema reports whether a site with so many rows could have made these blocks.
func fitsSchema(o link.Opened, rows int, schema *table.Schema) bool {
	isWrong := func(count int) bool { return count < 0 || count > rows }
	isAbsurd := func(s family.FeatureSums) bool {
		return !(s.Count >= 0 && s.Squares >= 0 && s.Count+math.Abs(s.Sum)+s.Squares <= math.MaxFloat64)
	}
	return !slices.ContainsFunc(slices.Concat([]int{o.TrainingRows, o.ValidationRows, o.Sums.Rows}, o.ClassRows, o.Sums.Classes), isWrong) &&
		len(o.ClassRows) == len(schema.Labels) && len(o.Sums.Classes) == len(schema.Labels) &&
		len(o.Sums.Features) == schema.Features()+1 && !slices.ContainsFunc(o.Sums.Features, isAbsurd)
}

func (r *Rows) open(ctx context.Context, site int) (*link.Reply, error) {
	reply, err := r.ask(ctx, site, &link.Request{Open: &link.Open{Rows: r.number, Model: r.family.Name, Plan: r.agreement.Plans[site], Watched: r.watched[site]}}, nil)
	if err != nil {
		return nil, err
	}
	return reply, r.checkRows(site, reply.Opened.Fingerprint)
}

// onRows makes a call that needs the opened rows, and gives the site again what it has lost. call is
// told whether an abridged task will not do.
func onRows[T any](ctx context.Context, r *Rows, site int, call func(whole bool) (T, error)) (result T, err error) {
	// A site that starts again in the middle of this may forget once more.
	const mostTries = 20
	for try := range mostTries {
		result, err = call(try > 0)
		lost, forgotten := errors.AsType[*sitecalls.Forgotten](err)
		if !forgotten {
			return result, err
		}
		if lost.Rows {
			if _, err := r.open(ctx, site); err != nil {
				return result, err
			}
		}
	}
	return result, fmt.Errorf("site %s keeps losing the job's rows; see its log", r.ids[site])
}

// Schema is what the sites have agreed on.
func (r *Rows) Schema() *table.Schema { return r.agreement.Schema }

// Notes tell the user what was left out, filled in or guessed.
func (r *Rows) Notes() []string { return r.agreement.Notes }

// Shards has the id and the training rows of each site that has some.
func (r *Rows) Shards() (ids []string, rows []int) {
	for _, site := range r.training {
		ids, rows = append(ids, r.ids[site]), append(rows, r.opened[site].TrainingRows)
	}
	return ids, rows
}

// ClassRows counts the training rows of each class.
func (r *Rows) ClassRows() []int {
	rows := make([]int, len(r.Schema().Labels))
	for _, opened := range r.opened {
		for class, count := range opened.ClassRows {
			rows[class] += count
		}
	}
	return rows
}

// ShardSums follow [Rows.Shards].
func (r *Rows) ShardSums() (sums []family.ShardSums) {
	for _, site := range r.training {
		sums = append(sums, r.opened[site].Sums)
	}
	return sums
}

// Fingerprint names the rows of a site's table.
func (r *Rows) Fingerprint(site int) string { return fmt.Sprintf("%016x", r.opened[site].Fingerprint) }

// Digest names all rows, and how they are split and encoded. Checkpoints and sweeps are found by it, so it must not change.
func (r *Rows) Digest() string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(r.Schema()) // A schema has only finite numbers.
	plan := r.agreement.Plans[0]
	fmt.Fprintln(hash, r.family.Name, plan.Labelling.Seed)
	for _, draw := range plan.Draws {
		fmt.Fprintln(hash, draw.Stream, draw.Cuts)
	}
	for site, opened := range r.opened {
		fmt.Fprintln(hash, r.ids[site], r.Fingerprint(site), opened.TrainingRows, opened.ValidationRows)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Exchange is a [family.Exchange] on the training rows.
func (r *Rows) Exchange(ctx context.Context, task family.Task, fold func(shard, rows int, answer family.Answer)) error {
	return r.exchange(ctx, task, false, func(shard int, answer family.Answer) bool {
		fold(shard, r.opened[r.training[shard]].TrainingRows, answer)
		return true
	})
}

func (r *Rows) exchange(ctx context.Context, task family.Task, validation bool, fold func(shard int, answer family.Answer) (sound bool)) error {
	sites, forms := r.training, work.FormsOf(task)
	if validation {
		sites = r.validating
	}
	var answer family.Answer
	// An exchange that starts beside others takes less of the room for answers.
	sharing := int(r.exchanges.Add(1))
	defer r.exchanges.Add(-1)
	// An answer on its way is held twice, since yamux keeps a buffer of its own until the call has ended.
	return inOrder(ctx, sites, 2*task.AnswerBytes()*sharing, func(ctx context.Context, site int) ([]byte, error) {
		shard, _ := slices.BinarySearch(sites, site)
		return onRows(ctx, r, site, func(whole bool) ([]byte, error) {
			encoded, err := forms.Encoded(whole)
			if err != nil {
				return nil, err
			}
			return r.call(ctx, site, func(ctx context.Context, client *sitecalls.SiteServiceClient) ([]byte, error) {
				return client.Run(ctx, r.id, r.number, validation, encoded, int32(shard))
			})
		})
	}, func(shard int, encoded []byte) (err error) {
		switch answer, err = task.DecodeAnswer(encoded, answer); {
		case err == nil && !answer.Finite():
			return fmt.Errorf("%w at site %s", family.ErrNotFinite, r.ids[sites[shard]])
		case err != nil || !fold(shard, answer):
			return r.malformed(sites[shard])
		}
		return nil
	})
}
