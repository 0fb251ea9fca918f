package web

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (s *sessions) has(cookie string) bool {
	_, ok := s.find(cookie)
	return ok
}

func TestASessionOutlastsARestartUntilItEndsOrExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), sessionsName)
		open := func(token string) *sessions {
			s, err := openSessions(path, token)
			require.NoError(t, err)
			return s
		}
		s := open("sesame")
		kept, err := s.begin()
		require.NoError(t, err)
		ended, err := s.begin()
		require.NoError(t, err)
		ofEnded, _ := s.find(ended)
		require.NoError(t, s.end(ended))
		assert.Error(t, ofEnded.Err())
		stored, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.NotContains(t, string(stored), kept)

		time.Sleep(sessionLife - time.Second)
		assert.False(t, open("another token").has(kept))
		s = open("sesame")
		assert.False(t, s.has(ended))
		ofKept, ok := s.find(kept)
		require.True(t, ok)

		time.Sleep(2 * time.Second)
		assert.Error(t, ofKept.Err())
		assert.False(t, s.has(kept))
	})
}

func TestTheOldestSessionMakesRoom(t *testing.T) {
	s, err := openSessions(filepath.Join(t.TempDir(), sessionsName), "sesame")
	require.NoError(t, err)
	s.byDigest[s.digest("oldest")] = newSession(time.Now().Add(time.Hour))
	for i := 1; i < maxSessions; i++ {
		s.byDigest[s.digest(string(rune(i)))] = newSession(time.Now().Add(2 * time.Hour))
	}
	newest, err := s.begin()
	require.NoError(t, err)
	assert.True(t, s.has(newest))
	assert.False(t, s.has("oldest"))
	assert.Len(t, s.byDigest, maxSessions)
}

func TestStoredSessionsOpenAndDamagedOnesSignNobodyIn(t *testing.T) {
	s, err := openSessions("testdata/sessions-v1.json", "sesame")
	require.NoError(t, err)
	assert.True(t, s.has("CURRENT"))
	assert.False(t, s.has("EXPIRED"))

	path := filepath.Join(t.TempDir(), sessionsName)
	for _, content := range []string{"", `{"version": 2}`} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		s, err = openSessions(path, "sesame")
		assert.ErrorContains(t, err, path)
		assert.False(t, s.has(""))
	}
}
