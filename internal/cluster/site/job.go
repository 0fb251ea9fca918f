package site

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gaggle/gaggle/internal/base/memory"
	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/cluster/link/sitecalls"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
	"golang.org/x/sync/semaphore"
)

const (
	// A job is forgotten after so long without a call, and sooner once the connection has ended. Its
	// coordinator may have died, and can still come back: the site then reads the table again.
	idleLimit, lossLimit = 30 * time.Minute, 2 * time.Minute
	// mostJobs bounds the copies of tables in memory.
	mostJobs = 64
	// mostRowSets are enough for a sweep, which has its trials' rows and its winner's.
	mostRowSets = 4
)

// A job is what the site keeps for one of its coordinator's, and what it logs of it.
type job struct {
	id     string
	table  *offered
	log    *slog.Logger
	expiry *time.Timer
	// calls are those that have not added their bytes to sent yet.
	calls sync.WaitGroup
	// answered counts those that have.
	answered, sent atomic.Int64

	// turn is held while part is used.
	turn *semaphore.Weighted
	part *table.Part

	mu             sync.Mutex
	label, columns string
	rows           map[int32]*rows
}

// rows are a job's blocks.
type rows struct {
	family               *family.Family
	schema               *table.Schema
	training, validation ml.Block
	opened               link.Opened
}

// begin finds a job for a call, or starts it. name is "" for a call that needs a job that is under way.
func (c *call) begin(id, name string) (*job, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	j, t := c.jobs[id], c.tables[name]
	switch {
	case j == nil && name == "":
		return nil, &sitecalls.Forgotten{Rows: true}
	case name != "" && (t == nil || j != nil && j.table != t):
		return nil, c.refuse(fmt.Errorf("it does not offer the table %.80q", name))
	case j == nil && (len(id) > 64 || len(c.jobs) >= mostJobs):
		return nil, c.refuse(fmt.Errorf("it has %d jobs under way, which is the limit, or the job's id is too long", mostJobs))
	case j == nil:
		j = &job{id: id, table: t, turn: semaphore.NewWeighted(1), part: table.NewPart(t.read, c.config.MinCount), rows: map[int32]*rows{}}
		j.log = c.config.Log.With("job", id, "asked_by", c.session.Peer(), "certified", c.config.TLS != nil, "table", name)
		j.expiry = time.AfterFunc(idleLimit, func() { c.end(id) })
		j.log.Info("job started")
		c.jobs[id] = j
	}
	j.expiry.Reset(idleLimit)
	j.calls.Add(1)
	c.job = j
	return j, nil
}

func (s *Site) end(id string) {
	s.mu.Lock()
	j := s.jobs[id]
	delete(s.jobs, id)
	s.mu.Unlock()
	if j != nil {
		j.expiry.Stop()
		j.calls.Wait()
		j.report("job ended")
	}
}

func (s *Site) running() []*job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.jobs))
}

func (s *Site) endJobs() {
	for _, j := range s.running() {
		s.end(j.id)
	}
}

func (s *Site) noteLoss() {
	for _, j := range s.running() {
		j.expiry.Reset(lossLimit)
		j.report("job interrupted")
	}
}

func (j *job) report(event string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.log.Info(event, "label", j.label, "columns", j.columns, "bytes_sent", j.sent.Load(), "calls", j.answered.Load())
}

// note logs what the job asks about, whenever that changes.
func (j *job) note(event, label string, columns []string) {
	list := table.FormatList(slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return name == "" || name == label }))
	j.mu.Lock()
	defer j.mu.Unlock()
	if label != j.label || list != j.columns {
		j.label, j.columns = label, list
		j.log.Info(event, "label", label, "columns", list)
	}
}

// notePlan goes by the site's own names for the columns, whatever the coordinator calls them.
func (j *job) notePlan(plan *table.Plan) {
	label := plan.Request.Rules.Label
	if plan.Labelling != nil {
		label = plan.Request.Names[plan.Labelling.Label]
	}
	j.note("job reads", label, plan.Request.Names)
}

func (j *job) answer(ctx context.Context, q *table.Question) (*table.Answer, error) {
	if err := j.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer j.turn.Release(1)
	answer, err := j.part.Answer(ctx, q)
	if err == nil {
		j.notePlan(&q.Plan)
	}
	return answer, err
}

func (j *job) open(ctx context.Context, open *link.Open) (opened link.Opened, err error) {
	f, err := families.Named(open.Model)
	if err != nil {
		return opened, fmt.Errorf("%w, or upgrade the site", err)
	}
	if err := j.turn.Acquire(ctx, 1); err != nil {
		return opened, err
	}
	defer j.turn.Release(1)
	// After a restart every exchange that was under way asks for the rows, and one copy serves them all.
	if r := j.opened(open.Rows); r != nil {
		return r.opened, nil
	}
	split, err := j.part.Split(ctx, &open.Plan)
	if err != nil {
		return opened, err
	}
	j.notePlan(&open.Plan)
	if open.Watched > 0 {
		split.Validation = split.Training[:min(open.Watched, len(split.Training))]
	}
	r, features := &rows{family: f, schema: split.Schema}, split.Schema.Features()
	const bytesEach = 4
	if err := memory.Check(bytesEach * float64(features) * float64(len(split.Training)+len(split.Validation))); err != nil {
		return opened, fmt.Errorf("the job %w; use fewer columns, or raise the site's limit", err)
	}
	opened = link.Opened{
		Fingerprint: j.part.Fingerprint(), TrainingRows: len(split.Training), ValidationRows: len(split.Validation), ClassRows: make([]int, len(r.schema.Labels)),
	}
	training, validation := f.Encoding.NewBuilder(features, len(split.Training), r.schema.Target), f.Encoding.NewBuilder(features, len(split.Validation), r.schema.Target)
	err = split.Encode(ctx, split.Training, func(row table.Row) {
		if training.Append(row); len(opened.ClassRows) > 0 {
			opened.ClassRows[int(row.Target)]++
		}
	})
	if err = cmp.Or(err, split.Encode(ctx, split.Validation, validation.Append)); err != nil {
		return opened, err
	}
	r.training, r.validation = training.Block(), validation.Block()
	opened.Sums = f.Encoding.SumShard(r.training, len(r.schema.Labels), r.schema.Target)
	r.opened = opened
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.rows) >= mostRowSets {
		clear(j.rows)
	}
	j.rows[open.Rows] = r
	return opened, nil
}

func (j *job) opened(number int32) *rows {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.rows[number]
}
