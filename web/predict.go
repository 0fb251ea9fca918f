package web

import (
	"mime"
	"net/http"

	"github.com/gaggle/gaggle/internal/front/httpserver"
	"github.com/gaggle/gaggle/internal/front/serving"
)

// loadedModels is how many jobs' models stay in memory after a prediction.
const loadedModels = 4

func (s *Server) predict(w http.ResponseWriter, r *http.Request) error {
	predictor, err := s.predictor(r.PathValue("id"))
	if err == nil {
		_, err = s.desk.Predict(w, r, predictor)
	}
	return err
}

// predictor asks the queue every time, since the job may have been deleted. Its model never changes.
func (s *Server) predictor(id string) (*serving.Predictor, error) {
	path, err := s.queue.ModelPath(id)
	if err != nil {
		return nil, err
	}
	if predictor, loaded := s.predictors.Get(path); loaded {
		return predictor, nil
	}
	// One at a time, or a crowd of first requests would each take the model's memory.
	s.loading.Lock()
	defer s.loading.Unlock()
	predictor, loaded := s.predictors.Get(path)
	if !loaded {
		if predictor, err = serving.Load(path); err == nil {
			s.predictors.Add(path, predictor)
		}
	}
	return predictor, err
}

// reportPolicy lets the page have its own style sheet, and nothing else.
const reportPolicy = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

func (s *Server) showReport(w http.ResponseWriter, r *http.Request) error {
	page, err := s.queue.Report(r.PathValue("id"))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Security-Policy", reportPolicy)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("inline", map[string]string{"filename": "report-" + r.PathValue("id") + ".html"}))
	_, _ = httpserver.Unhurried(w).Write(page) // A caller that has gone needs no answer.
	return nil
}
