package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; " +
	"connect-src 'self'; font-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

const cookieLife = 30 * 24 * time.Hour

// guard applies to every request, before its route is known.
func (s *Server) guard(routes http.Handler) http.Handler {
	return s.answer(func(w http.ResponseWriter, r *http.Request) error {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if cause := s.whyForbidden(r); cause != "" {
			s.warnings.Warn("refused an HTTP request", "caller", r.RemoteAddr, "cause", cause)
			header.Set("Connection", "close")
			return refuse(http.StatusForbidden, "%s", cause)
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

// needToken lets everyone through on a server without a token, which only this machine can reach.
func (s *Server) needToken(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		cookie, noCookie := r.Cookie(s.cookieName())
		switch {
		case s.config.Token == "",
			strings.EqualFold(scheme, "Bearer") && s.matches(cookieValue(strings.TrimSpace(given))),
			noCookie == nil && s.matches(cookie.Value):
			return handle(w, r)
		case scheme != "":
			return s.wrongToken(r)
		}
		return refuse(http.StatusUnauthorized, "this server needs its token: send 'Authorization: Bearer TOKEN', or give gaggle --token")
	}
}

// cookieValue is what a browser keeps in the token's place. It outlives restarts, and
// does not let its holder join the cluster as a node.
func cookieValue(token string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("gaggle dashboard"))
	return hex.EncodeToString(mac.Sum(nil))
}

func (s *Server) matches(givenValue string) bool {
	return hmac.Equal([]byte(givenValue), []byte(cookieValue(s.config.Token)))
}

func (s *Server) wrongToken(r *http.Request) error {
	s.warnings.Warn("refused an HTTP request", "caller", r.RemoteAddr, "cause", "wrong token")
	return refuse(http.StatusUnauthorized, "the token is wrong")
}

// cookieName has the port, because a browser shares cookies among a host's ports.
func (s *Server) cookieName() string { return "gaggle-" + strconv.Itoa(s.Port()) }

func (s *Server) login(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Token string `json:"token"`
	}
	if err := readJSON(w, r, &body); err != nil {
		return err
	}
	if s.config.Token != "" {
		if !s.matches(cookieValue(body.Token)) {
			return s.wrongToken(r)
		}
		s.setCookie(w, r, cookieValue(body.Token), int(cookieLife.Seconds()))
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *Server) logout(w http.ResponseWriter, r *http.Request) error {
	s.setCookie(w, r, "", -1)
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *Server) setCookie(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: s.cookieName(), Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https://"), // behind a proxy
	})
}
