package web

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/web/dashboard"
)

// A handler answers a request, or returns the error that is to be the answer.
type handler func(http.ResponseWriter, *http.Request) error

// methods holds the handlers of one path.
type methods map[string]handler

func (s *Server) routes() http.Handler {
	const get, post, del = http.MethodGet, http.MethodPost, http.MethodDelete
	open := map[string]methods{
		"/healthz":    {get: health},
		"/api/login":  {post: s.login},
		"/api/logout": {post: s.logout},
	}
	private := map[string]methods{
		"/api/jobs":               {get: s.listJobs, post: s.submitJob},
		"/api/jobs/{id}":          {get: s.showJob, del: s.deleteJob},
		"/api/jobs/{id}/cancel":   {post: s.cancelJob},
		"/api/jobs/{id}/model":    {get: s.downloadModel},
		"/api/sweeps":             {post: s.submitSweep},
		"/api/sweeps/{id}/trials": {get: s.downloadTrials},
		"/api/uploads":            {post: s.upload},
		"/api/columns":            {post: s.columns},
		"/api/schema":             {get: schema},
		"/api/nodes":              {get: s.listNodes},
		"/api/nodes/shutdown":     {post: s.shutDownNodes},
		"/api/timeline":           {get: s.timeline},
		"/api/events":             {get: s.events},
		"/api/server":             {get: s.describe},
		"/metrics":                {get: s.metrics()},
	}

	mux := http.NewServeMux()
	for path, handlers := range open {
		mux.Handle(path, s.answer(handlers.dispatch))
	}
	for path, handlers := range private {
		mux.Handle(path, s.answer(s.needToken(handlers.dispatch)))
	}
	mux.Handle("/api/", s.answer(s.needToken(noRoute)))
	mux.Handle("/", dashboard.Handler())
	return mux
}

// dispatch stands in for ServeMux's own matching of methods, whose refusals are not JSON.
func (m methods) dispatch(w http.ResponseWriter, r *http.Request) error {
	handle := m[r.Method]
	if r.Method == http.MethodHead {
		handle = m[http.MethodGet]
	}
	if handle != nil {
		return handle(w, r)
	}
	allowed := slices.Sorted(maps.Keys(m))
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return refuse(http.StatusMethodNotAllowed, "this route takes %s, not %.20s", strings.Join(allowed, " or "), r.Method)
}

func noRoute(_ http.ResponseWriter, r *http.Request) error {
	return refuse(http.StatusNotFound, "there is no route %.100q", r.URL.Path)
}

func health(w http.ResponseWriter, _ *http.Request) error {
	_, _ = io.WriteString(w, "ok\n") // A caller that has gone needs no answer.
	return nil
}
