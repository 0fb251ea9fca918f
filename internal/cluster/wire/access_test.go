package wire_test

import (
	"bytes"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func networks(texts ...string) (prefixes []netip.Prefix) {
	for _, text := range texts {
		prefixes = append(prefixes, netip.MustParsePrefix(text))
	}
	return prefixes
}

func TestOnlyAnOpenPortIsWarnedOf(t *testing.T) {
	secure := cluster(t).TLS
	for name, c := range map[string]struct {
		config   wire.ServerConfig
		warnings int
	}{
		"no guard":      {wire.ServerConfig{}, 1},
		"tls and plain": {wire.ServerConfig{TLS: secure, AlsoPlain: true}, 1},
		"loopback":      {wire.ServerConfig{Bind: "127.0.0.1"}, 0},
		"allow":         {wire.ServerConfig{Allow: networks("10.0.0.0/8")}, 0},
		"tls":           {wire.ServerConfig{TLS: secure}, 0},
	} {
		require.Equal(t, c.warnings, strings.Count(serve(t, c.config).log.String(), "open to all"), name)
	}
}

func TestAllowListsWhoMayConnect(t *testing.T) {
	// The socket is IPv6, where this caller's address is ::ffff:127.0.0.1.
	serve(t, wire.ServerConfig{Allow: networks("192.0.2.0/24", "127.0.0.0/8")}).dial().mustPing(t)

	s := serve(t, wire.ServerConfig{Allow: networks("192.0.2.0/24")})
	_, err := s.dial().Ping(t.Context())
	require.Error(t, err)
	require.Contains(t, s.log.String(), "not in --allow")
}

func requireVerified(t *testing.T, c client, want bool) {
	t.Helper()
	verified, err := c.ReceiveTask(t.Context())
	require.NoError(t, err)
	require.Equal(t, want, verified)
}

func TestTLSServesOnlyMembers(t *testing.T) {
	member := cluster(t)
	s := serve(t, wire.ServerConfig{TLS: member.TLS})
	c := dial(t, member, s.address())
	requireVerified(t, c, true)
	require.NoError(t, <-c.begin(t.Context(), matrix(100, 100), ""), "the bound on a handshake ends with it")

	_, err := s.dial().Ping(t.Context())
	requireException(t, err, thrift.PROTOCOL_ERROR, "only callers with TLS")
	require.Contains(t, s.log.String(), "only callers with TLS")
}

func TestBothOnOnePort(t *testing.T) {
	member := cluster(t)
	s := serve(t, wire.ServerConfig{TLS: member.TLS, AlsoPlain: true})
	requireVerified(t, dial(t, member, s.address()), true)
	requireVerified(t, s.dial(), false)
}

func TestTLSRefusesACallerWithoutTheClustersCertificate(t *testing.T) {
	member := cluster(t)
	anonymous, foreign := member.TLS.Clone(), member.TLS.Clone()
	anonymous.Certificates, foreign.Certificates = nil, cluster(t).TLS.Certificates
	for _, stranger := range []wire.Dialer{{TLS: anonymous}, {TLS: foreign}} {
		s := serve(t, wire.ServerConfig{TLS: member.TLS, AlsoPlain: true})
		// In TLS 1.3 a caller hears of its refusal only when it reads.
		_, err := dial(t, stranger, s.address()).Ping(t.Context())
		require.Error(t, err)
		s.log.Await(t, "the TLS handshake failed")
	}
}

func TestATLSDialNeverFallsBack(t *testing.T) {
	member, plain := cluster(t), serve(t, wire.ServerConfig{})
	_, err := member.Dial(t.Context(), plain.address(), true)
	require.ErrorContains(t, err, "no TLS with")

	_, err = member.Dial(t.Context(), serve(t, wire.ServerConfig{TLS: cluster(t).TLS}).address(), true)
	require.ErrorContains(t, err, "unknown authority")

	_, err = wire.Dialer{}.Dial(t.Context(), plain.address(), true)
	require.ErrorContains(t, err, "needs --tls")
}

func TestAHandshakeIsBoundedInTimeAndSize(t *testing.T) {
	secure := cluster(t).TLS
	s := serve(t, wire.ServerConfig{TLS: secure, Limits: wire.Limits{MessageTimeout: 100 * time.Millisecond}})
	untilClosed(t, s.send([]byte{0x16, 3, 1}))
	s.log.Await(t, "the TLS handshake failed")

	s = serve(t, wire.ServerConfig{TLS: secure, Limits: wire.Limits{MessageTimeout: time.Hour}})
	record := gaggletest.Raw{0x16, 3, 1, 0x20, 0}.Bytes(1, 0, 0xff, 0xff).Bytes(make([]byte, 0x2000-4)...)
	untilClosed(t, s.send(bytes.Repeat(record, 3)))
	s.log.Await(t, "it is too long")
}

func TestWhoIsTrusted(t *testing.T) {
	far := wire.Peer{Addr: netip.MustParseAddrPort("192.0.2.1:1")}
	require.False(t, far.Trusted("", ""))
	require.False(t, far.Trusted("", "secret"))
	require.False(t, far.Trusted("secret", ""))
	require.False(t, far.Trusted("secre", "secret"))
	require.True(t, far.Trusted("secret", "secret"))
	require.True(t, wire.Peer{Addr: far.Addr, Verified: true}.Trusted("", "secret"))
	require.True(t, wire.Peer{Addr: netip.MustParseAddrPort("[::1]:1")}.Trusted("", "secret"))
}
