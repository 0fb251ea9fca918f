package web

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gaggle/gaggle/internal/front/httpserver"
	"github.com/gaggle/gaggle/jobs"
)

func (s *Server) metrics() handler {
	return httpserver.Metrics(unchecked(s.collectJobs), unchecked(s.collectNodes))
}

// unchecked is a collector that declares nothing beforehand, since its series come and go with jobs and nodes.
type unchecked func(sink)

func (unchecked) Describe(chan<- *prometheus.Desc)           {}
func (collect unchecked) Collect(c chan<- prometheus.Metric) { collect(c) }

type sink chan<- prometheus.Metric

// add sends one series. Its name tells a counter from a gauge, as Prometheus's convention has it.
func (s sink) add(name, help, label, labelValue string, value float64) {
	kind := prometheus.GaugeValue
	if strings.HasSuffix(name, "_total") {
		kind = prometheus.CounterValue
	}
	description := prometheus.NewDesc("gaggle_"+name, help, []string{label}, nil)
	s <- prometheus.MustNewConstMetric(description, kind, value, strings.ToValidUTF8(labelValue, "?"))
}

func (s *Server) collectJobs(out sink) {
	counts := map[jobs.State]float64{}
	for _, job := range s.queue.List() {
		counts[job.State]++
		if job.State != jobs.Running {
			continue
		}
		// Not "job", which Prometheus keeps for the target that it scrapes.
		out.add("job_round", "Rounds that a running job has done.", "id", job.ID, float64(job.Round))
		if job.LatestError != nil {
			out.add("job_validation_error", "A running job's latest validation error.", "id", job.ID, *job.LatestError)
		}
	}
	for _, state := range jobs.States() {
		out.add("jobs", "Jobs in the queue, by state.", "state", string(state), counts[state])
	}
}

func (s *Server) collectNodes(out sink) {
	counts := map[string]float64{"probing": 0, "idle": 0, "busy": 0, "refusing": 0, "down": 0, "unused": 0}
	counts["lost"] = float64(len(s.config.Coordinator.LostNodes()))
	for _, node := range s.config.Coordinator.Nodes() {
		counts[node.State]++
		out.add("node_running_tasks", "Tasks that a node is running.", "node", node.Address, float64(node.Running))
		out.add("node_rows_per_second", "A node's recent speed.", "node", node.Address, node.RowsPerSecond)
		out.add("node_tasks_total", "Tasks that a node has done.", "node", node.Address, float64(node.Done))
		out.add("node_refusals_total", "Tasks that a node has refused.", "node", node.Address, float64(node.Refusals))
		out.add("node_failures_total", "Calls to a node that failed.", "node", node.Address, float64(node.Failures))
	}
	for state, n := range counts {
		out.add("nodes", "Nodes, by state.", "state", state, n)
	}
}
