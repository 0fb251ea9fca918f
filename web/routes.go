package web

import (
	"errors"
	"net/http"

	"github.com/gaggle/gaggle/internal/front/httpserver"
	"github.com/gaggle/gaggle/jobs"
	"github.com/gaggle/gaggle/web/dashboard"
)

type (
	handler = httpserver.Handler
	methods = httpserver.Methods
)

func (s *Server) routes() http.Handler {
	const get, post, del = http.MethodGet, http.MethodPost, http.MethodDelete
	open := map[string]methods{
		"/healthz":    {get: httpserver.Health},
		"/api/login":  {post: s.login},
		"/api/logout": {post: s.logout},
	}
	private := map[string]methods{
		"/api/jobs":               {get: s.listJobs, post: s.submitJob},
		"/api/jobs/{id}":          {get: s.showJob, del: s.deleteJob},
		"/api/jobs/{id}/cancel":   {post: s.cancelJob},
		"/api/jobs/{id}/model":    {get: s.downloadModel},
		"/api/jobs/{id}/report":   {get: s.showReport},
		"/api/jobs/{id}/predict":  {post: s.predict},
		"/api/sweeps":             {post: s.submitSweep},
		"/api/sweeps/{id}/trials": {get: s.downloadTrials},
		"/api/uploads":            {post: s.upload},
		"/api/columns":            {post: s.columns},
		"/api/inspect":            {post: s.inspect},
		"/api/schema":             {get: schema},
		"/api/nodes":              {get: s.listNodes},
		"/api/sites":              {get: s.listSites},
		"/api/nodes/shutdown":     {post: s.shutDownNodes},
		"/api/timeline":           {get: s.timeline},
		"/api/events":             {get: s.events},
		"/api/server":             {get: s.describe},
		"/metrics":                {get: s.metrics()},
	}

	mux := http.NewServeMux()
	for path, handlers := range open {
		mux.Handle(path, s.answer(handlers.Dispatch))
	}
	for path, handlers := range private {
		mux.Handle(path, s.answer(s.needToken(handlers.Dispatch)))
	}
	mux.Handle("/api/", s.answer(s.needToken(httpserver.NoRoute)))
	mux.Handle("/", dashboard.Handler())
	return mux
}

// answer gives the queue's errors their statuses.
func (s *Server) answer(handle handler) http.Handler {
	return s.http.Answer(func(w http.ResponseWriter, r *http.Request) error {
		err := handle(w, r)
		switch _, conflicts := errors.AsType[*jobs.StateError](err); {
		case conflicts:
			return httpserver.Refuse(http.StatusConflict, "%v", err)
		case errors.Is(err, jobs.ErrNotFound):
			return httpserver.Refuse(http.StatusNotFound, "%v", err)
		case errors.Is(err, jobs.ErrFull):
			return httpserver.Refuse(http.StatusTooManyRequests, "%v", err)
		case errors.Is(err, jobs.ErrStopping):
			return httpserver.Refuse(http.StatusServiceUnavailable, "%v", err)
		}
		return err
	})
}
