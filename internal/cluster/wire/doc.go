// Package wire serves and dials Thrift's strict binary protocol, unframed, as
// the Python nodes speak it.
//
// The library's generated code allocates whatever size a message declares, and
// its server cannot tell an idle caller from a stalled one. So this package
// first receives a whole message, walking its structure within [Limits], and
// only then lets generated code decode it from memory. A message that decodes
// badly therefore never puts its connection out of step.
package wire

import "github.com/apache/thrift/lib/go/thrift"

func init() {
	// Otherwise generated code starts a polling goroutine for every call, and
	// that poll cannot see through TLS. A session watches its own socket.
	thrift.ServerConnectivityCheckInterval = 0
}
