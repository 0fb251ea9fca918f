package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/jobs"
)

const maxJSONBytes = 64 << 10

// A refusal is an error with its status. It is also the body of every error's answer.
type refusal struct {
	status    int
	Cause     string `json:"error"`
	Parameter string `json:"parameter,omitzero"`
}

func (r *refusal) Error() string { return r.Cause }

func refuse(status int, format string, args ...any) error {
	return &refusal{status: status, Cause: fmt.Sprintf(format, args...)}
}

// answer turns a handler's error into its answer.
func (s *Server) answer(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := handle(w, r)
		if err == nil {
			return
		}
		refused := refusalFor(err)
		switch refused.status {
		case http.StatusInternalServerError:
			s.warnings.Warn("request failed", "route", r.Pattern, "cause", err)
		case http.StatusUnauthorized:
			w.Header().Set("WWW-Authenticate", "Bearer")
		case http.StatusTooManyRequests:
			w.Header().Set("Retry-After", "5")
		}
		_ = writeJSON(w, refused.status, refused) // Two strings always encode.
	})
}

func refusalFor(err error) *refusal {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused
	}
	refused := &refusal{status: http.StatusInternalServerError, Cause: err.Error()}
	bad, isBad := errors.AsType[*param.Error](err)
	_, conflicts := errors.AsType[*jobs.StateError](err)
	switch {
	case isBad:
		refused.status, refused.Parameter = http.StatusBadRequest, bad.Name
	case conflicts:
		refused.status = http.StatusConflict
	case errors.Is(err, jobs.ErrNotFound):
		refused.status = http.StatusNotFound
	case errors.Is(err, jobs.ErrFull):
		refused.status = http.StatusTooManyRequests
	case errors.Is(err, jobs.ErrStopping):
		refused.status = http.StatusServiceUnavailable
	}
	return refused
}

// writeJSON fails only before it has sent anything.
func writeJSON[T any](w http.ResponseWriter, status int, body T) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = deadlineWriter{w}.Write(append(encoded, '\n')) // A caller that has gone needs no answer.
	return nil
}

// readJSON takes any Content-Type, as curl -d needs; guard keeps other sites' forms out.
func readJSON[T any](w http.ResponseWriter, r *http.Request, value *T) error {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxJSONBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refuse(http.StatusRequestEntityTooLarge, "the body is over %d bytes; send a table to /api/uploads", maxJSONBytes)
	}
	if err != nil {
		return refuse(http.StatusBadRequest, "the body did not arrive: %v", err)
	}
	// Windows tools save a byte-order mark.
	if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))); !bytes.HasPrefix(body, []byte("{")) {
		return refuse(http.StatusBadRequest, "the body must be one JSON object")
	}
	err = json.Unmarshal(body, value)
	if _, named := errors.AsType[*param.Error](err); err != nil && !named {
		return refuse(http.StatusBadRequest, "the body must be one JSON object: %v", err)
	}
	return err
}

// count reads a query parameter that is a whole number, or gives fallback without it.
func count(r *http.Request, name string, fallback int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, &param.Error{Name: name, Cause: fmt.Sprintf("must be a whole number of 0 or more, not %.40q", text)}
	}
	return n, nil
}

// deadlineWriter lets an answer take any time for as long as it moves.
type deadlineWriter struct{ http.ResponseWriter }

func (w deadlineWriter) Write(b []byte) (int, error) {
	// It fails only on a closed connection, which the write reports.
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(stallTimeout))
	return w.ResponseWriter.Write(b)
}
