package jobs

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/hub"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// sitesOf is nil unless the stored parameters are those of a job on sites.
func sitesOf(stored json.RawMessage) *params.Params {
	var p params.Params
	if json.Unmarshal(stored, &p) != nil || !p.OnSites() {
		return nil
	}
	return &p
}

// noteAwaited looks which sites a running job lacks, and reports whether that has changed.
func (q *Queue) noteAwaited(e *entry) (changed bool) {
	before := e.awaited
	if e.onSites != nil {
		e.awaited = q.config.Coordinator.Sites().Awaited(*e.onSites)
	}
	return e.awaited != before
}

// recordSites waits for a job's sites and saves their ids, so that it has the same ones after a restart.
func (a *Attempt) recordSites(ctx context.Context) (err error) {
	if a.Params, err = a.queue.config.Coordinator.Sites().Await(ctx, a.Params, a.Log); err != nil {
		return err
	}
	encoded, err := json.Marshal(a.Params)
	if err == nil {
		a.update(func(e *entry) {
			e.Params, e.onSites, e.awaited = encoded, new(a.Params), ""
			a.queue.saveOrRetry(e)
		})
	}
	return err
}

// inspectSites does not wait for a site, since somebody is waiting for it.
func (q *Queue) inspectSites(ctx context.Context, p params.Params) (found dataset.Inspection, err error) {
	if p, err = q.config.Coordinator.Check(p); err != nil {
		return found, err
	}
	asking, cancel := context.WithCancel(ctx)
	defer cancel()
	job, err := q.config.Coordinator.Sites().StartNow(asking, p)
	if err == nil {
		found, err = job.Inspect(asking)
	}
	if err != nil {
		found = faultOnly(err)
	}
	if absent, ok := errors.AsType[hub.AbsentError](err); ok {
		found.Awaited = absent.Whom
	}
	return found, ctx.Err()
}
