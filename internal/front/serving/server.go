package serving

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gaggle/gaggle/internal/front/httpserver"
	"github.com/gaggle/gaggle/internal/learn/predict"
)

// A server answers for one model file.
type server struct {
	file *ModelFile
	desk *Desk

	requests *prometheus.CounterVec
	rows     prometheus.Counter
	seconds  prometheus.Histogram
}

// Serve answers on port with the model in file, and follows changes to that, until ctx ends.
func Serve(ctx context.Context, port *httpserver.Server, file *ModelFile) error {
	s := &server{file: file, desk: NewDesk(port)}
	mux := http.NewServeMux()
	mux.Handle("/healthz", port.Answer(httpserver.Methods{http.MethodGet: httpserver.Health}.Dispatch))
	for path, handle := range map[string]httpserver.Handler{
		"/predict": httpserver.Methods{http.MethodPost: s.predict}.Dispatch,
		"/model":   httpserver.Methods{http.MethodGet: s.describe}.Dispatch,
		"/metrics": httpserver.Methods{http.MethodGet: httpserver.Metrics(s.newMetrics()...)}.Dispatch,
		"/":        noRoute,
	} {
		mux.Handle(path, port.Answer(func(w http.ResponseWriter, r *http.Request) error {
			if err := port.CheckToken(r); err != nil {
				return err
			}
			return handle(w, r)
		}))
	}

	ctx, stop := context.WithCancel(ctx)
	var following sync.WaitGroup
	following.Go(func() { file.follow(ctx) })
	defer following.Wait()
	defer stop()
	return port.Serve(ctx, mux)
}

func noRoute(_ http.ResponseWriter, r *http.Request) error {
	return httpserver.Refuse(http.StatusNotFound, "there is no route %.100q; there are POST /predict, and GET /model, /healthz and /metrics", r.URL.Path)
}

func (s *server) predict(w http.ResponseWriter, r *http.Request) error {
	start, status := time.Now(), "200"
	rows, err := s.desk.Predict(w, r, s.file.latest.Load().Predictor)
	if err != nil {
		status = strconv.Itoa(httpserver.RefusalFor(err).Status)
	}
	s.requests.WithLabelValues(status).Inc()
	s.rows.Add(float64(rows))
	s.seconds.Observe(time.Since(start).Seconds())
	return err
}

// describe answers with what 'gaggle inspect MODEL --json' prints, and the state of the file.
func (s *server) describe(w http.ResponseWriter, _ *http.Request) error {
	v := s.file.latest.Load()
	return httpserver.WriteJSON(w, http.StatusOK, struct {
		predict.Description
		Loaded      time.Time `json:"loaded"`
		ReloadError string    `json:"reload_error,omitzero"`
	}{v.description, v.loaded, v.fault})
}

func (s *server) newMetrics() []prometheus.Collector {
	s.requests = prometheus.NewCounterVec(prometheus.CounterOpts{Name: "gaggle_predict_requests_total", Help: "Requests for predictions, by status."}, []string{"code"})
	s.requests.WithLabelValues("200")
	s.rows = prometheus.NewCounter(prometheus.CounterOpts{Name: "gaggle_predict_rows_total", Help: "Rows that were answered."})
	s.seconds = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "gaggle_predict_seconds", Help: "The time that requests for predictions took.", Buckets: prometheus.ExponentialBuckets(25e-6, 4, 10),
	})
	return []prometheus.Collector{
		s.requests, s.rows, s.seconds,
		prometheus.NewCounterFunc(prometheus.CounterOpts{Name: "gaggle_model_reloads_total", Help: "Replaced model files that were taken up."},
			func() float64 { return float64(s.file.latest.Load().reloads) }),
		prometheus.NewCounterFunc(prometheus.CounterOpts{Name: "gaggle_model_reload_failures_total", Help: "Replaced model files that could not be used."},
			func() float64 { return float64(s.file.latest.Load().refusals) }),
	}
}
