package jobs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
)

func TestAJobEndsWithTheModelThatItGivesAlone(t *testing.T) {
	q, p := open(t, Config{Local: true}), small(shardFolder(t))
	job := await(t, q, submit(t, q, Request{Params: p}), is(Finished))

	alone, err := q.config.Coordinator.Train(t.Context(), coordinator.Job{Params: p, Local: true})
	require.NoError(t, err)
	trained, err := alone.Model()
	require.NoError(t, err)
	var want bytes.Buffer
	require.NoError(t, trained.Write(&want))
	assert.Equal(t, want.Bytes(), modelOf(t, q, job.ID))
	assert.Equal(t, alone.Errors, job.Errors)
	assert.Equal(t, alone.ValidationError(), *job.ValidationError)
	assert.Equal(t, []int{4, 4, 2}, []int{job.Round, job.Rounds, job.Shards})
	assert.Contains(t, string(job.UsedParams), `"eta":0.0001`)
	assert.False(t, job.Started.Before(job.Submitted) || job.Ended.Before(job.Started))
	assert.Empty(t, q.folder.names(workFolder))
}

func TestTheQueueIsBoundedAndCancellingMakesRoom(t *testing.T) {
	q := open(t, Config{MaxRunning: 1, MaxPending: 2, Runners: map[string]Runner{"stuck": stuck}})
	request := Request{Kind: "stuck"}
	first, second, third := submit(t, q, request), submit(t, q, request), submit(t, q, request)
	_, err := q.Submit(request)
	require.ErrorIs(t, err, ErrFull)
	assert.Equal(t, Running, get(t, q, first).State)
	assert.Equal(t, "turn", get(t, q, second).WaitingFor)

	require.NoError(t, q.Cancel(second))
	require.NoError(t, q.Cancel(second))
	fourth := submit(t, q, request)
	require.NoError(t, q.Cancel(first))
	await(t, q, third, is(Running))
	assert.Equal(t, Pending, get(t, q, fourth).State)
	assert.Zero(t, get(t, q, second).Started)
}

func TestStatesLimitWhatCanBeAsked(t *testing.T) {
	q := open(t, Config{Local: true, Runners: map[string]Runner{"stuck": stuck}})
	running, finished := submit(t, q, Request{Kind: "stuck"}), submit(t, q, Request{Params: small(shardFolder(t))})
	await(t, q, finished, is(Finished))

	_, noModel := q.Model(running)
	for _, err := range []error{noModel, q.Delete(t.Context(), running), q.Cancel(finished)} {
		assert.ErrorAs(t, err, new(*StateError))
	}
	require.NoError(t, q.Cancel(running))
	require.NoError(t, q.Delete(t.Context(), running))
	require.NoError(t, q.Delete(t.Context(), finished))
	assert.ErrorIs(t, q.Cancel(finished), ErrNotFound)
	assert.Empty(t, q.folder.names(modelsFolder))
	assert.Empty(t, q.folder.names(workFolder))

	q = open(t, Config{Dir: crash(t, q)})
	assert.Empty(t, q.List())
	assert.Equal(t, "3", submit(t, q, Request{Params: small(shardFolder(t))}), "an id is never used again")
}

func TestAJobWithoutNodesSaysSo(t *testing.T) {
	q := open(t, Config{})
	job := get(t, q, submit(t, q, Request{Params: small(shardFolder(t))}))
	assert.Equal(t, "nodes", job.WaitingFor)
	assert.Contains(t, job.Waiting, "--join")
}

func TestBadRequestsNameTheirParameter(t *testing.T) {
	inside, outside := shardFolder(t), shardFolder(t)
	root, err := os.OpenRoot(inside)
	require.NoError(t, err)
	defer root.Close()
	q := open(t, Config{Files: dataset.Reader{Root: root}})
	uploaded := upload(t, q, "t.csv", table()).Data

	for _, c := range []struct {
		name string
		p    params.Params
	}{
		{"data", params.Params{Data: inside + "/missing"}},
		{"data", params.Params{Data: outside}},
		{"data", params.Params{Data: "upload:../jobs.db"}},
		{"validate", params.Params{Data: inside, Validate: outside + "/validate_letters.txt"}},
		{"validate", params.Params{Data: uploaded, Validate: outside + "/validate_letters.txt"}},
		{"validate", params.Params{Data: uploaded, Validate: "upload:../jobs.db"}},
		{"validate", params.Params{Data: inside, Validate: uploaded}},
		{"label", params.Params{Data: inside, Label: "shape"}},
		{"follow", params.Params{Data: uploaded, Follow: true}},
	} {
		_, err := q.Submit(Request{Params: c.p})
		bad, ok := errors.AsType[*param.Error](err)
		require.True(t, ok, "%+v gave %v", c.p, err)
		assert.Equal(t, c.name, bad.Name, "%v", err)
	}
	assert.Empty(t, q.List())
}

