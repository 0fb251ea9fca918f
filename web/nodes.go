package web

import (
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/fleet"
	"github.com/gaggle/gaggle/internal/cluster/hub"
	"github.com/gaggle/gaggle/internal/front/httpserver"
)

// shutdownTimeout bounds the wait for a node that does not answer.
const shutdownTimeout = 15 * time.Second

type nodeList struct {
	Nodes []coordinator.NodeStatus `json:"nodes"`
	Lost  []coordinator.LostNode   `json:"lost,omitempty"`
}

func (s *Server) nodes() nodeList {
	nodes := s.config.Coordinator.Nodes()
	for i, node := range nodes {
		nodes[i].LastError = dataset.Redact(errors.New(node.LastError))
	}
	lost := s.config.Coordinator.LostNodes()
	for i, node := range lost {
		lost[i].LastError = dataset.Redact(errors.New(node.LastError))
	}
	return nodeList{nodes, lost}
}

func (s *Server) listNodes(w http.ResponseWriter, _ *http.Request) error {
	return httpserver.WriteJSON(w, http.StatusOK, s.nodes())
}

type siteList struct {
	Sites []hub.Status `json:"sites"`
}

func (s *Server) sites() siteList { return siteList{s.config.Coordinator.Sites().Sites()} }

func (s *Server) listSites(w http.ResponseWriter, _ *http.Request) error {
	return httpserver.WriteJSON(w, http.StatusOK, s.sites())
}

func (s *Server) timeline(w http.ResponseWriter, r *http.Request) error {
	limit, err := count(r, "limit", math.MaxInt)
	if err != nil {
		return err
	}
	job := r.URL.Query().Get("job")
	spans := slices.DeleteFunc(s.config.Coordinator.Timeline(), func(span coordinator.Span) bool {
		id, _, _ := strings.Cut(span.Job, "/") // A sweep's trials are "ID/TRIAL".
		return job != "" && id != job
	})
	spans = spans[max(0, len(spans)-limit):]
	for i := range spans {
		spans[i].Round++ // People count from 1.
	}
	return httpserver.WriteJSON(w, http.StatusOK, struct {
		Now   time.Time          `json:"now"`
		Spans []coordinator.Span `json:"spans"`
	}{time.Now(), spans})
}

// shutDownNodes needs no check of its own: a caller has the token or, if there is none, is on this machine.
func (s *Server) shutDownNodes(w http.ResponseWriter, r *http.Request) error {
	// The token goes to members only. Any Thrift caller can make another address known here.
	var members, others []dataset.Node
	for _, node := range s.config.Coordinator.Nodes() {
		switch {
		case node.Member:
			members = append(members, node.Node)
		case node.Node != dataset.Node{}:
			others = append(others, node.Node)
		}
	}
	s.config.Log.Info("shutting down the nodes", "caller", r.RemoteAddr, "nodes", len(members)+len(others))
	ctx, cancel := context.WithTimeout(r.Context(), shutdownTimeout)
	defer cancel()
	ofOthers := make(chan fleet.ShutdownReport, 1)
	go func() { ofOthers <- fleet.ShutDown(ctx, others, s.config.Remote, "") }()
	report := fleet.ShutDown(ctx, members, s.config.Remote, s.config.Token)
	report.Nodes = append(report.Nodes, (<-ofOthers).Nodes...)
	return httpserver.WriteJSON(w, http.StatusOK, report)
}
