package serving

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/djherbis/times"
)

// lookInterval separates the looks at the file. Unlike the system's notifications, looking also
// works on a file server, and where a link or a folder above the file is replaced.
const lookInterval = 100 * time.Millisecond

// A ModelFile holds the last good model that was found under a path.
type ModelFile struct {
	path   string
	log    *slog.Logger
	latest atomic.Pointer[version]

	// Only the goroutine that follows the file uses these.
	tried   stamp
	failure error
}

// A version never changes, so a request that has one is answered by one model throughout.
type version struct {
	*Predictor
	loaded time.Time
	// fault says why the file that is there now is not in use.
	fault             string
	reloads, refusals int
}

// A stamp tells whether the file may have changed. It is zero while there is none.
type stamp struct {
	info os.FileInfo
	// changed also moves when a copy keeps its time of modification.
	changed time.Time
}

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{} // Loading gives the cause.
	}
	s := stamp{info: info}
	if all := times.Get(info); all.HasChangeTime() {
		s.changed = all.ChangeTime()
	}
	return s
}

// equal also asks which file it is. Models of one shape that were copied together have the same
// size and times, and a link may be turned from one to the other.
func (s stamp) equal(other stamp) bool {
	if s.info == nil || other.info == nil {
		return s.info == other.info
	}
	return os.SameFile(s.info, other.info) && s.info.Size() == other.info.Size() &&
		s.info.ModTime().Equal(other.info.ModTime()) && s.changed.Equal(other.changed)
}

// OpenModelFile loads the first model.
func OpenModelFile(path string, log *slog.Logger) (*ModelFile, error) {
	f := &ModelFile{path: path, log: log, tried: stampOf(path)}
	predictor, err := Load(path)
	if err != nil {
		return nil, err
	}
	f.latest.Store(&version{Predictor: predictor, loaded: time.Now()})
	return f, nil
}

func (f *ModelFile) follow(ctx context.Context) {
	for looks := time.Tick(lookInterval); ; {
		select {
		case <-looks:
			f.look()
		case <-ctx.Done():
			return
		}
	}
}

func (f *ModelFile) look() {
	now, next := stampOf(f.path), *f.latest.Load()
	still := now.equal(f.tried)
	// A fault is told only once the file has stood still, since it may have been half written.
	if still && f.failure != nil && next.fault != f.failure.Error() {
		next.fault = f.failure.Error()
		next.refusals++
		f.latest.Store(new(next))
		f.log.Warn("keeping the earlier model", "cause", f.failure)
	}
	// A failure of the system's, such as having too many open files, may pass while the file stays the same.
	if _, mayPass := errors.AsType[syscall.Errno](f.failure); still && !mayPass {
		return
	}
	f.tried = now
	if next.Predictor, f.failure = Load(f.path); f.failure == nil {
		next.loaded, next.fault = time.Now(), ""
		next.reloads++
		f.latest.Store(&next)
		f.log.Info("reloaded the model", "file", f.path, "reloads", next.reloads)
	}
}
