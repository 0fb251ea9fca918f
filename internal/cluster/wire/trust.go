package wire

import (
	"crypto/sha256"
	"crypto/subtle"
)

// Trusted reports whether the peer may do more than ask for work: it is on this
// machine, has a certificate, or gave the server's token. An empty token matches nothing.
func (p Peer) Trusted(given, token string) bool {
	// Hashing first keeps the token's length out of the timing too.
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return p.Verified || p.Addr.Addr().IsLoopback() || token != "" && subtle.ConstantTimeCompare(a[:], b[:]) == 1
}
