package httpserver

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
)

// CheckToken reads the header Authorization. It lets everyone through on a server without a
// token, which only this machine can reach.
func (s *Server) CheckToken(r *http.Request) error {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch {
	case s.config.Token == "":
		return nil
	case scheme == "":
		return Refuse(http.StatusUnauthorized, "this server needs its token: send 'Authorization: Bearer TOKEN', or give gaggle --token")
	case !strings.EqualFold(scheme, "Bearer"):
		return s.wrongToken(r)
	}
	return s.CompareToken(r, strings.TrimSpace(given))
}

// CompareToken compares hashes, so that its time tells nothing of the token's length either.
func (s *Server) CompareToken(r *http.Request, given string) error {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(s.config.Token))
	if subtle.ConstantTimeCompare(a[:], b[:]) != 1 {
		return s.wrongToken(r)
	}
	return nil
}

func (s *Server) wrongToken(r *http.Request) error {
	s.Warn("refused an HTTP request", "caller", r.RemoteAddr, "cause", "wrong token")
	return Refuse(http.StatusUnauthorized, "the token is wrong")
}
