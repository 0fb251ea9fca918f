package jobs

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/gaggle/gaggle/internal/base/pause"
)

// diskRetry separates the tries to save a result.
const diskRetry = time.Second

// finish saves a job's model and then its record, and only that makes it finished. A disk that
// refuses either is waited for, since failing the job would throw its training away.
func (q *Queue) finish(ctx context.Context, attempt *Attempt, outcome Outcome) error {
	modelSaved := false
	for warned := false; ; warned = true {
		var err error
		if !modelSaved {
			err = outcome.Model.Save(q.folder.model(attempt.entry.ID))
			if _, fromSystem := errors.AsType[syscall.Errno](err); err != nil && !fromSystem {
				return fmt.Errorf("saving the model: %w", err)
			}
		}
		if modelSaved = err == nil; modelSaved {
			if err = q.saveFinished(attempt.entry, outcome); err == nil {
				return nil
			}
		}
		if !warned {
			attempt.Log.Warn("training is done, but its result cannot be saved; trying again until it can", "cause", err)
			attempt.update(func(e *entry) {
				e.waitsForDisk, e.waitsForShards = true, false
				e.caller.answer() // A Thrift caller needs nothing from the disk.
			})
		}
		if err := pause.For(ctx, diskRetry); err != nil {
			return err
		}
	}
}

func (q *Queue) saveFinished(e *entry, outcome Outcome) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if e.state() != Running {
		return nil // It was cancelled meanwhile.
	}
	before := e.Record
	e.State, e.Ended = string(Finished), time.Now()
	e.ValidationError, e.Scores, e.UsedParams = new(outcome.ValidationError), outcome.Scores, usedParams(e.Params, outcome)
	if err := q.save(e); err != nil {
		e.Record = before
		return err
	}
	q.remove(q.folder.work(e.ID))
	q.touch(e)
	q.logEnd(e)
	return nil
}

// Model opens a finished job's model file, and refuses one that is no longer whole.
func (q *Queue) Model(id string) (*os.File, error) {
	path, err := q.ModelPath(id)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err == nil {
		if err = checkArchive(file); err == nil {
			return file, nil
		}
		file.Close()
	}
	return nil, fmt.Errorf("the stored model of job %s is damaged or missing (%w); restore %s from a backup, or submit the job again", id, err, path)
}

// ModelPath is where a finished job's model is kept, until the job is deleted.
func (q *Queue) ModelPath(id string) (string, error) {
	number, err := q.finished(id, "only a finished job has a model")
	if err != nil {
		return "", err
	}
	return q.folder.model(number), nil
}

// finished refuses a job in any other state by the given rule.
func (q *Queue) finished(id, rule string) (number uint64, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	e, err := q.find(id)
	switch {
	case err != nil:
		return 0, err
	case e.state() != Finished:
		return 0, &StateError{id, e.state(), rule}
	}
	return e.ID, nil
}

// checkArchive reads every array, which verifies its checksum, without holding the model in memory.
func checkArchive(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil {
		return err
	}
	for _, array := range archive.File {
		content, err := array.Open()
		if err == nil {
			_, err = io.Copy(io.Discard, content)
			err = errors.Join(err, content.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
