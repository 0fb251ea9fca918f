package web

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// needToken takes a browser's session in place of the token.
func (s *Server) needToken(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if session, ok := s.sessions.find(s.cookie(r)); ok {
			// An event stream would otherwise go on feeding a window that is signed out.
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(session, cancel)()
			return handle(w, r.WithContext(ctx))
		}
		if err := s.http.CheckToken(r); err != nil {
			return err
		}
		return handle(w, r)
	}
}

func (s *Server) login(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Token string `json:"token"`
	}
	if err := readJSON(w, r, &body); err != nil {
		return err
	}
	if s.config.Token != "" {
		if err := s.http.CompareToken(r, body.Token); err != nil {
			return err
		}
		// The browser is about to lose its earlier cookie, and could then never end that session.
		if err := s.endSession(r); err != nil {
			return err
		}
		cookie, err := s.sessions.begin()
		if err != nil {
			s.http.Warn("a session will not outlast a restart", "cause", err)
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
