package web

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// needToken lets everyone through on a server without a token, which only this machine can reach.
func (s *Server) needToken(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if s.config.Token == "" || strings.EqualFold(scheme, "Bearer") && s.isToken(strings.TrimSpace(given)) {
			return handle(w, r)
		}
		if session, ok := s.sessions.find(s.cookie(r)); ok {
			// An event stream would otherwise go on feeding a window that is signed out.
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(session, cancel)()
			return handle(w, r.WithContext(ctx))
		}
		if scheme != "" {
			return s.wrongToken(r)
		}
		return refuse(http.StatusUnauthorized, "this server needs its token: send 'Authorization: Bearer TOKEN', or give gaggle --token")
	}
}

// isToken compares hashes, so that its time tells nothing of the token's length either.
func (s *Server) isToken(given string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(s.config.Token))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

func (s *Server) wrongToken(r *http.Request) error {
	s.warnings.Warn("refused an HTTP request", "caller", r.RemoteAddr, "cause", "wrong token")
	return refuse(http.StatusUnauthorized, "the token is wrong")
}

func (s *Server) login(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Token string `json:"token"`
	}
	if err := readJSON(w, r, &body); err != nil {
		return err
	}
	if s.config.Token != "" {
		if !s.isToken(body.Token) {
			return s.wrongToken(r)
		}
		// The browser is about to lose its earlier cookie, and could then never end that session.
		if err := s.endSession(r); err != nil {
			return err
		}
		cookie, err := s.sessions.begin()
		if err != nil {
			s.warnings.Warn("a session will not outlast a restart", "cause", err)
		}
		s.setCookie(w, r, cookie, int(sessionLife.Seconds()))
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *Server) logout(w http.ResponseWriter, r *http.Request) error {
	if err := s.endSession(r); err != nil {
		return err
	}
	s.setCookie(w, r, "", -1)
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *Server) endSession(r *http.Request) error {
	if err := s.sessions.end(s.cookie(r)); err != nil {
		return fmt.Errorf("the session has ended, but a restart could bring it back: %w", err)
	}
	return nil
}

// cookieName has the port, because a browser shares cookies among a host's ports.
func (s *Server) cookieName() string { return "gaggle-" + strconv.Itoa(s.Port()) }

// cookie is empty for a request that has none.
func (s *Server) cookie(r *http.Request) string {
	cookie, err := r.Cookie(s.cookieName())
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (s *Server) setCookie(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: s.cookieName(), Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https://"), // behind a proxy
	})
}
