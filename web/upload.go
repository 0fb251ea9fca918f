package web

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/gaggle/gaggle/internal/base/watched"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// formOverhead allows for what a multipart form adds to its file.
const formOverhead = 64 << 10

func (s *Server) upload(w http.ResponseWriter, r *http.Request) error {
	limit := s.config.MaxUploadBytes
	tooLarge := refuse(http.StatusRequestEntityTooLarge,
		"the table is over the limit of %d bytes; compress it with gzip, or raise --max-upload-size", limit)
	if r.ContentLength > limit+formOverhead {
		return tooLarge
	}
	r.Body = http.MaxBytesReader(w, deadlineReader{r.Body, http.NewResponseController(w)}, limit+formOverhead)

	table, name, err := tableIn(r)
	if err != nil {
		return err
	}
	body := &watched.Reader{Reader: http.MaxBytesReader(w, table, limit)}
	upload, err := s.queue.Upload(r.Context(), cmp.Or(r.URL.Query().Get("name"), name), body)
	switch _, overLimit := errors.AsType[*http.MaxBytesError](body.Err); {
	case overLimit:
		return tooLarge
	case body.Err != nil:
		return refuse(http.StatusBadRequest, "the table did not arrive whole: %v", body.Err)
	case err != nil:
		return err
	}
	return writeJSON(w, http.StatusCreated, upload)
}

// columns reads an upload's header again, as a job with the given parameters would.
func (s *Server) columns(w http.ResponseWriter, r *http.Request) error {
	var p params.Params
	if err := readJSON(w, r, &p); err != nil {
		return err
	}
	columns, err := s.queue.Columns(r.Context(), p)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, struct {
		Columns []string `json:"columns,omitzero"`
	}{columns})
}

// tableIn finds a form's first file. Any other body is the table itself.
func tableIn(r *http.Request) (table io.ReadCloser, name string, err error) {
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
	return nil, "", refuse(http.StatusBadRequest, "the form holds no file (%v)", err)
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