func TestAFilesContentsAreShownOnlyToWhoUploadedIt(t *testing.T) {
	q, path := open(t, Config{Local: true}), filepath.Join(t.TempDir(), "private.csv")
	require.NoError(t, os.WriteFile(path, []byte(table()), 0o644))

	byPath := await(t, q, submit(t, q, Request{Params: params.Params{Data: path, Label: "nope"}}), is(Failed))
	assert.Contains(t, byPath.Cause, "private.csv")
	assert.NotContains(t, byPath.Cause, "height")
	noted := await(t, q, submit(t, q, Request{Params: small(path)}), is(Finished))
	require.NotEmpty(t, noted.Notices)
	assert.NotContains(t, fmt.Sprint(noted.Notices), "shape")

	uploaded := await(t, q, submit(t, q, Request{Params: params.Params{Data: upload(t, q, "mine.csv", table()).Data, Label: "nope"}}), is(Failed))
	assert.True(t, strings.HasPrefix(uploaded.Cause, "mine.csv"), uploaded.Cause)
	assert.Contains(t, uploaded.Cause, "height")
}

func TestAnotherKindKeepsItsSpecDetailAndLastNotices(t *testing.T) {
	q := open(t, Config{Local: true, Runners: map[string]Runner{"echo": func(ctx context.Context, a *Attempt) (Outcome, error) {
		outcome, err := outcomeOf(a.Coordinator.Train(ctx, a.Job(a.Params)))
		for i := range 3 * maxNotices {
			a.Log.Warn(fmt.Sprint("notice ", i))
		}
		a.Log.Info(strings.Repeat("é", maxText))
		a.Report(Progress{Round: 7, Rounds: 7, Detail: a.Spec})
		return outcome, err
	}}})
	id := submit(t, q, Request{Kind: "echo", Params: small(shardFolder(t)), Spec: json.RawMessage(`{"trials":3}`)})
	await(t, q, id, is(Finished))

	job := get(t, open(t, Config{Dir: crash(t, q)}), id)
	assert.JSONEq(t, `{"trials":3}`, string(job.Detail))
	require.Len(t, job.Notices, maxNotices)
	assert.Equal(t, "warning: notice 299", job.Notices[maxNotices-2].Text)
	assert.Equal(t, strings.Repeat("é", maxText/2)+"...", job.Notices[maxNotices-1].Text)
}

func TestAPanicFailsOnlyItsJob(t *testing.T) {
	q := open(t, Config{Local: true, MaxRunning: 1, Runners: map[string]Runner{"broken": func(context.Context, *Attempt) (Outcome, error) { panic("oops") }}})
	broken, sound := submit(t, q, Request{Kind: "broken"}), submit(t, q, Request{Params: small(shardFolder(t))})
	assert.Contains(t, await(t, q, broken, is(Failed)).Cause, "oops")
	await(t, q, sound, is(Finished))
}

func TestAJobWhoseModelCannotBeSavedIsNotFinished(t *testing.T) {
	q := open(t, Config{Local: true, Runners: map[string]Runner{"blocked": func(ctx context.Context, a *Attempt) (Outcome, error) {
		assert.NoError(t, os.Mkdir(a.queue.folder.model(1), 0o755))
		return train(ctx, a)
	}}})
	assert.Contains(t, await(t, q, submit(t, q, Request{Kind: "blocked", Params: small(shardFolder(t))}), is(Failed)).Cause, "saving the model")
}

func TestNothingIsAcknowledgedThatCannotBeSaved(t *testing.T) {
	q := open(t, Config{Runners: map[string]Runner{"stuck": stuck}})
	id := submit(t, q, Request{Kind: "stuck"})
	require.NoError(t, q.store.Close())
	_, err := q.Submit(Request{Kind: "stuck"})
	assert.ErrorContains(t, err, "saving the job")
	assert.ErrorContains(t, q.Cancel(id), "saving job 1")
	require.Len(t, q.List(), 1)
	assert.Equal(t, Running, q.List()[0].State)
}

func TestAFeedMergesChanges(t *testing.T) {
	q := open(t, Config{MaxRunning: 1, Runners: map[string]Runner{"stuck": stuck}})
	feed, request := q.Feed(), Request{Kind: "stuck"}
	submit(t, q, request)
	seen := submit(t, q, request)
	changes, _ := feed.Look()
	assert.True(t, changes.All)
	assert.Len(t, changes.Jobs, 2)
	_, changed := feed.Look()
	assert.False(t, changed)

	kept, unseen := submit(t, q, request), submit(t, q, request)
	require.NoError(t, errors.Join(q.Cancel(seen), q.Cancel(kept), q.Cancel(unseen), q.Delete(t.Context(), seen), q.Delete(t.Context(), unseen)))
	changes, _ = feed.Look()
	assert.Equal(t, Changes{Jobs: q.List()[:1], Deleted: []string{seen}}, changes)
}
