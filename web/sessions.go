package web

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gaggle/gaggle/internal/base/atomicfile"
)

const (
	sessionLife = 30 * 24 * time.Hour
	// maxSessions bounds what a script that signs in again and again leaves behind.
	maxSessions = 1000

	sessionsName    = "sessions.json"
	sessionsVersion = 1
)

// A sessionsFile lets browsers stay signed in across a restart.
type sessionsFile struct {
	Version int                  `json:"version"`
	Expires map[string]time.Time `json:"expires"` // by digest
}

// A session's context ends when it expires or is ended, and its requests end with it.
type session struct {
	ctx context.Context
	end context.CancelFunc
}

func newSession(expires time.Time) session {
	ctx, end := context.WithDeadline(context.Background(), expires)
	return session{ctx, end}
}

func (s session) expires() time.Time {
	expires, _ := s.ctx.Deadline()
	return expires
}

// sessions holds the browsers that have signed in. It is safe for concurrent use.
type sessions struct {
	path, token string

	mu       sync.Mutex
	byDigest map[string]session
}

// openSessions gives an empty set beside any error, since that only makes people sign in again.
func openSessions(path, token string) (*sessions, error) {
	s := &sessions{path: path, token: token, byDigest: map[string]session{}}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	var stored sessionsFile
	if err == nil {
		err = json.Unmarshal(content, &stored)
	}
	switch {
	case err != nil:
		return s, fmt.Errorf("reading %s: %w", path, err)
	case stored.Version != sessionsVersion:
		return s, fmt.Errorf("%s has version %d, and this gaggle reads version %d", path, stored.Version, sessionsVersion)
	}
	for digest, expires := range stored.Expires {
		s.byDigest[digest] = newSession(expires)
	}
	return s, nil
}

// digest is all that is kept of a cookie. A reader of the file cannot sign in with it,
// and a new token ends every session.
func (s *sessions) digest(cookie string) string {
	mac := hmac.New(sha256.New, []byte(s.token))
	mac.Write([]byte(cookie))
	return hex.EncodeToString(mac.Sum(nil))
}

// begin returns a new session's cookie. After an error it serves until a restart.
func (s *sessions) begin() (cookie string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.byDigest) >= maxSessions {
		s.remove(slices.MinFunc(slices.Collect(maps.Keys(s.byDigest)), func(a, b string) int {
			return s.byDigest[a].expires().Compare(s.byDigest[b].expires())
		}))
	}
	cookie = rand.Text()
	s.byDigest[s.digest(cookie)] = newSession(time.Now().Add(sessionLife))
	return cookie, s.save()
}

// find gives the context of a cookie's session, if that has not ended.
func (s *sessions) find(cookie string) (ctx context.Context, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, ok := s.byDigest[s.digest(cookie)]
	// Timers stand still while a machine sleeps, so the wall clock is asked too.
	return found.ctx, ok && found.ctx.Err() == nil && time.Now().Before(found.expires().Round(0))
}

// end fails only if a restart could bring the session back.
func (s *sessions) end(cookie string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	digest := s.digest(cookie)
	if _, ok := s.byDigest[digest]; !ok {
		return nil
	}
	s.remove(digest)
	if s.save() == nil {
		return nil
	}
	// A full disk still lets the file go. The others must then sign in after a restart.
	if err := os.Remove(s.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (s *sessions) remove(digest string) {
	s.byDigest[digest].end()
	delete(s.byDigest, digest)
}

func (s *sessions) save() error {
	stored := sessionsFile{sessionsVersion, map[string]time.Time{}}
	for digest, session := range s.byDigest {
		if session.ctx.Err() == nil {
			stored.Expires[digest] = session.expires()
		}
	}
	return atomicfile.Write(s.path, func(w io.Writer) error { return json.NewEncoder(w).Encode(stored) })
}
