package web

import (
	"encoding/json"
	"mime"
	"net/http"

	"github.com/gaggle/gaggle/internal/front/httpserver"
	"github.com/gaggle/gaggle/sweep"
)

func (s *Server) submitSweep(w http.ResponseWriter, r *http.Request) error {
	var body json.RawMessage
	if err := readJSON(w, r, &body); err != nil {
		return err
	}
	request, err := sweep.ParseRequest(body)
	if err != nil {
		return err
	}
	queued, err := request.ForQueue(s.queue.Check)
	if err != nil {
		return err
	}
	return s.submit(w, r, queued)
}

func (s *Server) downloadTrials(w http.ResponseWriter, r *http.Request) error {
	job, err := s.queue.Get(r.PathValue("id"))
	if err != nil {
		return err
	}
	if job.Kind != sweep.Kind {
		return httpserver.Refuse(http.StatusNotFound, "job %s is not a sweep", job.ID)
	}
	var status sweep.Status
	if job.Detail != nil {
		if err := json.Unmarshal(job.Detail, &status); err != nil {
			return err
		}
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": "trials-" + job.ID + ".csv"}))
	_ = status.WriteCSV(httpserver.Unhurried(w)) // A caller that has gone needs no answer.
	return nil
}
