package httpserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gaggle/gaggle/internal/learn/param"
)

// A Handler answers a request, or returns the error that is to be the answer.
type Handler func(http.ResponseWriter, *http.Request) error

// Methods holds the handlers of one path.
type Methods map[string]Handler

// Dispatch stands in for ServeMux's own matching of methods, whose refusals are not JSON.
func (m Methods) Dispatch(w http.ResponseWriter, r *http.Request) error {
	handle := m[r.Method]
	if r.Method == http.MethodHead {
		handle = m[http.MethodGet]
	}
	if handle != nil {
		return handle(w, r)
	}
	allowed := slices.Sorted(maps.Keys(m))
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return Refuse(http.StatusMethodNotAllowed, "this route takes %s, not %.20s", strings.Join(allowed, " or "), r.Method)
}

// NoRoute answers 404.
func NoRoute(_ http.ResponseWriter, r *http.Request) error {
	return Refuse(http.StatusNotFound, "there is no route %.100q", r.URL.Path)
}

// Health says that the server is up.
func Health(w http.ResponseWriter, _ *http.Request) error {
	_, _ = io.WriteString(w, "ok\n") // A caller that has gone needs no answer.
	return nil
}

// A Refusal is an error with its status. It is also the body of every error's answer.
type Refusal struct {
	Status    int    `json:"-"`
	Cause     string `json:"error"`
	Parameter string `json:"parameter,omitzero"`
	// Row counts from 1, among the rows that were sent for a prediction.
	Row    int    `json:"row,omitzero"`
	Column string `json:"column,omitzero"`
}

func (r *Refusal) Error() string { return r.Cause }

// Refuse makes a [Refusal].
func Refuse(status int, format string, args ...any) error {
	return &Refusal{Status: status, Cause: fmt.Sprintf(format, args...)}
}

// RefusalFor blames the caller for a bad parameter, and the server for any other plain error.
func RefusalFor(err error) *Refusal {
	if refused, ok := errors.AsType[*Refusal](err); ok {
		return refused
	}
	if bad, ok := errors.AsType[*param.Error](err); ok {
		return &Refusal{Status: http.StatusBadRequest, Cause: err.Error(), Parameter: bad.Name}
	}
	return &Refusal{Status: http.StatusInternalServerError, Cause: err.Error()}
}

// Answer turns a handler's error into its answer.
func (s *Server) Answer(handle Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := handle(w, r)
		if err == nil {
			return
		}
		refused := RefusalFor(err)
		switch refused.Status {
		case http.StatusInternalServerError:
			if r.Context().Err() == nil {
				s.Warn("request failed", "route", r.Pattern, "cause", err)
			}
		case http.StatusUnauthorized:
			w.Header().Set("WWW-Authenticate", "Bearer")
		case http.StatusTooManyRequests:
			w.Header().Set("Retry-After", "5")
		}
		_ = WriteJSON(w, refused.Status, refused) // Strings and a number always encode.
	})
}

// WriteJSON fails only before it has sent anything.
func WriteJSON[T any](w http.ResponseWriter, status int, body T) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = Unhurried(w).Write(append(encoded, '\n')) // A caller that has gone needs no answer.
	return nil
}

// Unhurried lets an answer take any time for as long as it moves.
func Unhurried(w http.ResponseWriter) http.ResponseWriter { return deadlineWriter{w} }

type deadlineWriter struct{ http.ResponseWriter }

func (w deadlineWriter) Write(b []byte) (int, error) {
	// It fails only on a closed connection, which the write reports.
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(stallTimeout))
	return w.ResponseWriter.Write(b)
}
