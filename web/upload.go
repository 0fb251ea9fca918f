package web

import (
	"cmp"
	"net/http"

	"github.com/gaggle/gaggle/internal/front/httpserver"
	"github.com/gaggle/gaggle/internal/learn/params"
)

func (s *Server) upload(w http.ResponseWriter, r *http.Request) error {
	table, err := s.http.OpenUpload(w, r)
	if err != nil {
		return err
	}
	upload, err := s.queue.Upload(r.Context(), table.Name, table)
	if err := cmp.Or(table.Fault(), err); err != nil {
		return err
	}
	return httpserver.WriteJSON(w, http.StatusCreated, upload)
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
	return httpserver.WriteJSON(w, http.StatusOK, struct {
		Columns []string `json:"columns,omitzero"`
	}{columns})
}

// inspect takes one table at a time, since each is held in memory and none is counted by --max-jobs.
func (s *Server) inspect(w http.ResponseWriter, r *http.Request) error {
	var p params.Params
	if err := readJSON(w, r, &p); err != nil {
		return err
	}
	if err := s.inspecting.Acquire(r.Context(), 1); err != nil {
		return err
	}
	defer s.inspecting.Release(1)
	found, err := s.queue.Inspect(r.Context(), p)
	if err != nil {
		return err
	}
	return httpserver.WriteJSON(w, http.StatusOK, found)
}
