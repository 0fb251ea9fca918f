package web

import (
	"net"
	"net/http"
	"sync"
	"time"
)

// maxIdle keeps silent connections from taking the file descriptors that checkpoints and nodes need.
const maxIdle = 512

// idleConnections closes the connection that has been without a request for
// longest, so a newcomer is always served.
type idleConnections struct {
	mu    sync.Mutex
	since map[net.Conn]time.Time
}

func (c *idleConnections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if state != http.StateNew && state != http.StateIdle {
		delete(c.since, conn)
		return
	}
	if c.since[conn] = time.Now(); len(c.since) <= maxIdle {
		return
	}
	oldest := conn
	for other, since := range c.since {
		if since.Before(c.since[oldest]) {
			oldest = other
		}
	}
	delete(c.since, oldest)
	oldest.Close()
}
