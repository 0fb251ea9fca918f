package web

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"time"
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
	r.Body = http.MaxBytesReader(w, patientReader{r.Body, http.NewResponseController(w)}, limit+formOverhead)

	table, name, err := tableIn(r)
	if err != nil {
		return err
	}
	body := &watchedReader{Reader: http.MaxBytesReader(w, table, limit)}
	upload, err := s.queue.Upload(r.Context(), cmp.Or(r.URL.Query().Get("name"), name), body)
	switch _, overLimit := errors.AsType[*http.MaxBytesError](body.err); {
	case overLimit:
		return tooLarge
	case body.err != nil:
		return refuse(http.StatusBadRequest, "the table did not arrive whole: %v", body.err)
	case err != nil:
		return err
	}
	return writeJSON(w, http.StatusCreated, upload)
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

// patientReader lets a body take any time for as long as it moves.
type patientReader struct {
	io.ReadCloser
	connection *http.ResponseController
}

func (r patientReader) Read(b []byte) (int, error) {
	// It fails only on a closed connection, which the read reports.
	_ = r.connection.SetReadDeadline(time.Now().Add(stallTimeout))
	n, err := r.ReadCloser.Read(b)
	if err == io.EOF {
		// A deadline that passed while the file went to disk would cancel the request.
		_ = r.connection.SetReadDeadline(time.Time{})
	}
	return n, err
}

// watchedReader keeps its failure, which tells the client's fault from the disk's.
type watchedReader struct {
	io.Reader
	err error
}

func (r *watchedReader) Read(b []byte) (int, error) {
	n, err := r.Reader.Read(b)
	if err != nil && err != io.EOF {
		r.err = err
	}
	return n, err
}
