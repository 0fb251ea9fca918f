package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/gaggle/gaggle/internal/base/atomicfile"
)

const suffix = ".ckpt"

// unfinishedWrite matches atomicfile's temporary files.
var unfinishedWrite = regexp.MustCompile(`^\.tmp-[A-Z2-7]{26}$`)

// A Store is a folder of checkpoints that one process holds. Any number of its
// jobs may share it: each job's files are named by a key of its own.
type Store struct {
	dir  string
	lock *flock.Flock
	// unlocked is why the folder could not be locked, until a job has said so.
	unlocked atomic.Pointer[error]

	// The folder is listed once: a sweep's thousands of trials would each list all the others' files.
	mu    sync.Mutex
	files map[string][]entry // by key
}

// Open makes the folder if need be, and holds it until Close or the end of the process.
// On a file system without locks it goes on, and the first job to save there is warned.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("making the checkpoint folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	store := &Store{dir: dir, lock: lock, files: map[string][]entry{}}
	switch held, err := lock.TryLock(); {
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, syscall.ENOLCK):
		store.unlocked.Store(&err)
	case err != nil:
		return nil, fmt.Errorf("locking the checkpoint folder: %w", err)
	case !held:
		return nil, fmt.Errorf("the checkpoint folder %s is in use by another process; stop that one or name another folder", dir)
	}
	if err := store.list(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return store, nil
}

// Close lets another process have the folder.
func (s *Store) Close() error { return s.lock.Close() }

// Dir is the folder's path.
func (s *Store) Dir() string { return s.dir }

// entry is what a file's name says: KEY-PLANNED-ROUND.ckpt.
type entry struct {
	key            string
	planned, round int
}

func (e entry) name() string { return fmt.Sprintf("%s-%d-%07d%s", e.key, e.planned, e.round, suffix) }

// list notes the folder's checkpoints, and clears the temporary files of a process that was killed while saving.
func (s *Store) list() error {
	files, err := os.ReadDir(s.dir)
	if err != nil {
		return fmt.Errorf("listing the checkpoints: %w", err)
	}
	for _, file := range files {
		var e entry
		_, err := fmt.Sscanf(strings.ReplaceAll(file.Name(), "-", " "), "%s %d %d", &e.key, &e.planned, &e.round)
		if err == nil && e.name() == file.Name() && file.Type().IsRegular() {
			s.files[e.key] = append(s.files[e.key], e)
		}
		if !unfinishedWrite.MatchString(file.Name()) {
			continue
		}
		// A recent one may belong to another command that writes into this folder.
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > time.Minute {
			_ = os.Remove(filepath.Join(s.dir, file.Name()))
		}
	}
	return nil
}

// entries lists a job's checkpoints, the highest round first.
func (s *Store) entries(key string) []entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(slices.Values(s.files[key]), func(a, b entry) int { return cmp.Or(b.round-a.round, b.planned-a.planned) })
}

// Empty reports whether the folder holds no checkpoint of any job.
func (s *Store) Empty() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.files) == 0
}

// Latest returns the furthest sound checkpoint under key that usable accepts, or nil.
// A damaged file is passed over with a warning.
func (s *Store) Latest(key string, usable func(*State) bool, log *slog.Logger) (*State, error) {
	for _, e := range s.entries(key) {
		path := filepath.Join(s.dir, e.name())
		file, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue // A twin of this job has gone further meanwhile.
		}
		if err != nil {
			return nil, fmt.Errorf("reading a checkpoint: %w", err)
		}
		switch state, err := decode(file); {
		case errors.Is(err, ErrNewerFormat):
			return nil, fmt.Errorf("cannot use the checkpoint %s: %w; upgrade, or name another folder", path, err)
		case err != nil:
			log.Warn("passing over a damaged checkpoint", "file", path, "cause", err)
		case usable(state):
			return state, nil
		}
	}
	return nil, nil
}

// Newest returns the checkpoint that was last written under any key with this start, or nil if there is none or it cannot be read.
func (s *Store) Newest(prefix string) *State {
	paths, _ := fs.Glob(os.DirFS(s.dir), prefix+"*"+suffix) // A key has no special characters.
	var newest fs.FileInfo
	for _, path := range paths {
		if info, err := os.Stat(filepath.Join(s.dir, path)); err == nil && (newest == nil || info.ModTime().After(newest.ModTime())) {
			newest = info
		}
	}
	if newest == nil {
		return nil
	}
	file, _ := os.ReadFile(filepath.Join(s.dir, newest.Name()))
	state, _ := decode(file)
	return state
}

// save writes state, then removes the job's files from before the round keepFrom.
func (s *Store) save(key string, state *State, keepFrom int) error {
	file, err := state.encode()
	if err != nil {
		return err
	}
	saved := entry{key, state.Planned, state.Round()}
	err = atomicfile.Write(filepath.Join(s.dir, saved.name()), func(w io.Writer) error {
		_, err := w.Write(file)
		return err
	})
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := []entry{saved}
	for _, e := range s.files[key] {
		switch {
		case e == saved:
		case e.planned == saved.planned && e.round < keepFrom:
			_ = os.Remove(filepath.Join(s.dir, e.name())) // An old file that stays does no harm.
		default:
			kept = append(kept, e)
		}
	}
	s.files[key] = kept
	return nil
}
