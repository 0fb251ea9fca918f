package httpserver

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/gaggle/gaggle/internal/base/watched"
)

// formOverhead allows for what a multipart form adds to its file.
const formOverhead = 64 << 10

// An Upload is the file that a request carries.
type Upload struct {
	// Name is the query's "name", or else the form's, and may be empty.
	Name string

	watched.Reader
	limit int64
}

// OpenUpload finds a form's first file. Any other body is the file itself. It may take any
// time for as long as it moves, but has a limited size.
func (s *Server) OpenUpload(w http.ResponseWriter, r *http.Request) (*Upload, error) {
	u := &Upload{limit: s.config.MaxUploadBytes}
	if r.ContentLength > u.limit+formOverhead {
		return nil, u.tooLarge()
	}
	r.Body = http.MaxBytesReader(w, deadlineReader{r.Body, http.NewResponseController(w)}, u.limit+formOverhead)
	file, name, err := fileIn(r)
	if err != nil {
		return nil, err
	}
	u.Name, u.Reader.Reader = cmp.Or(r.URL.Query().Get("name"), name), http.MaxBytesReader(w, file, u.limit)
	return u, nil
}

// Fault is the refusal of a file that was too large or broke off, which explains whatever else went wrong with it.
func (u *Upload) Fault() error {
	switch _, overLimit := errors.AsType[*http.MaxBytesError](u.Err); {
	case overLimit:
		return u.tooLarge()
	case u.Err != nil:
		return Refuse(http.StatusBadRequest, "the table did not arrive whole: %v", u.Err)
	}
	return nil
}

func (u *Upload) tooLarge() error {
	return Refuse(http.StatusRequestEntityTooLarge,
		"the table is over the limit of %d bytes; compress it with gzip, or raise --max-upload-size", u.limit)
}

func fileIn(r *http.Request) (file io.ReadCloser, name string, err error) {
	form, err := r.MultipartReader()
	if errors.Is(err, http.ErrNotMultipart) {
		return r.Body, "", nil
	}
	for err == nil {
		part, failure := form.NextPart()
		if err = failure; err == nil && part.FileName() != "" {
			return part, part.FileName(), nil
		}
	}
	return nil, "", Refuse(http.StatusBadRequest, "the form holds no file (%v)", err)
}

// deadlineReader lets a body take any time for as long as it moves.
type deadlineReader struct {
	io.ReadCloser
	connection *http.ResponseController
}

func (r deadlineReader) Read(b []byte) (int, error) {
	// It fails only on a closed connection, which the read reports.
	_ = r.connection.SetReadDeadline(time.Now().Add(stallTimeout))
	n, err := r.ReadCloser.Read(b)
	if err == io.EOF {
		// A deadline that passed while the file went to disk would cancel the request.
		_ = r.connection.SetReadDeadline(time.Time{})
	}
	return n, err
}
