package jobs

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func contentsOf(t *testing.T, dir string) map[string]string {
	contents := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(filepath.Join(dir, path)) // A folder has none.
		contents[path] = string(content)
		return err
	}))
	return contents
}

func TestLostRecordsAreNotTakenForANewQueue(t *testing.T) {
	for how, lose := range map[string]func(string) error{
		"missing": os.Remove,
		"empty":   func(path string) error { return os.Truncate(path, 0) },
		"never written to": func(path string) error {
			require.NoError(t, os.Remove(path))
			db, err := bolt.Open(path, 0o600, nil)
			require.NoError(t, err)
			return db.Close()
		},
	} {
		for _, left := range []string{modelsFolder, uploadsFolder, workFolder} {
			whole, dir := sample(t), t.TempDir()
			for _, name := range []string{left, recordsFile} {
				require.NoError(t, os.Rename(filepath.Join(whole, name), filepath.Join(dir, name)))
			}
			require.NoError(t, lose(filepath.Join(dir, recordsFile)))
			before := contentsOf(t, dir)
			_, err := Open(t.Context(), Config{Dir: dir})
			assert.ErrorContains(t, err, "missing or empty, but the folder has a queue's files, such as "+left, how)
			assert.Equal(t, before, contentsOf(t, dir), how)
		}
	}
}

func TestADamagedFirstOrSecondPageIsReportedAndCostsNoFile(t *testing.T) {
	for page := range 2 {
		q := open(t, Config{Local: true})
		id := submit(t, q, Request{Params: small(shardFolder(t))})
		await(t, q, id, is(Finished))
		trained := modelOf(t, q, id)
		dir := crash(t, q)
		path := filepath.Join(dir, recordsFile)
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		clear(content[page*os.Getpagesize():][:100])
		require.NoError(t, os.WriteFile(path, content, 0o600))

		logged := new(gaggletest.ServerLog)
		q = open(t, Config{Dir: dir, Log: logged.Logger()})
		assert.Contains(t, logged.String(), "the last change before this start may be lost")
		files := contentsOf(t, dir)
		assert.Equal(t, string(trained), files["models/1.npz"]+files["orphans/1.npz"])
		assert.Equal(t, "3", submit(t, q, Request{Params: small(shardFolder(t))}), "the lost write may have given out 2")

		logged = new(gaggletest.ServerLog)
		open(t, Config{Dir: crash(t, q), Log: logged.Logger()})
		assert.NotContains(t, logged.String(), "damaged")
	}
}

func TestRecordsFromABackupCostNoLaterFile(t *testing.T) {
	empty := crash(t, open(t, Config{}))
	dir := sample(t)
	before := contentsOf(t, dir)
	require.NoError(t, os.Rename(filepath.Join(empty, recordsFile), filepath.Join(dir, recordsFile)))
	q := open(t, Config{Dir: dir, Local: true})
	await(t, q, submit(t, q, Request{Params: small(shardFolder(t))}), is(Finished))

	const upload = "ZFFHEVHNL2DNWUAJ54WB37G7EQ"
	orphans := contentsOf(t, filepath.Join(dir, orphansFolder))
	assert.Equal(t, map[string]string{".": "", "1.npz": before["models/1.npz"], upload: before["uploads/"+upload]}, orphans)
}

func TestADamagedModelIsNotHandedOut(t *testing.T) {
	q := open(t, Config{Dir: sample(t)})
	whole := modelOf(t, q, "1")
	flipped := bytes.Clone(whole)
	flipped[bytes.LastIndex(whole, []byte("NUMPY"))+20] ^= 1
	for _, damaged := range [][]byte{nil, whole[:len(whole)/2], whole[:len(whole)-1], flipped} {
		require.NoError(t, os.WriteFile(q.folder.model(1), damaged, 0o600))
		_, err := q.Model("1")
		assert.ErrorContains(t, err, "the stored model of job 1 is damaged")
	}
}

func TestAWarningOutlastsAStreamOfNotices(t *testing.T) {
	q := open(t, Config{Runners: map[string]Runner{"talkative": func(_ context.Context, a *Attempt) (Outcome, error) {
		a.Log.Warn("mind this")
		for i := range 2 * maxNotices {
			a.Log.Info(fmt.Sprint("arrival ", i))
		}
		return Outcome{}, fs.ErrInvalid
	}}})
	notices := await(t, q, submit(t, q, Request{Kind: "talkative"}), is(Failed)).Notices
	require.Len(t, notices, maxNotices)
	assert.Equal(t, []string{"warning: mind this", "arrival 199"}, []string{notices[0].Text, notices[maxNotices-1].Text})
}
