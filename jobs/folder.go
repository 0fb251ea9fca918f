package jobs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// folder is the absolute path of a queue's state.
type folder string

const (
	workFolder    = "checkpoints"
	modelsFolder  = "models"
	uploadsFolder = "uploads"
)

func makeFolder(dir string) (folder, error) {
	dir, err := filepath.Abs(dir)
	for _, name := range []string{workFolder, modelsFolder, uploadsFolder} {
		if err == nil {
			// It holds users' data, which the API guards with a token.
			err = os.MkdirAll(filepath.Join(dir, name), 0o700)
		}
	}
	if err != nil {
		return "", fmt.Errorf("making the state folder: %w", err)
	}
	return folder(dir), nil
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

// randomName matches an upload, and a file that atomicfile did not finish.
var randomName = regexp.MustCompile(`^(\.tmp-)?[A-Z2-7]{26}$`)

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
		if id, e, ours := owner(name); ours && (e == nil || e.state() != Finished) {
			q.remove(q.folder.model(id))
		} else if randomName.MatchString(name) {
			q.remove(filepath.Join(string(q.folder), modelsFolder, name))
		}
	}
	for _, name := range q.folder.names(uploadsFolder) {
		if _, known := q.uploads[name]; !known && randomName.MatchString(name) {
			q.remove(q.folder.upload(name))
		}
	}
}

// remove only warns, because the next start tries again.
func (q *Queue) remove(path string) {
	if err := os.RemoveAll(path); err != nil {
		q.config.Log.Warn("cannot remove a file that is no longer needed", "cause", err)
	}
}
