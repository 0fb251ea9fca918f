package jobs

import (
	"context"
	"strings"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// Columns gives the header that a job on an upload would find, which depends on the job's
// parameters. It is nil for a table without one. A failure to read it gives a *param.Error.
func (q *Queue) Columns(ctx context.Context, p params.Params) ([]string, error) {
	id, uploaded := uploadID(p.Data)
	q.mu.Lock()
	upload, known := q.uploads[id]
	q.mu.Unlock()
	if !uploaded || !known {
		return nil, &param.Error{Name: "data", Cause: "must name an upload that is here; upload the table again"}
	}
	rules, err := p.ColumnRules()
	if err != nil {
		return nil, err
	}
	path := q.folder.upload(id)
	columns, err := q.uploadReader().HeaderOf(ctx, dataset.Source{Path: path, Sheet: p.Sheet(), Encoding: rules.Encoding})
	if err != nil {
		return nil, &param.Error{Name: "data", Cause: "cannot be read as a table: " + strings.ReplaceAll(err.Error(), path, upload.Name)}
	}
	return columns, nil
}
