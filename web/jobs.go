package web

import (
	"fmt"
	"math"
	"mime"
	"net/http"
	"slices"
	"time"

	"github.com/gaggle/gaggle/internal/base/version"
	"github.com/gaggle/gaggle/internal/front/httpserver"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/jobs"
	"github.com/gaggle/gaggle/ml"
)

const (
	keyHeader   = "Idempotency-Key"
	maxKeyBytes = 200
)

func (s *Server) submitJob(w http.ResponseWriter, r *http.Request) error {
	var request jobs.Request
	if err := readJSON(w, r, &request.Params); err != nil {
		return err
	}
	return s.submit(w, r, request)
}

// submit queues a job of any kind, and answers with it.
func (s *Server) submit(w http.ResponseWriter, r *http.Request, request jobs.Request) error {
	if request.Key = r.Header.Get(keyHeader); len(request.Key) > maxKeyBytes {
		return &param.Error{Name: keyHeader, Cause: fmt.Sprintf("may have %d bytes at most", maxKeyBytes)}
	}
	job, err := s.queue.Submit(request)
	if err != nil {
		return err
	}
	w.Header().Set("Location", jobLocation(r, job.ID))
	return httpserver.WriteJSON(w, http.StatusCreated, job)
}

// proxyHeaders are those by which proxies make themselves known.
var proxyHeaders = []string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Prefix", "X-Forwarded-Proto", "X-Real-Ip"}

// jobLocation is relative behind a proxy, which may serve the API under a path that is unknown here.
// Direct callers get the whole path, since many of them append it to the server's address.
func jobLocation(r *http.Request, id string) string {
	if slices.ContainsFunc(proxyHeaders, func(name string) bool { return r.Header.Get(name) != "" }) {
		return "../api/jobs/" + id
	}
	return "/api/jobs/" + id
}

func (s *Server) listJobs(w http.ResponseWriter, r *http.Request) error {
	limit, err := count(r, "limit", math.MaxInt)
	if err != nil {
		return err
	}
	list := s.queue.List()
	if state := jobs.State(r.URL.Query().Get("state")); state != "" {
		if !slices.Contains(jobs.States(), state) {
			return &param.Error{Name: "state", Cause: fmt.Sprintf("must be one of %v, not %.40q", jobs.States(), state)}
		}
		list = slices.DeleteFunc(list, func(job jobs.Job) bool { return job.State != state })
	}
	return httpserver.WriteJSON(w, http.StatusOK, struct {
		Jobs []jobs.Job `json:"jobs"`
	}{list[:min(limit, len(list))]})
}

func (s *Server) showJob(w http.ResponseWriter, r *http.Request) error {
	skip, err := count(r, "errors_from", 0)
	if err != nil {
		return err
	}
	job, err := s.queue.Get(r.PathValue("id"))
	if err != nil {
		return err
	}
	job.Errors = job.Errors[min(skip, len(job.Errors)):]
	return httpserver.WriteJSON(w, http.StatusOK, job)
}

func (s *Server) cancelJob(w http.ResponseWriter, r *http.Request) error {
	if err := s.queue.Cancel(r.PathValue("id")); err != nil {
		return err
	}
	return s.showJob(w, r)
}

func (s *Server) deleteJob(w http.ResponseWriter, r *http.Request) error {
	if err := s.queue.Delete(r.Context(), r.PathValue("id")); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *Server) downloadModel(w http.ResponseWriter, r *http.Request) error {
	file, err := s.queue.Model(r.PathValue("id"))
	if err != nil {
		return err
	}
	defer file.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": "model-" + r.PathValue("id") + ".npz"}))
	http.ServeContent(httpserver.Unhurried(w), r, "", time.Time{}, file)
	return nil
}

func schema(w http.ResponseWriter, _ *http.Request) error {
	return httpserver.WriteJSON(w, http.StatusOK, struct {
		Parameters      []param.Definition         `json:"parameters"`
		DefaultModels   map[param.DataKind]ml.Kind `json:"default_models"`
		SuggestedModels map[param.DataKind]ml.Kind `json:"suggested_models"`
	}{params.Definitions(), params.DefaultModels, families.Suggested()})
}

func (s *Server) describe(w http.ResponseWriter, _ *http.Request) error {
	queue := s.queue.Config()
	return httpserver.WriteJSON(w, http.StatusOK, struct {
		Version        string `json:"version"`
		ThriftPort     int    `json:"thrift_port"`
		Local          bool   `json:"local"`
		MaxJobs        int    `json:"max_jobs"`
		MaxQueue       int    `json:"max_queue"`
		MaxUploadBytes int64  `json:"max_upload_bytes"`
		Token          bool   `json:"token"`
	}{version.String(), s.config.ThriftPort, queue.Local, queue.MaxRunning, queue.MaxPending, s.config.MaxUploadBytes, s.config.Token != ""})
}
