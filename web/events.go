package web

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/gaggle/gaggle/internal/front/httpserver"
)

const (
	maxStreams    = 256
	jobsInterval  = 200 * time.Millisecond
	nodesInterval = time.Second
	// A comment now and then keeps proxies from closing a quiet stream.
	keepAliveInterval = 15 * time.Second
)

// events looks for changes at its own pace, so nothing ever waits for its client.
func (s *Server) events(w http.ResponseWriter, r *http.Request) error {
	select {
	case s.streams <- struct{}{}:
		defer func() { <-s.streams }()
	default:
		return httpserver.Refuse(http.StatusTooManyRequests, "%d event streams are open already; close some", maxStreams)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // nginx would hold events back.
	if r.Method == http.MethodHead {
		return nil
	}
	connection := http.NewResponseController(w)
	if err := connection.SetReadDeadline(time.Time{}); err != nil {
		return err
	}

	out := httpserver.Unhurried(w)
	feed, shown, sites := s.queue.Feed(), s.nodes(), s.sites()
	sendJobs := func() {
		if changes, changed := feed.Look(); changed {
			sendEvent(out, "jobs", changes)
		}
	}
	_, _ = io.WriteString(out, "retry: 1000\n\n") // Flush reports a failure.
	sendJobs()
	sendEvent(out, "nodes", shown)
	if len(sites.Sites) > 0 {
		sendEvent(out, "sites", sites)
	}

	jobs, nodes, keepAlive := time.Tick(jobsInterval), time.Tick(nodesInterval), time.Tick(keepAliveInterval)
	for connection.Flush() == nil {
		select {
		case <-jobs:
			sendJobs()
		case <-nodes:
			if now := s.nodes(); !slices.Equal(now.Nodes, shown.Nodes) || !slices.Equal(now.Lost, shown.Lost) {
				shown = now
				sendEvent(out, "nodes", shown)
			}
			if now := s.sites(); !reflect.DeepEqual(now, sites) {
				sites = now
				sendEvent(out, "sites", sites)
			}
		case <-keepAlive:
			_, _ = io.WriteString(out, ":\n\n")
		case <-r.Context().Done():
			return nil
		case <-s.stopping:
			return nil
		}
	}
	return nil
}

// sendEvent relies on JSON having no line break, so no user's text can start another event.
func sendEvent[T any](w io.Writer, name string, data T) {
	if encoded, err := json.Marshal(data); err == nil {
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, encoded)
	}
}
