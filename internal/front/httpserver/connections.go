package httpserver

import (
	"net"
	"net/http"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// maxIdle keeps silent connections from taking the file descriptors that checkpoints and nodes need.
const maxIdle = 512

// limitIdle returns a ConnState hook that closes the connection that has been
// without a request for longest, so a newcomer is always served.
func limitIdle() func(net.Conn, http.ConnState) {
	var mu sync.Mutex
	idle, _ := simplelru.NewLRU[net.Conn, struct{}](maxIdle+1, nil) // Only a size below 1 is refused.
	return func(conn net.Conn, state http.ConnState) {
		mu.Lock()
		defer mu.Unlock()
		if state != http.StateNew && state != http.StateIdle {
			idle.Remove(conn)
			return
		}
		if idle.Add(conn, struct{}{}); idle.Len() > maxIdle {
			oldest, _, _ := idle.RemoveOldest()
			oldest.Close()
		}
	}
}
