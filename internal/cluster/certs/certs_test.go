package certs_test

import (
	"crypto/x509"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/certs"
)

func created(t *testing.T, lifetime time.Duration) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new", "tls")
	require.NoError(t, certs.Create(dir, lifetime))
	return dir
}

func TestKeysArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	dir := created(t, time.Hour)
	for _, name := range []string{".", certs.AuthorityKeyFile, certs.MemberKeyFile} {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		require.Zero(t, info.Mode().Perm()&0o077, name)
	}
}

func TestNothingIsOverwrittenOrLeftHalfDone(t *testing.T) {
	dir := t.TempDir()
	key := filepath.Join(dir, certs.MemberKeyFile)
	require.NoError(t, os.WriteFile(key, []byte("precious"), 0o600))
	require.ErrorContains(t, certs.Create(dir, time.Hour), "never overwritten")

	kept, err := os.ReadFile(key)
	require.NoError(t, err)
	require.Equal(t, "precious", string(kept))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, entries, 1)
}

func TestAFurtherMemberBelongsToTheCluster(t *testing.T) {
	first, second := created(t, time.Hour), t.TempDir()
	_, err := certs.AddMember(second, first, time.Hour)
	require.NoError(t, err)
	require.NoFileExists(t, filepath.Join(second, certs.AuthorityKeyFile))

	old, authority, err := certs.Load(first)
	require.NoError(t, err)
	added, _, err := certs.Load(second)
	require.NoError(t, err)
	require.NotEqual(t, old.Leaf.PublicKey, added.Leaf.PublicKey)
	require.False(t, added.Leaf.IsCA)
	_, err = added.Leaf.Verify(x509.VerifyOptions{Roots: authority, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	require.NoError(t, err)

	_, err = certs.AddMember(t.TempDir(), second, time.Hour)
	require.ErrorContains(t, err, "cannot read the authority")
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	_, _, err := certs.Load(t.TempDir())
	require.ErrorContains(t, err, certs.AuthorityFile)

	_, _, err = certs.Load(created(t, -time.Hour))
	require.ErrorContains(t, err, "expired")

	mixed := created(t, time.Hour)
	require.NoError(t, os.Rename(filepath.Join(created(t, time.Hour), certs.AuthorityFile), filepath.Join(mixed, certs.AuthorityFile)))
	_, _, err = certs.Load(mixed)
	require.ErrorContains(t, err, "unknown authority")

	require.NoError(t, os.WriteFile(filepath.Join(mixed, certs.AuthorityFile), nil, 0o644))
	_, _, err = certs.Load(mixed)
	require.ErrorContains(t, err, "holds no certificate")
}

func TestACertificateDoesNotOutliveItsAuthority(t *testing.T) {
	authority := created(t, 2*time.Hour)
	for asked, want := range map[time.Duration]time.Duration{time.Hour: time.Hour, 100 * time.Hour: 2 * time.Hour} {
		dir := t.TempDir()
		expires, err := certs.AddMember(dir, authority, asked)
		require.NoError(t, err)
		member, _, err := certs.Load(dir)
		require.NoError(t, err)
		require.Equal(t, expires, member.Leaf.NotAfter)
		require.WithinDuration(t, time.Now().Add(want), expires, 10*time.Minute)
	}
	_, err := certs.AddMember(t.TempDir(), created(t, -time.Hour), time.Hour)
	require.ErrorContains(t, err, "expired on")
}
