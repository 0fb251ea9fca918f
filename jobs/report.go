package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gaggle/gaggle/internal/base/atomicfile"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/front/report"
	"github.com/gaggle/gaggle/internal/learn/explain"
	"github.com/gaggle/gaggle/jobs/internal/store"
)

// A job's report is kept beside its record and its model, which never depend on it.
const (
	reportsFolder   = "reports"
	pageFile        = "report.html"
	findingsFile    = "findings.json"
	findingsVersion = 1
)

// Findings are what a finished job says about its model beyond the scores.
type Findings struct {
	// Label names the column that the model predicts, or is empty if that has no name.
	Label      string               `json:"label,omitzero"`
	Importance []explain.Importance `json:"importance,omitzero"`
	// Report says that [Queue.Report] has a page.
	Report bool `json:"report,omitzero"`
}

type storedFindings struct {
	Version int `json:"version"`
	Findings
}

func (f folder) report(id uint64) string {
	return filepath.Join(string(f), reportsFolder, strconv.FormatUint(id, 10))
}

// keepReport is called before a job is finished, and fails only if ctx ends.
func (q *Queue) keepReport(ctx context.Context, attempt *Attempt, record store.Record, outcome Outcome) error {
	dir := q.folder.report(record.ID)
	q.remove(dir) // An earlier attempt may have left one, or an earlier job with the id, before a backup was restored.
	if outcome.Result == nil || record.Kind == thriftKind {
		return nil // A Thrift caller waits, and has no use for it.
	}
	stored := storedFindings{findingsVersion, Findings{Label: outcome.Model.Parts().Schema.Label}}
	err := os.MkdirAll(dir, 0o700)
	if err == nil && record.Crashes > 1 {
		err = errors.New("the coordinator died twice while the job got no further, perhaps while it made this")
	}
	if err == nil {
		stored.Importance, err = attempt.writePage(ctx, filepath.Join(dir, pageFile), record.Name, outcome)
	}
	stored.Report = err == nil
	saveErr := atomicfile.Write(filepath.Join(dir, findingsFile), func(w io.Writer) error { return json.NewEncoder(w).Encode(stored) })
	if err = cmp.Or(err, saveErr); err != nil && ctx.Err() == nil {
		attempt.Log.Warn("the model has no report; 'gaggle eval --report' makes one from it", "cause", err)
	}
	return ctx.Err()
}

// flagAdvice finds the clauses that end a message by naming a flag. A job need not have come from a
// command line, and its notices keep the advice.
var flagAdvice = text.Pattern(`; ([^;“”]* )?--[a-z][^“”]*$`)

func (a *Attempt) writePage(ctx context.Context, path, name string, outcome Outcome) (_ []explain.Importance, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in gaggle: %v", cause)
		}
	}()
	findings, err := outcome.Result.Explain(ctx)
	if err != nil {
		return nil, err
	}
	redactor := a.redactor.beside(outcome.Model)
	for _, lines := range [][]string{findings.Warnings, findings.Notes} {
		for i, line := range lines {
			lines[i] = flagAdvice().ReplaceAllString(redactor.public(line), "")
		}
	}
	return findings.Importance, atomicfile.Write(path, func(w io.Writer) error { return report.Write(w, findings, name) })
}

// findings are empty for a job that has none, as one of an earlier release.
func (q *Queue) findings(id uint64) Findings {
	var stored storedFindings
	content, err := os.ReadFile(filepath.Join(q.folder.report(id), findingsFile))
	if err == nil {
		err = json.Unmarshal(content, &stored)
	}
	if err == nil && stored.Version != findingsVersion {
		err = fmt.Errorf("it has version %d, and this gaggle reads version %d", stored.Version, findingsVersion)
	}
	if err == nil {
		return stored.Findings
	}
	if !errors.Is(err, fs.ErrNotExist) {
		q.config.Log.Warn("cannot read a job's "+findingsFile, "job", id, "cause", err)
	}
	return Findings{}
}

// Report gives a finished job's report, which is one page of HTML.
func (q *Queue) Report(id string) ([]byte, error) {
	number, err := q.finished(id, "only a finished job has a report")
	if err != nil {
		return nil, err
	}
	page, err := os.ReadFile(filepath.Join(q.folder.report(number), pageFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &StateError{id, Finished, "has no report; 'gaggle eval --report' makes one from its model"}
	}
	return page, err
}

// removeStrayReports clears those of jobs that were deleted or did not finish.
func (q *Queue) removeStrayReports(lastID uint64) {
	for _, name := range q.folder.names(reportsFolder) {
		id, err := strconv.ParseUint(name, 10, 64)
		if e := q.entries[id]; err == nil && id <= lastID && (e == nil || e.state() != Finished) {
			q.remove(q.folder.report(id))
		}
	}
}
