package serving

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"

	"github.com/gaggle/gaggle/internal/front/httpserver"
)

// spoolMemory is how much of an answer stays out of a temporary file.
const spoolMemory = 1 << 20

// A spool holds an answer back until the last row has been read. Only so can a bad row still get
// its status, and most clients read nothing before they have sent everything.
type spool struct {
	limit, size int64
	// latest is what follows the contents of file.
	latest []byte
	file   *os.File
	// err is the first failure, which every later write repeats.
	err error
}

func (s *spool) Write(b []byte) (int, error) {
	if s.size += int64(len(b)); s.size > s.limit {
		s.err = cmp.Or(s.err, httpserver.Refuse(http.StatusRequestEntityTooLarge,
			"the predictions are over the limit of %d bytes; send fewer rows at a time, or raise --max-upload-size", s.limit))
	}
	if s.err != nil {
		return 0, s.err
	}
	if s.latest = append(s.latest, b...); len(s.latest) >= spoolMemory {
		if err := s.spill(); err != nil {
			s.err = fmt.Errorf("keeping the predictions in a temporary file: %w", err)
		}
	}
	return len(b), s.err
}

func (s *spool) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "gaggle-predictions-"); err != nil {
			return err
		}
		// Where an open file can be removed, not even a crash leaves it behind.
		_ = os.Remove(s.file.Name())
	}
	_, err = s.file.Write(s.latest)
	s.latest = s.latest[:0]
	return err
}

// send states the length, by which a client can tell an answer that broke off.
func (s *spool) send(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.FormatInt(s.size, 10))
	out := httpserver.Unhurried(w)
	if s.file != nil {
		if _, err := io.Copy(out, io.NewSectionReader(s.file, 0, s.size)); err != nil {
			return
		}
	}
	_, _ = out.Write(s.latest) // A caller that has gone needs no answer.
}

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
		_ = os.Remove(s.file.Name()) // It is gone already, except on Windows.
	}
}
