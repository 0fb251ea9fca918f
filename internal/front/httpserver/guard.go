package httpserver

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; " +
	"connect-src 'self'; font-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// guard applies to every request, before its route is known.
func (s *Server) guard(routes http.Handler) http.Handler {
	return s.Answer(func(w http.ResponseWriter, r *http.Request) error {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if cause := s.whyForbidden(r); cause != "" {
			s.Warn("refused an HTTP request", "caller", r.RemoteAddr, "cause", cause)
			header.Set("Connection", "close")
			return Refuse(http.StatusForbidden, "%s", cause)
		}
		routes.ServeHTTP(w, r)
		return nil
	})
}

func (s *Server) whyForbidden(r *http.Request) string {
	caller, _ := netip.ParseAddrPort(r.RemoteAddr) // No network holds the zero address.
	holdsCaller := func(network netip.Prefix) bool { return network.Contains(caller.Addr().Unmap().WithZone("")) }
	switch {
	case len(s.config.Allow) > 0 && !slices.ContainsFunc(s.config.Allow, holdsCaller):
		return "the caller's address is not in --allow"
	// A site can point its own name at 127.0.0.1, and is then its own origin here. On
	// other addresses any name may be the right one, and the token keeps that site out.
	case s.config.Address.Addr().IsLoopback() && !namesLoopback(r.Host):
		return "this server answers only to localhost and loopback addresses, and the request's Host is neither"
	case fromAnotherSite(r):
		return "requests from another site's page are refused"
	}
	return ""
}

func namesLoopback(hostAndPort string) bool {
	host := strings.TrimSuffix((&url.URL{Host: hostAndPort}).Hostname(), ".")
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && (address.IsLoopback() || address.IsUnspecified())
}

// fromAnotherSite goes by two headers that a page cannot set. Unlike
// http.CrossOriginProtection, it covers reads too.
func fromAnotherSite(r *http.Request) bool {
	switch r.Header.Get("Sec-Fetch-Site") {
	case "same-origin":
		return false // Also behind a proxy that rewrites Host.
	case "", "none":
	default:
		followsLink := r.Method == http.MethodGet && r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document"
		return !followsLink
	}
	origin := r.Header.Get("Origin")
	parsed, err := url.Parse(origin)
	return origin != "" && (err != nil || !strings.EqualFold(parsed.Host, r.Host))
}
