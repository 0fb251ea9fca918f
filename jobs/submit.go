package jobs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/jobs/internal/store"
)

const trainKind = "train"

// A Request asks for a job.
type Request struct {
	// Kind names one of [Config.Runners]; empty is plain training.
	Kind string
	// Params.Data, Params.MoreData and Params.Validate are paths, or an [Upload.Data].
	Params params.Params
	// Spec is stored for the kind's [Runner].
	Spec json.RawMessage
	// Key, if set, makes the request safe to repeat: it gives the job that it first made.
	Key string
}

// Submit returns once the job is on disk. A parameter at fault gives a *param.Error.
func (q *Queue) Submit(request Request) (Job, error) {
	kind := cmp.Or(request.Kind, trainKind)
	if q.config.Runners[kind] == nil {
		return Job{}, fmt.Errorf("this coordinator runs no jobs of the kind %q", kind)
	}
	// The files are looked at outside the mutex, since a file server may stall.
	p, refusal := q.Check(request.Params)

	q.mu.Lock()
	defer q.mu.Unlock()
	if e := q.keys[request.Key]; e != nil {
		return q.summary(e), nil
	}
	record := store.Record{Kind: kind, Name: cmp.Or(request.Params.Data, "built-in letters"), Key: request.Key, Spec: request.Spec}
	for _, path := range paths(&p) {
		id, uploaded := uploadID(*path.value)
		if !uploaded {
			continue
		}
		upload, known := q.uploads[id]
		if !known {
			return Job{}, &param.Error{Name: path.name, Cause: "names an upload that is not here, or no longer; upload the table again"}
		}
		if record.Uploads = append(record.Uploads, id); path.name == "data" {
			record.Name = upload.Name
		}
	}
	if refusal != nil {
		return Job{}, refusal
	}
	e, err := q.add(record, p, nil)
	if err != nil {
		return Job{}, err
	}
	return q.summary(e), nil
}

func (q *Queue) add(record store.Record, p params.Params, waiting *caller) (e *entry, err error) {
	switch {
	case q.ctx.Err() != nil:
		return nil, ErrStopping
	case q.line.Full():
		return nil, fmt.Errorf("%w: it takes %d pending jobs; try again later, or raise --max-queue", ErrFull, q.config.MaxPending)
	}
	record.State, record.Submitted = string(Pending), time.Now()
	if record.Params, err = json.Marshal(p); err == nil {
		err = q.store.Add(&record)
	}
	if err != nil {
		return nil, fmt.Errorf("saving the job in %s: %w", q.folder, err)
	}
	// Records from a backup give out ids that have had files since.
	q.orphan(q.folder.model(record.ID))
	q.orphan(q.folder.work(record.ID))
	e = q.insert(record)
	e.history, e.caller = &store.History{}, waiting
	q.config.Log.Info("job submitted", "job", e.ID, "kind", e.Kind, "name", e.Name)
	q.line.Add(e.ID, 1, 0)
	q.startNext()
	return e, nil
}

// pathParameter is a parameter that names a file.
type pathParameter struct {
	name  string
	value *string
}

// paths lists those of p that are given.
func paths(p *params.Params) (given []pathParameter) {
	for _, path := range []pathParameter{{"data", &p.Data}, {"validate", &p.Validate}} {
		if *path.value != "" && (path.name != "data" || !p.OnSites()) {
			given = append(given, path)
		}
	}
	p.MoreData = slices.Clone(p.MoreData) // The caller may change them, and p may be a copy.
	for i := range p.MoreData {
		given = append(given, pathParameter{"more_data", &p.MoreData[i]})
	}
	return given
}

// Check settles the model and makes the paths absolute, so that the job means the
// same to a process that starts in another folder. [Queue.Submit] does so itself.
func (q *Queue) Check(p params.Params) (params.Params, error) {
	for _, path := range paths(&p) {
		_, uploaded := uploadID(*path.value)
		if uploaded != usesUploads(p) {
			return p, &param.Error{Name: path.name, Cause: "must be an upload when the data is one, and only then"}
		}
		if uploaded {
			continue
		}
		given := *path.value
		if err := q.checkPath(path); err != nil && path.name == "data" && strings.HasPrefix(given, params.SitePrefix) {
			return p, params.ErrNeedsSites
		} else if err != nil {
			return p, &param.Error{Name: path.name, Cause: "cannot be read on the coordinator's machine: " + dataset.Redact(err)}
		}
	}
	if usesUploads(p) {
		return p.For(param.Table)
	}
	return q.config.Coordinator.Check(p)
}

func (q *Queue) checkPath(path pathParameter) error {
	if given := *path.value; !filepath.IsAbs(given) {
		absolute, err := filepath.Abs(given)
		if err == nil && !filepath.IsLocal(given) {
			// ".." leads out of the real working folder, however that was spelled.
			var here string
			if here, err = os.Getwd(); err == nil {
				here, err = filepath.EvalSymlinks(here)
			}
			absolute = filepath.Join(here, given)
		}
		if err != nil {
			return err
		}
		*path.value = absolute
	}
	info, err := q.config.Files.Stat(*path.value)
	if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return errors.New(*path.value + " is a pipe or a device")
	}
	return err
}

func usesUploads(p params.Params) bool { return strings.HasPrefix(p.Data, uploadPrefix) }

// locate turns a job's uploads into paths, and gives the coordinator that may read them.
func (q *Queue) locate(p params.Params) (params.Params, *coordinator.Coordinator) {
	if !usesUploads(p) {
		return p, q.config.Coordinator
	}
	// Submit saw to it that every path is a known upload, so --root has nothing to guard.
	for _, path := range paths(&p) {
		id, _ := uploadID(*path.value)
		*path.value = q.folder.upload(id)
	}
	return p, q.config.Coordinator.WithFiles(q.uploadReader())
}
