package jobs

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/learn/params"
)

func noticesOf(job Job) (all string) {
	for _, notice := range job.Notices {
		all += notice.Text + "\n"
	}
	return all
}

func TestAReportOutlastsARestartAndGoesWithItsJob(t *testing.T) {
	q := open(t, Config{Local: true})
	p := small(upload(t, q, "shapes.csv", table()).Data)
	p.Rounds = new(30)
	job := await(t, q, submit(t, q, Request{Params: p}), is(Finished))
	assert.Equal(t, "shape", job.Label)
	require.Len(t, job.Importance, 2)
	assert.Equal(t, "width", job.Importance[0].Column)

	dir := crash(t, q)
	require.NoError(t, os.Mkdir(filepath.Join(dir, reportsFolder, "0"), 0o700))
	q = open(t, Config{Dir: dir})
	assert.Equal(t, job.Findings, get(t, q, job.ID).Findings)
	page, err := q.Report(job.ID)
	require.NoError(t, err)
	assert.Contains(t, string(page), "shapes.csv")
	assert.NotContains(t, string(page), uploadsFolder)
	assert.NotContains(t, string(page), "--label")
	require.NoError(t, q.Delete(t.Context(), job.ID))
	assert.Empty(t, q.folder.names(reportsFolder))
}

func TestAReportThatFailsLosesNoModel(t *testing.T) {
	unexplained := func(ctx context.Context, a *Attempt) (Outcome, error) {
		outcome, err := train(ctx, a)
		outcome.Result = new(coordinator.Result)
		return outcome, err
	}
	q := open(t, Config{Local: true, Runners: map[string]Runner{"unexplained": unexplained}})
	p := small(upload(t, q, "shapes.csv", table()).Data)
	for _, kind := range []string{"unexplained", trainKind} {
		job := await(t, q, submit(t, q, Request{Kind: kind, Params: p}), is(Finished))
		assert.NotEmpty(t, modelOf(t, q, job.ID))
		assert.Contains(t, noticesOf(job), "warning: the model has no report")
		assert.False(t, job.Report)

		// The second job finds no folder to write to.
		require.NoError(t, os.RemoveAll(filepath.Join(q.config.Dir, reportsFolder)))
		require.NoError(t, os.WriteFile(filepath.Join(q.config.Dir, reportsFolder), nil, 0o600))
	}
}

// The sample is never regenerated.
func TestVersion1OfAReportOpens(t *testing.T) {
	q := open(t, Config{Dir: sample(t)})
	_, err := q.Report("1")
	assert.ErrorContains(t, err, "job 1 is finished, and has no report", "the release kept none")

	require.NoError(t, os.CopyFS(q.folder.report(1), os.DirFS("testdata/report-v1")))
	job := get(t, q, "1")
	assert.Equal(t, "shape", job.Label)
	assert.Equal(t, "width", job.Importance[0].Column)
	assert.Positive(t, job.Importance[0].Loss)
	assert.True(t, job.Report)
	page, err := q.Report("1")
	require.NoError(t, err)
	assert.Contains(t, string(page), "shapes.csv")

	require.NoError(t, os.WriteFile(filepath.Join(q.folder.report(1), findingsFile), []byte(`{"version": 2, "label": "other"}`), 0o600))
	assert.Zero(t, get(t, q, "1").Findings)
}

func TestTheReportOnAServersFileQuotesOnlyWhatItsModelGivesAway(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "shapes.csv"), "secret,width,shape\n"
	for i := range 60 {
		text += []string{",1,narrow\n", ",9,wide\n"}[i%2]
	}
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	q := open(t, Config{Local: true})
	job := await(t, q, submit(t, q, Request{Params: small(path)}), is(Finished))
	page, err := q.Report(job.ID)
	require.NoError(t, err)
	assert.Contains(t, string(page), "column 3 “shape”")
	assert.Contains(t, string(page), "column 1 (hidden)")
	assert.NotContains(t, string(page), "secret")

	letters := await(t, q, submit(t, q, Request{Params: params.Params{Rounds: new(0)}}), is(Finished))
	assert.Contains(t, noticesOf(letters), "never predicted")
	assert.NotContains(t, noticesOf(letters), "(hidden)")
}
