package jobs

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/gaggle/gaggle/jobs/internal/store"
)

// folder is the absolute path of a queue's state.
type folder string

const (
	workFolder    = "checkpoints"
	modelsFolder  = "models"
	uploadsFolder = "uploads"
	// orphansFolder takes the files that the records have lost track of.
	orphansFolder = "orphans"
	recordsFile   = "jobs.db"
)

// openFolder touches nothing in a folder whose records it refuses.
func openFolder(dir string) (f folder, records *store.Store, contents store.Contents, err error) {
	if dir, err = filepath.Abs(dir); err == nil {
		// It holds users' data, which the API guards with a token.
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", nil, contents, fmt.Errorf("making the state folder: %w", err)
	}
	f = folder(dir)
	path, earlier := filepath.Join(dir, recordsFile), f.fileOfAQueue()
	records, contents, err = store.Open(path, earlier == "")
	if errors.Is(err, store.ErrBlank) {
		err = fmt.Errorf("%s is missing or empty, but the folder has a queue's files, such as %s; restore it from a backup, or name another folder", path, earlier)
	}
	if err != nil {
		return "", nil, contents, err
	}
	for _, name := range []string{workFolder, modelsFolder, uploadsFolder} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o700); err != nil {
			return "", nil, contents, errors.Join(fmt.Errorf("making the state folder: %w", err), records.Close())
		}
	}
	return f, records, contents, nil
}

// fileOfAQueue names a file which shows that the folder has been in use, or is empty.
func (f folder) fileOfAQueue() string {
	for _, kind := range []struct {
		folder string
		name   *regexp.Regexp
	}{{modelsFolder, modelName}, {uploadsFolder, uploadName}, {workFolder, workName}} {
		for _, name := range f.names(kind.folder) {
			if kind.name.MatchString(name) {
				return filepath.Join(kind.folder, name)
			}
		}
	}
	return ""
}

func (f folder) work(id uint64) string {
	return filepath.Join(string(f), workFolder, strconv.FormatUint(id, 10))
}

func (f folder) model(id uint64) string {
	return filepath.Join(string(f), modelsFolder, strconv.FormatUint(id, 10)+".npz")
}

func (f folder) upload(id string) string { return filepath.Join(string(f), uploadsFolder, id) }

// names is empty for a folder that cannot be read, where nothing could be removed either.
func (f folder) names(subfolder string) (names []string) {
	files, _ := os.ReadDir(filepath.Join(string(f), subfolder))
	for _, file := range files {
		names = append(names, file.Name())
	}
	return names
}

// The names that a queue makes.
var (
	workName        = regexp.MustCompile(`^\d+$`)
	modelName       = regexp.MustCompile(`^\d+\.npz$`)
	uploadName      = regexp.MustCompile(`^[A-Z2-7]{26}$`)
	unfinishedWrite = regexp.MustCompile(`^\.tmp-[A-Z2-7]{26}$`)
)

// removeLeftovers clears what a process that died between a record and its files
// left behind. It touches only names that this queue can have made.
func (q *Queue) removeLeftovers(lastID uint64) {
	owner := func(name string) (id uint64, e *entry, ours bool) {
		id, err := strconv.ParseUint(strings.TrimSuffix(name, ".npz"), 10, 64)
		return id, q.entries[id], err == nil && id <= lastID
	}
	for _, name := range q.folder.names(workFolder) {
		if id, e, ours := owner(name); ours && (e == nil || e.history == nil) {
			q.remove(q.folder.work(id))
		}
	}
	for _, name := range q.folder.names(modelsFolder) {
		switch id, e, ours := owner(name); {
		case ours && e != nil && !e.state().Ended() && !exists(q.folder.work(id)):
			// Checkpoints go only after the end is saved, so this record is older than its job.
			q.orphan(q.folder.model(id))
		case ours && (e == nil || e.state() != Finished):
			q.remove(q.folder.model(id))
		case unfinishedWrite.MatchString(name):
			q.remove(filepath.Join(string(q.folder), modelsFolder, name))
		}
	}
	for _, name := range q.folder.names(uploadsFolder) {
		if _, known := q.uploads[name]; !known && uploadName.MatchString(name) {
			q.orphan(q.folder.upload(name))
		} else if unfinishedWrite.MatchString(name) {
			q.remove(q.folder.upload(name))
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// orphan moves a file that no record accounts for out of harm's way, if it exists. The records may
// be from a backup, or have lost a write, and then it is somebody's only copy.
func (q *Queue) orphan(path string) {
	if !exists(path) {
		return
	}
	dir := filepath.Join(string(q.folder), orphansFolder)
	target := filepath.Join(dir, filepath.Base(path))
	if exists(target) {
		target = filepath.Join(dir, rand.Text()+"-"+filepath.Base(path))
	}
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Rename(path, target)); err != nil {
		q.config.Log.Error("cannot set aside a file that "+recordsFile+" does not account for", "file", path, "cause", err)
		return
	}
	q.config.Log.Warn("set aside a file that "+recordsFile+" does not account for", "file", path, "now", target)
}

// remove only warns, because the next start tries again.
func (q *Queue) remove(path string) {
	if err := os.RemoveAll(path); err != nil {
		q.config.Log.Warn("cannot remove a file that is no longer needed", "cause", err)
	}
}
