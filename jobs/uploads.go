package jobs

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/base/atomicfile"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/jobs/internal/store"
)

const (
	uploadPrefix = "upload:"
	maxNameBytes = 255
	// Uploads that no job uses are kept for so long, and so many of them.
	unusedUploadLife = 24 * time.Hour
	maxUnusedUploads = 50
)

// An Upload is a table that the queue keeps for jobs to train on.
type Upload struct {
	// Data stands for the table in a job's parameters.
	Data    string   `json:"data"`
	Name    string   `json:"name"`
	Bytes   int64    `json:"bytes"`
	Columns []string `json:"columns,omitzero"`
}

func uploadID(path string) (id string, ok bool) { return strings.CutPrefix(path, uploadPrefix) }

func (q *Queue) uploadReader() dataset.Reader {
	return dataset.Reader{MaxFileBytes: q.config.Files.MaxFileBytes}
}

// Upload stores a table. Its name is only ever shown, and never part of a path.
// A file that is no table gives a *param.Error.
func (q *Queue) Upload(ctx context.Context, name string, table io.Reader) (Upload, error) {
	record := store.Upload{ID: rand.Text(), Name: cmp.Or(shorten(name, maxNameBytes), "uploaded table")}
	upload, path := Upload{Data: uploadPrefix + record.ID, Name: record.Name}, q.folder.upload(record.ID)
	err := atomicfile.Write(path, func(w io.Writer) (err error) {
		upload.Bytes, err = io.Copy(w, table)
		return err
	})
	if err != nil {
		return Upload{}, err
	}
	if upload.Columns, err = q.uploadReader().Header(ctx, path); err != nil {
		q.remove(path)
		return Upload{}, &param.Error{Name: "data", Cause: "cannot be read as a table: " + strings.ReplaceAll(err.Error(), path, record.Name)}
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	record.Received = time.Now()
	if err := q.store.PutUpload(record); err != nil {
		q.remove(path)
		return Upload{}, fmt.Errorf("saving the upload in %s: %w", q.folder, err)
	}
	q.uploads[record.ID] = record
	q.expireUploads(record.Received)
	return upload, nil
}

// unusedUploads lists those that no job refers to, newest first.
func (q *Queue) unusedUploads() []store.Upload {
	unused := maps.Clone(q.uploads)
	for _, e := range q.entries {
		for _, id := range e.Uploads {
			delete(unused, id)
		}
	}
	return slices.SortedFunc(maps.Values(unused), func(a, b store.Upload) int { return b.Received.Compare(a.Received) })
}

func (q *Queue) expireUploads(now time.Time) {
	for newer, upload := range q.unusedUploads() {
		if newer >= maxUnusedUploads || now.Sub(upload.Received) >= unusedUploadLife {
			q.removeUpload(upload.ID)
		}
	}
}

func (q *Queue) removeUpload(id string) {
	if err := q.store.DeleteUpload(id); err != nil {
		q.config.Log.Warn("cannot remove an upload that is no longer needed", "cause", err)
		return
	}
	delete(q.uploads, id)
	q.remove(q.folder.upload(id))
}
