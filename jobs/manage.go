package jobs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/gaggle/gaggle/jobs/internal/store"
)

func (q *Queue) find(id string) (*entry, error) {
	number, err := strconv.ParseUint(id, 10, 64)
	if e := q.entries[number]; e != nil && err == nil {
		return e, nil
	}
	return nil, fmt.Errorf("%w %.40q", ErrNotFound, id)
}

// List summarises every job, newest first.
func (q *Queue) List() []Job {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.summaries(slices.Collect(maps.Values(q.entries)))
}

func (q *Queue) summaries(entries []*entry) []Job {
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Compare(b.ID, a.ID) })
	list := make([]Job, len(entries))
	for i, e := range entries {
		list[i] = q.summary(e)
	}
	return list
}

// Get describes a job in full.
func (q *Queue) Get(id string) (Job, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	e, err := q.find(id)
	if err != nil {
		return Job{}, err
	}
	var history store.History
	if e.history != nil {
		history = *e.history
	} else if history, err = q.store.History(e.ID); err != nil {
		return Job{}, fmt.Errorf("reading job %s in %s: %w", id, q.folder, err)
	}
	job := q.summary(e)
	job.Errors, job.Detail = append([]float64{}, history.Errors...), history.Detail
	if update := q.config.IdleDetail[e.Kind]; update != nil && job.State != Running && job.Detail != nil {
		job.Detail = update(job.State, job.Detail)
	}
	if job.State == Finished {
		job.Findings = q.findings(e.ID)
	}
	job.Notices = make([]Notice, len(history.Notices))
	for i, notice := range history.Notices {
		job.Notices[i] = Notice(notice)
	}
	return job, nil
}

// Cancel returns once the cancellation is on disk. The job's work stops soon after.
func (q *Queue) Cancel(id string) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	e, err := q.find(id)
	switch {
	case err != nil || e.state() == Cancelled:
		return err
	case e.state().Ended():
		return &StateError{id, e.state(), "only a pending or running job can be cancelled"}
	}

	before := e.Record
	e.State, e.Cause, e.Ended = string(Cancelled), "a user asked for that", time.Now()
	if err := q.save(e); err != nil {
		e.Record = before
		return err
	}
	q.touch(e)
	q.logEnd(e)
	q.withdraw(e)
	return nil
}

// withdraw stops a cancelled job. One that runs keeps its turn until it has let go of its memory.
func (q *Queue) withdraw(e *entry) {
	if e.stop != nil {
		e.stop()
		return
	}
	q.line.Remove(e.ID)
	e.caller.release()
}

// Delete removes an ended job, its model, and the uploads that no other job uses.
func (q *Queue) Delete(ctx context.Context, id string) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	e, err := q.find(id)
	if err == nil && e.state().Ended() && e.stop != nil {
		// It ended a moment ago, and may still write to its folder.
		stopped := e.stopped
		q.mu.Unlock()
		select {
		case <-stopped:
		case <-ctx.Done():
		}
		q.mu.Lock()
		e, err = q.find(id)
		err = cmp.Or(err, ctx.Err())
	}
	switch {
	case err != nil:
		return err
	case !e.state().Ended():
		return &StateError{id, e.state(), "only an ended job can be deleted; cancel it first"}
	}

	if err := q.store.Delete(e.ID); err != nil {
		return fmt.Errorf("deleting job %s in %s: %w", id, q.folder, err)
	}
	delete(q.entries, e.ID)
	delete(q.keys, e.Key)
	q.revision++
	q.remove(q.folder.model(e.ID))
	q.remove(q.folder.work(e.ID))
	q.remove(q.folder.report(e.ID))
	for _, upload := range q.unusedUploads() {
		if slices.Contains(e.Uploads, upload.ID) {
			q.removeUpload(upload.ID)
		}
	}
	q.config.Log.Info("job deleted", "job", e.ID)
	return nil
}
