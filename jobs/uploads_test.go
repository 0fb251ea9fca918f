package jobs

import (
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/learn/param"
)

func TestAnUploadTrainsBesideARootAndGoesWithItsLastJob(t *testing.T) {
	root, err := os.OpenRoot(t.TempDir())
	require.NoError(t, err)
	defer root.Close()
	q := open(t, Config{Local: true, Files: dataset.Reader{Root: root}})
	data, check := upload(t, q, "../../shapes.csv", table()), upload(t, q, "", table())
	assert.Equal(t, Upload{Data: data.Data, Name: "../../shapes.csv", Bytes: int64(len(table())), Columns: []string{"width", "height", "shape"}}, data)

	validated := small(data.Data)
	validated.Validate = check.Data
	first, second := submit(t, q, Request{Params: validated}), submit(t, q, Request{Params: small(data.Data)})
	job := await(t, q, first, is(Finished))
	await(t, q, second, is(Finished))
	assert.Equal(t, data.Name, job.Name)
	assert.Contains(t, string(job.UsedParams), check.Data)

	require.NoError(t, q.Delete(t.Context(), first))
	assert.Equal(t, []string{strings.TrimPrefix(data.Data, uploadPrefix)}, q.folder.names(uploadsFolder))
	require.NoError(t, q.Delete(t.Context(), second))
	assert.Empty(t, q.folder.names(uploadsFolder))
}

func TestUploadsOfAnyFormatJoinIntoOneTable(t *testing.T) {
	q := open(t, Config{Local: true})
	packed, err := os.ReadFile("../internal/data/reader/testdata/index.parquet")
	require.NoError(t, err)
	first, second := upload(t, q, "first", string(packed)), upload(t, q, "second", ",y,x\n"+strings.Repeat("1,a,1.5\n2,b,2.5\n", 10))
	assert.Equal(t, []string{"Unnamed: 0", "x", "y"}, first.Columns)

	p := small(first.Data)
	p.MoreData = []string{t.TempDir()}
	_, err = q.Submit(Request{Params: p})
	assert.ErrorContains(t, err, "more_data must be an upload")

	p.MoreData = []string{second.Data}
	id := submit(t, q, Request{Params: p})
	assert.Contains(t, string(await(t, q, id, is(Finished)).UsedParams), second.Data)
	require.NoError(t, q.Delete(t.Context(), id))
	assert.Empty(t, q.folder.names(uploadsFolder))
}

func TestUnusedUploadsDoNotPileUp(t *testing.T) {
	q := open(t, Config{})
	used, oldest := upload(t, q, "used", table()), upload(t, q, "oldest", table())
	submit(t, q, Request{Params: small(used.Data)})
	for range maxUnusedUploads {
		upload(t, q, "newer", table())
	}
	assert.Len(t, q.folder.names(uploadsFolder), maxUnusedUploads+1)
	_, err := q.Submit(Request{Params: small(oldest.Data)})
	assert.ErrorContains(t, err, "upload the table again")

	q.mu.Lock()
	q.expireUploads(time.Now().Add(unusedUploadLife))
	q.mu.Unlock()
	assert.Equal(t, []string{strings.TrimPrefix(used.Data, uploadPrefix)}, q.folder.names(uploadsFolder))
}

func TestAFailedUploadLeavesNothing(t *testing.T) {
	q := open(t, Config{})
	_, err := q.Upload(t.Context(), "cut.csv", io.MultiReader(strings.NewReader(table()), iotest.ErrReader(io.ErrUnexpectedEOF)))
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	for name, content := range map[string]string{"empty.csv": "", "book.xlsx": "PK\x03\x04\x14\x00\x06\x00\x08\x00\x00\x00"} {
		_, err = q.Upload(t.Context(), name, strings.NewReader(content))
		assert.ErrorAs(t, err, new(*param.Error))
		assert.ErrorContains(t, err, name)
	}
	assert.Empty(t, q.folder.names(uploadsFolder))
}
