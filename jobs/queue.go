package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/admission"
	"github.com/gaggle/gaggle/jobs/internal/store"
)

// The limits of a [Config] that sets none.
const (
	DefaultMaxRunning = 4
	DefaultMaxPending = 1000
)

// The refusals that callers tell apart. They come wrapped in a fuller sentence.
var (
	ErrNotFound = errors.New("there is no job")
	ErrFull     = errors.New("the queue is full")
	ErrStopping = errors.New("the coordinator is stopping")
)

// A StateError means that a job's state does not allow what was asked.
type StateError struct {
	ID    string
	State State
	rule  string
}

func (e *StateError) Error() string {
	return fmt.Sprintf("job %s is %s, and %s", e.ID, e.State, e.rule)
}

// Config sets up a [Queue].
type Config struct {
	// Dir holds the records, checkpoints, models and uploads. One process has it at a time.
	Dir         string
	Coordinator *coordinator.Coordinator
	// Files is the coordinator's reader.
	Files dataset.Reader
	// Local lets submitted jobs train in this process as well as on the coordinator's members.
	Local bool

	MaxRunning, MaxPending int
	// Runners adds kinds of job, by name.
	Runners map[string]Runner
	// IdleDetail, by kind, brings a job's last reported detail up to date once the job is not running.
	IdleDetail map[string]func(State, json.RawMessage) json.RawMessage
	Log        *slog.Logger
}

// A Queue runs jobs and remembers them. It is safe for concurrent use.
type Queue struct {
	config  Config
	folder  folder
	store   *store.Store
	process context.Context // the one given to Open
	ctx     context.Context // ends with process, or on Close
	cancel  func()
	workers sync.WaitGroup

	// mu is held across writes to the store, so the disk sees changes in their order.
	mu       sync.Mutex
	line     *admission.Machine[uint64] // every job weighs 1
	entries  map[uint64]*entry
	keys     map[string]*entry
	uploads  map[string]store.Upload
	revision uint64
	noNodes  bool
	// stalledSince is when the line last moved, or zero while it is empty.
	stalledSince time.Time
	// cannotSave is set from a failed write to the next good one, so that a full disk is logged once.
	cannotSave bool
}

// Open takes up the jobs in config.Dir. They run until ctx ends or the queue is closed.
func Open(ctx context.Context, config Config) (*Queue, error) {
	config.MaxRunning = cmp.Or(config.MaxRunning, DefaultMaxRunning)
	config.MaxPending = cmp.Or(config.MaxPending, DefaultMaxPending)
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	runners := map[string]Runner{trainKind: train}
	maps.Copy(runners, config.Runners)
	config.Runners = runners

	dir, records, contents, err := openFolder(config.Dir)
	if err != nil {
		return nil, err
	}
	if contents.Damaged {
		config.Log.Warn("one of the first two pages of "+recordsFile+" was damaged, so the last change before this start may be lost; check the newest jobs, and the disk", "folder", dir)
	}
	q := &Queue{
		config: config, folder: dir, store: records, process: ctx, line: admission.New[uint64](config.MaxRunning, config.MaxPending),
		entries: map[uint64]*entry{}, keys: map[string]*entry{}, uploads: map[string]store.Upload{},
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := q.takeUp(contents); err != nil {
		records.Close()
		return nil, err
	}
	q.ctx, q.cancel = context.WithCancel(ctx)
	q.noNodes = !q.hasNodes()
	q.startNext()
	q.workers.Go(q.upkeep)
	return q, nil
}

// takeUp continues where the last process left off, however it ended.
func (q *Queue) takeUp(contents store.Contents) error {
	for _, upload := range contents.Uploads {
		q.uploads[upload.ID] = upload
	}
	for _, record := range contents.Jobs {
		e := q.insert(record)
		if e.state().Ended() {
			continue
		}
		history, err := q.store.History(e.ID)
		if err != nil {
			return fmt.Errorf("reading job %d in %s: %w", e.ID, q.folder, err)
		}
		e.history = &history

		// A clean stop leaves no job running.
		crashed := e.state() == Running
		if crashed {
			e.State = string(Pending)
			e.Crashes++
		}
		switch {
		case e.Kind == thriftKind:
			q.end(e, Cancelled, stoppedUnderCaller)
		case !q.line.Add(e.ID, 1, e.Crashes):
			q.end(e, Failed, fmt.Sprintf("the coordinator died %d times in a row while this job ran and got no further; "+
				"it may need more memory than the machine has", e.Crashes))
		case crashed:
			q.saveOrRetry(e)
		}
	}
	q.removeLeftovers(contents.LastID)
	q.removeStrayReports(contents.LastID)
	q.expireUploads(time.Now())
	return nil
}

func (q *Queue) insert(record store.Record) *entry {
	e := &entry{Record: record}
	q.entries[e.ID] = e
	if e.Key != "" {
		q.keys[e.Key] = e
	}
	q.touch(e)
	return e
}

// Config is what the queue was opened with, with the defaults filled in.
func (q *Queue) Config() Config { return q.config }

// Close stops the running jobs at their checkpoints, and lets another process have the folder.
func (q *Queue) Close() error {
	// Under the mutex, so that no job starts once the wait has begun.
	q.mu.Lock()
	q.cancel()
	q.mu.Unlock()
	q.workers.Wait()

	q.mu.Lock()
	defer q.mu.Unlock()
	var failure error
	for _, e := range q.entries {
		if e.unsaved {
			failure = cmp.Or(failure, q.save(e))
		}
	}
	return cmp.Or(failure, q.store.Close())
}

// touch shows a change to the feeds.
func (q *Queue) touch(e *entry) {
	q.revision++
	e.revision = q.revision
}

func (q *Queue) save(e *entry) error {
	if err := q.store.Put(e.Record, *e.history); err != nil {
		return fmt.Errorf("saving job %d in %s: %w", e.ID, q.folder, err)
	}
	e.unsaved, q.cannotSave = false, false
	// Until its end was on disk, a restart could have needed the job's checkpoints.
	if e.state().Ended() && e.stop == nil {
		e.history = nil
		q.remove(q.folder.work(e.ID))
	}
	return nil
}

// saveOrRetry is for changes that nobody waits to have acknowledged. If they are
// lost, the job runs again from its checkpoint, to the same end.
func (q *Queue) saveOrRetry(e *entry) {
	e.unsaved = true
	if err := q.save(e); err != nil && !q.cannotSave {
		q.cannotSave = true
		q.config.Log.Error("cannot save the queue; jobs go on, and it is tried again", "cause", err)
	}
}

// end gives a job its final state.
func (q *Queue) end(e *entry, state State, cause string) {
	e.State, e.Cause, e.Ended = string(state), cause, time.Now()
	q.touch(e)
	q.saveOrRetry(e)
	q.logEnd(e)
}

func (q *Queue) logEnd(e *entry) {
	log := q.config.Log.With("job", e.ID)
	if e.state() == Finished {
		log.Info("job finished", "validation_error", *e.ValidationError)
	} else {
		log.Warn("job "+e.State, "cause", e.Cause)
	}
}
