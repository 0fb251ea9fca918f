package jobs

import (
	"context"
	"encoding/json"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// recordSites waits for a job's sites and saves their ids, so that it has the same ones after a restart.
func (a *Attempt) recordSites(ctx context.Context) (err error) {
	if a.Params, err = a.queue.config.Coordinator.Sites().Await(ctx, a.Params, a.Log); err != nil {
		return err
	}
	encoded, err := json.Marshal(a.Params)
	if err == nil {
		a.update(func(e *entry) {
			e.Params = encoded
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
	return found, ctx.Err()
}
