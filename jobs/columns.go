package jobs

import (
	"context"
	"strings"

	"github.com/gaggle/gaggle/dataset"
	tables "github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// Columns gives the header that a job on an upload would find, which depends on the job's
// parameters. It is nil for a table without one. A failure to read it gives a *param.Error.
func (q *Queue) Columns(ctx context.Context, p params.Params) ([]string, error) {
	source, named, err := q.uploadSource(p)
	if err != nil {
		return nil, err
	}
	columns, err := q.uploadReader().HeaderOf(ctx, source)
	if err != nil {
		return nil, &param.Error{Name: "data", Cause: "cannot be read as a table: " + named(err.Error())}
	}
	return columns, nil
}

// Inspect says what a job on an upload or on sites would make of each column. It holds the whole table in memory meanwhile.
func (q *Queue) Inspect(ctx context.Context, p params.Params) (found dataset.Inspection, err error) {
	if p.OnSites() {
		return q.inspectSites(ctx, p)
	}
	if p, err = p.For(param.Table); err != nil {
		return found, err
	}
	source, named, err := q.uploadSource(p)
	if err != nil {
		return found, err
	}
	if found, err = q.uploadReader().Inspect(ctx, source); err != nil {
		found = faultOnly(err)
	}
	for _, lines := range [][]string{found.Notes, found.Faults} {
		for i := range lines {
			lines[i] = named(lines[i])
		}
	}
	return found, ctx.Err()
}

// faultOnly is for a table that cannot be read, which would stop training too.
func faultOnly(err error) dataset.Inspection {
	return dataset.Inspection{Columns: []tables.InspectedColumn{}, Notes: []string{}, Faults: []string{err.Error()}}
}

// uploadSource finds p's data. named puts the upload's own name into a message, in place of its path.
func (q *Queue) uploadSource(p params.Params) (_ dataset.Source, named func(string) string, _ error) {
	id, uploaded := uploadID(p.Data)
	q.mu.Lock()
	upload, known := q.uploads[id]
	q.mu.Unlock()
	if !uploaded || !known {
		return dataset.Source{}, nil, &param.Error{Name: "data", Cause: "must name an upload that is here; upload the table again"}
	}
	rules, err := p.ColumnRules()
	source := dataset.Source{
		Path: q.folder.upload(id), Sheet: p.Sheet(), Model: p.Model, Label: p.Label, Task: p.Task(),
		Ignore: rules.Ignore, Types: rules.Types, Missing: rules.Missing, Encoding: rules.Encoding,
	}
	return source, strings.NewReplacer(source.Path, upload.Name).Replace, err
}
